// Preloaded into a program, makes each OpenCL device the least that the specification allows.
//
// The device reports no SVM, no float64 and the guaranteed limits, and refuses what exceeds them.
// Its groups have one item, or KILN_TEST_GROUP_SIZE.
#define CL_TARGET_OPENCL_VERSION 200
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#define KILN_NEXT(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

namespace {

constexpr std::size_t argument_bytes = 1024;
constexpr cl_ulong local_bytes = 32 << 10;
constexpr cl_ulong allocation_bytes = 32 << 20;

std::size_t group_size() {
  const char* setting = std::getenv("KILN_TEST_GROUP_SIZE");
  return setting == nullptr ? 1 : std::stoul(setting);
}

template <class T>
void put(void* destination, T value) {
  std::memcpy(destination, &value, sizeof value);
}

template <class Handle>
Handle refuse(cl_int* status, cl_int error) {
  if (status != nullptr) *status = error;
  return nullptr;
}

/// The arguments that this thread has set for its next launch, each aligned to its size.
thread_local std::size_t argument_end = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                       std::size_t* needed) {
  const cl_int status = KILN_NEXT(clGetDeviceInfo)(device, name, size, value, needed);
  if (status != CL_SUCCESS || value == nullptr) return status;
  switch (name) {
    case CL_DEVICE_SVM_CAPABILITIES:
    case CL_DEVICE_DOUBLE_FP_CONFIG: put(value, cl_bitfield{0}); break;
    case CL_DEVICE_MAX_PARAMETER_SIZE: put(value, argument_bytes); break;
    case CL_DEVICE_LOCAL_MEM_SIZE: put(value, local_bytes); break;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: put(value, allocation_bytes); break;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: put(value, group_size()); break;
    default: break;
  }
  return status;
}

void* clSVMAlloc(cl_context /*context*/, cl_svm_mem_flags /*flags*/, std::size_t /*bytes*/,
                 cl_uint /*alignment*/) {
  return nullptr;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host,
                      cl_int* status) {
  if (bytes > allocation_bytes) return refuse<cl_mem>(status, CL_INVALID_BUFFER_SIZE);
  return KILN_NEXT(clCreateBuffer)(context, flags, bytes, host, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* sizes, cl_int* status) {
  for (cl_uint i = 0; i < count; ++i) {
    const std::string_view text(texts[i], sizes == nullptr ? std::strlen(texts[i]) : sizes[i]);
    if (text.find("double") != std::string_view::npos ||
        text.find("fp64") != std::string_view::npos) {
      return refuse<cl_program>(status, CL_INVALID_VALUE);
    }
  }
  return KILN_NEXT(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  if (index == 0) argument_end = 0;
  if (size > 0) argument_end = ((argument_end + size - 1) / size * size) + size;
  if (argument_end > argument_bytes) return CL_OUT_OF_RESOURCES;
  return KILN_NEXT(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const std::size_t* offset, const std::size_t* global,
                              const std::size_t* local, cl_uint wait_count, const cl_event* waits,
                              cl_event* event) {
  if (local != nullptr && local[0] > group_size()) return CL_INVALID_WORK_GROUP_SIZE;
  cl_ulong used = 0;
  clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, nullptr);
  if (used > local_bytes) return CL_OUT_OF_RESOURCES;
  return KILN_NEXT(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, wait_count,
                                           waits, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
