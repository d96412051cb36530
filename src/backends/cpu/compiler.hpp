// Compiles LLVM IR text to an object file.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/owned.hpp"

namespace kiln::cpu {

/// A processor, in LLVM's terms.
struct Processor {
  std::string triple;
  std::string model;
  std::string features;  ///< As in "+avx2,-avx512f".

  static Processor host();

  bool has(std::string_view feature) const;
  int vector_bytes() const;
  bool has_fma() const;
};

/// "LLVM 19.1.7".
std::string llvm_version();

/// Safe from any thread; calls run in parallel.
class Compiler {
 public:
  explicit Compiler(Processor processor);

  /// Changes whenever the same text could give another object.
  std::string identity() const;

  /// Position-independent code, with no operations contracted. Throws `DeviceError`.
  std::string compile(const std::string& text);

 private:
  using Machine = backend::Owned<LLVMTargetMachineRef, LLVMDisposeTargetMachine>;

  Machine take_machine();

  Processor processor_;
  LLVMTargetRef target_ = nullptr;
  std::mutex mutex_;
  /// A machine is slow to set up, and serves one thread at a time.
  std::vector<Machine> idle_machines_;
};

}  // namespace kiln::cpu
