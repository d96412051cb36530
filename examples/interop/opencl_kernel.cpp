// Runs an OpenCL kernel of your own on kiln's arrays, in kiln's context and with no wait.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace kn = kiln;

namespace {

// An array may be a view, so it comes as a buffer, an offset and a stride, both in bytes.
const char* source = R"(
  kernel void add_positions(global char* buffer, long offset, long stride) {
    const long i = get_global_id(0);
    *(global float*)(buffer + offset + i * stride) += i;
  })";

void check(cl_int error) {
  if (error != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(error));
}

using Program = std::unique_ptr<std::remove_pointer_t<cl_program>, decltype(&clReleaseProgram)>;
using Kernel = std::unique_ptr<std::remove_pointer_t<cl_kernel>, decltype(&clReleaseKernel)>;

Kernel build(kn::Device device) {
  cl_int error = CL_SUCCESS;
  const Program program(
      clCreateProgramWithSource(device.native_context<cl_context>(), 1, &source, nullptr, &error),
      &clReleaseProgram);
  check(error);
  auto* const id = device.native<cl_device_id>();
  check(clBuildProgram(program.get(), 1, &id, "", nullptr, nullptr));
  Kernel kernel(clCreateKernel(program.get(), "add_positions", &error), &clReleaseKernel);
  check(error);
  return kernel;
}

void add_positions(cl_kernel kernel, const kn::Array<float>& vector, const kn::Stream& stream) {
  const auto lease = vector.lock(stream);
  auto* const buffer = lease.native<cl_mem>();
  const cl_long offset = lease.native_offset();
  const cl_long stride = lease.strides()[0];
  const auto count = static_cast<std::size_t>(vector.size());
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void*>(&buffer)));
  check(clSetKernelArg(kernel, 1, sizeof offset, &offset));
  check(clSetKernelArg(kernel, 2, sizeof stride, &stride));
  check(clEnqueueNDRangeKernel(stream.native<cl_command_queue>(), kernel, 1, nullptr, &count,
                               nullptr, 0, nullptr, nullptr));
}

}  // namespace

int main() try {
  const kn::DeviceScope on(kn::device("opencl:0"));
  const Kernel kernel = build(kn::default_device());
  const kn::Stream stream;

  const auto matrix = kn::ones<float>({3, 2}) * 10;  // Lazy until it is locked.
  add_positions(kernel.get(), matrix(kn::slice(), 1), stream);
  std::cout << matrix * 2 << '\n';  // kiln orders this after the kernel.
  return 0;
} catch (const std::exception& error) {
  std::cerr << "opencl_kernel: " << error.what() << '\n';
  return 1;
}
