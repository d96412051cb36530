// The CUDA driver's functions, found at run time, and the meaning of their errors.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>
#include <string>

#include "backends/cuda/library.hpp"

// Each function with the version whose signature kiln uses. One number picks both the type and the
// symbol, so that neither newer headers nor a newer driver can make them differ.
#define KILN_CUDA_FUNCTIONS(X)                         \
  X(init, cuInit, 2000)                                \
  X(error_name, cuGetErrorName, 6000)                  \
  X(error_string, cuGetErrorString, 6000)              \
  X(device_count, cuDeviceGetCount, 2000)              \
  X(device, cuDeviceGet, 2000)                         \
  X(device_name, cuDeviceGetName, 2000)                \
  X(device_attribute, cuDeviceGetAttribute, 2000)      \
  X(device_memory, cuDeviceTotalMem, 3020)             \
  X(retain_context, cuDevicePrimaryCtxRetain, 7000)    \
  X(release_context, cuDevicePrimaryCtxRelease, 11000) \
  X(push_context, cuCtxPushCurrent, 4000)              \
  X(pop_context, cuCtxPopCurrent, 4000)                \
  X(synchronize_context, cuCtxSynchronize, 2000)       \
  X(can_reach_peer, cuDeviceCanAccessPeer, 4000)       \
  X(enable_peer, cuCtxEnablePeerAccess, 4000)          \
  X(allocate, cuMemAlloc, 3020)                        \
  X(free, cuMemFree, 3020)                             \
  X(allocate_managed, cuMemAllocManaged, 6000)         \
  X(allocate_pinned, cuMemHostAlloc, 2020)             \
  X(free_pinned, cuMemFreeHost, 2000)                  \
  X(lock_pages, cuMemHostRegister, 6050)               \
  X(unlock_pages, cuMemHostUnregister, 4000)           \
  X(device_address, cuMemHostGetDevicePointer, 3020)   \
  X(pointer_attributes, cuPointerGetAttributes, 7000)  \
  X(upload, cuMemcpyHtoDAsync, 3020)                   \
  X(download, cuMemcpyDtoHAsync, 3020)                 \
  X(copy, cuMemcpyDtoDAsync, 3020)                     \
  X(copy_any, cuMemcpyAsync, 4000)                     \
  X(copy_peer, cuMemcpyPeerAsync, 4000)                \
  X(copy_rows, cuMemcpy2DAsync, 3020)                  \
  X(copy_box, cuMemcpy3DAsync, 3020)                   \
  X(fill_8, cuMemsetD8Async, 3020)                     \
  X(fill_16, cuMemsetD16Async, 3020)                   \
  X(fill_32, cuMemsetD32Async, 3020)                   \
  X(create_array, cuArray3DCreate, 3020)               \
  X(destroy_array, cuArrayDestroy, 2000)               \
  X(create_texture, cuTexObjectCreate, 5000)           \
  X(destroy_texture, cuTexObjectDestroy, 5000)         \
  X(stream_context, cuStreamGetCtx, 9020)              \
  X(create_stream, cuStreamCreate, 2000)               \
  X(destroy_stream, cuStreamDestroy, 4000)             \
  X(synchronize_stream, cuStreamSynchronize, 2000)     \
  X(wait_for_event, cuStreamWaitEvent, 3020)           \
  X(create_event, cuEventCreate, 2000)                 \
  X(destroy_event, cuEventDestroy, 4000)               \
  X(record_event, cuEventRecord, 2000)                 \
  X(query_event, cuEventQuery, 2000)                   \
  X(synchronize_event, cuEventSynchronize, 2000)       \
  X(load_module, cuModuleLoadData, 2000)               \
  X(unload_module, cuModuleUnload, 2000)               \
  X(find_function, cuModuleGetFunction, 2000)          \
  X(function_attribute, cuFuncGetAttribute, 2020)      \
  X(set_function_attribute, cuFuncSetAttribute, 9000)  \
  X(launch, cuLaunchKernel, 4000)

namespace kiln::cuda {

/// A driver function, which knows its name for the sake of messages.
template <class Pointer>
struct Function {
  const char* name;
  Pointer call = nullptr;
};

struct Driver {
  /// The process's driver, initialised. Throws `DeviceError`, saying why, if it is unusable.
  static const Driver& instance();

  /// "CUDA_ERROR_INVALID_VALUE (1: invalid argument)".
  std::string describe(CUresult status) const;

  Library library;
  int version = 0;  ///< The newest CUDA that it supports: 12040 is 12.4.

#define KILN_DECLARE(member, name, version) Function<PFN_##name##_v##version> member{#name};
  KILN_CUDA_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
  /// Null before CUDA 12.4, whose headers are the first to give its type.
  Function<CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*)> parameter{
      "cuFuncGetParamInfo"};
};

/// "12.4" for 12040.
std::string version_text(int version);

/// Whether the error leaves its context unusable until the process ends.
bool is_sticky(CUresult status);

/// Whether this process was forked from the one that initialised the driver.
bool is_forked();

/// Whether the process has begun to exit, so that the driver may have shut down.
bool is_exiting();

/// Makes `is_exiting` true before any exit handler that the driver has registered so far runs.
void watch_for_exit();

}  // namespace kiln::cuda
