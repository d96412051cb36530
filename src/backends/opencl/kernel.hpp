// Builds programs from source or from binaries, and enqueues their kernels.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/api.hpp"
#include "backends/opencl/hardware.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

ProgramHandle program_from_source(cl_context context, const std::string& text);
ProgramHandle program_from_binary(cl_context context, cl_device_id device, std::string_view binary);

/// The driver keeps what queued launches need, so this may be destroyed before they run.
class Kernel final : public backend::Kernel {
 public:
  /// Builds the program. Throws `DeviceError` with the compiler's log if that fails.
  Kernel(const Hardware& hardware, ProgramHandle program, const codegen::Source& source);

  /// Empty if the driver gives none.
  std::string binary() const;

  void enqueue(cl_command_queue queue, std::int64_t groups,
               std::span<const backend::Location> buffers,
               std::span<const std::uint64_t> scalars) const;

 private:
  ProgramHandle program_;
  KernelHandle kernel_;
  bool uses_svm_;
  std::size_t group_size_;
  std::vector<std::uint8_t> scalar_bytes_;
  /// A kernel object holds one set of arguments, from the first being set until it is enqueued.
  mutable std::mutex arguments_mutex_;
};

}  // namespace kiln::opencl
