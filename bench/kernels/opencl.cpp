// Finds the device, builds the program, and checks each call.
#include "opencl.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace bench {
namespace {

void require(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw std::runtime_error(fmt::format("OpenCL cannot {}: error {}", action, status));
}

cl_device_id find_device() {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return nullptr;
  std::vector<cl_platform_id> platforms(count);
  require(clGetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");
  for (cl_platform_id platform : platforms) {
    cl_device_id device = nullptr;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS)
      return device;
  }
  return nullptr;
}

}  // namespace

std::string OpenClKernel::device_name() {
  cl_device_id device = find_device();
  if (device == nullptr) return {};
  std::array<char, 1024> name{};
  require(clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr),
          "name its device");
  return name.data();
}

OpenClKernel::OpenClKernel(const std::string& source, const char* name) {
  cl_device_id device = find_device();
  cl_int status = CL_SUCCESS;
  context_.reset(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status));
  require(status, "make a context");
  queue_.reset(clCreateCommandQueue(context_.get(), device, 0, &status));
  require(status, "make a queue");
  const char* text = source.c_str();
  program_.reset(clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status));
  require(status, "make a program");
  require(clBuildProgram(program_.get(), 1, &device, "", nullptr, nullptr), "build a program");
  kernel_.reset(clCreateKernel(program_.get(), name, &status));
  require(status, "make a kernel");
}

void OpenClKernel::add_buffer(std::span<const std::byte> contents) {
  cl_int status = CL_SUCCESS;
  result_bytes_ = contents.size();
  cl_mem buffer = buffers_
                      .emplace_back(clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, result_bytes_,
                                                   nullptr, &status))
                      .get();
  require(status, "make a buffer");
  require(clEnqueueWriteBuffer(queue_.get(), buffer, CL_TRUE, 0, result_bytes_, contents.data(), 0,
                               nullptr, nullptr),
          "write a buffer");
  require(clSetKernelArg(kernel_.get(), argument_count_++, sizeof(cl_mem),
                         static_cast<const void*>(&buffer)),
          "set an argument");
}

void OpenClKernel::add_integer(cl_int number) {
  require(clSetKernelArg(kernel_.get(), argument_count_++, sizeof number, &number),
          "set an argument");
}

void OpenClKernel::launch(const std::vector<std::size_t>& global,
                          const std::vector<std::size_t>& local) {
  require(clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), static_cast<cl_uint>(global.size()),
                                 nullptr, global.data(), local.data(), 0, nullptr, nullptr),
          "launch a kernel");
}

void OpenClKernel::clear_result() {
  const cl_uchar zero = 0;
  require(clEnqueueFillBuffer(queue_.get(), buffers_.back().get(), &zero, 1, 0, result_bytes_, 0,
                              nullptr, nullptr),
          "fill a buffer");
}

void OpenClKernel::finish() { require(clFinish(queue_.get()), "finish its queue"); }

void OpenClKernel::read_result(void* destination) {
  require(clEnqueueReadBuffer(queue_.get(), buffers_.back().get(), CL_TRUE, 0, result_bytes_,
                              destination, 0, nullptr, nullptr),
          "read a buffer");
}

}  // namespace bench
