// Loads object files into the process.
#pragma once

#include <llvm-c/LLJIT.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/owned.hpp"

namespace kiln::cpu {

/// Objects may call the C library, libm and SLEEF. Safe from any thread; it must outlive its code.
class Linker {
 public:
  struct Unload {
    Linker* linker;
    void operator()(LLVMOrcJITDylibRef library) const noexcept { linker->unload(library); }
  };

  /// Its memory is unmapped when it is destroyed.
  struct Code {
    std::unique_ptr<LLVMOrcOpaqueJITDylib, Unload> library;
    LLVMOrcExecutorAddress entry_point;
  };

  /// Throws `DeviceError` if the object is malformed, lacks the symbol or needs an unknown one.
  Code load(std::string_view object, const char* symbol);

 private:
  static void dispose(LLVMOrcLLJITRef jit);

  void start();
  LLVMOrcJITDylibRef take_library();
  LLVMOrcExecutorAddress look_up(LLVMOrcJITDylibRef library, const char* symbol);
  void unload(LLVMOrcJITDylibRef library) noexcept;
  void recycle(LLVMOrcJITDylibRef library) noexcept;

  std::mutex mutex_;
  std::string errors_;  ///< What the session reported during the current load.
  backend::Owned<LLVMOrcLLJITRef, dispose> jit_;
  /// Kernels share a name, so each has a library. The C API can empty one but not remove it.
  std::vector<LLVMOrcJITDylibRef> empty_libraries_;
  std::size_t library_count_ = 0;
};

}  // namespace kiln::cpu
