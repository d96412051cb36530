// Orders work that others queue on a stream: users' kernels, and libraries' calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/stream.hpp"

namespace kiln::runtime {

/// Makes the stream wait for the uses that conflict with the buffers, and counts whatever is queued
/// on it before the object ends as a use of them. It never blocks the host, and may end on another
/// thread. The stream and the buffers must outlive it.
class OutsideWork {
 public:
  OutsideWork(Stream& stream, std::span<const BufferArgument> buffers);
  OutsideWork(const OutsideWork&) = delete;
  OutsideWork& operator=(const OutsideWork&) = delete;
  ~OutsideWork();

  /// Where kernels see the argument with this index, its offset included. Null if that buffer is
  /// a `cl_mem` outside shared virtual memory.
  void* address(std::size_t index) const;
  /// On OpenCL, its `cl_mem` and the bytes from that one's start, its offset included.
  backend::NativeBuffer native_buffer(std::size_t index) const;
  /// The `CUstream` or `cl_command_queue`; null on the CPU.
  void* queue() const;
  /// The `CUcontext` or `cl_context`; null on the CPU.
  void* context() const;

 private:
  Stream& stream_;
  std::vector<BufferArgument> buffers_;
};

/// Calls `work` within an `OutsideWork`, with the device's context current on this thread.
void with_outside_work(Stream& stream, std::span<const BufferArgument> buffers,
                       const std::function<void(const OutsideWork&)>& work);

}  // namespace kiln::runtime
