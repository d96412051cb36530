// Builds programs from source or from binaries, and enqueues their kernels.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/api.hpp"
#include "backends/opencl/context.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// The driver keeps what queued launches need, so this may be destroyed before they run.
class Kernel final : public backend::Kernel {
 public:
  /// Throws `DeviceError` with the compiler's log if the text is refused.
  Kernel(Context& context, const codegen::Source& source);
  Kernel(Context& context, const codegen::Source& source, std::string_view binary);

  /// Empty if the driver gives none.
  std::string binary() const;
  backend::Limits limits() const override { return limits_; }

  void enqueue(cl_command_queue queue, std::int64_t groups,
               std::span<const backend::Location> buffers,
               std::span<const std::uint64_t> scalars) const;
  void enqueue_native(cl_command_queue queue, const backend::Geometry& geometry,
                      std::span<const backend::Argument> arguments) const;

 private:
  void build(const Hardware& hardware, const codegen::Source& source);

  ProgramHandle program_;
  KernelHandle kernel_;
  std::string name_;
  backend::Limits limits_;
  std::size_t group_size_ = 1;
  std::vector<std::uint8_t> scalar_bytes_;
  /// Of a native kernel, as `describe_parameters` gives them. The binary starts with them, since a
  /// driver need not describe a program that it has loaded.
  std::string parameters_;
  std::int64_t sub_buffer_alignment_ = 1;
  /// A kernel object holds one set of arguments, from the first being set until it is enqueued.
  mutable std::mutex arguments_mutex_;
};

}  // namespace kiln::opencl
