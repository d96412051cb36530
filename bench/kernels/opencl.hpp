// Runs OpenCL C on the first CPU device, through the OpenCL API and nothing of kiln's.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace bench {

template <auto Release>
struct Releaser {
  void operator()(auto handle) const { Release(handle); }
};
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

/// One kernel, with its arguments. Throws `std::runtime_error` if a call fails.
class OpenClKernel {
 public:
  /// The device's name, or nothing if there is none.
  static std::string device_name();

  OpenClKernel(const std::string& source, const char* name);

  /// Each of these two appends an argument.
  void add_buffer(std::span<const std::byte> contents);
  void add_integer(cl_int number);

  /// Queues a launch. The sizes count items, with the fastest axis first.
  void launch(const std::vector<std::size_t>& global, const std::vector<std::size_t>& local);
  /// Queues a fill of the last buffer with zeros.
  void clear_result();
  void finish();

  /// What the last buffer holds.
  template <class T>
  std::vector<T> result() {
    std::vector<T> values(result_bytes_ / sizeof(T));
    read_result(values.data());
    return values;
  }

 private:
  void read_result(void* destination);

  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  Owned<cl_program, clReleaseProgram> program_;
  Owned<cl_kernel, clReleaseKernel> kernel_;
  std::vector<Owned<cl_mem, clReleaseMemObject>> buffers_;
  std::size_t result_bytes_ = 0;
  cl_uint argument_count_ = 0;
};

}  // namespace bench
