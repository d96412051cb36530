// Finds a function by its name and the version of CUDA whose signature the caller expects.
#include <string_view>

#include "driver/machine.hpp"

// After the header that exports the driver's functions.
#include <cudaTypedefs.h>

// The first form of the function, whose name cuda.h gives to the second.
#undef cuGetProcAddress
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] CUresult cuGetProcAddress(const char* name,
                                                                    void** function, int version,
                                                                    cuuint64_t flags) {
  return cuGetProcAddress_v2(name, function, version, flags, nullptr);
}

namespace kiln::simulator {
namespace {

struct Entry {
  std::string_view name;
  int since;
  void* function;
};

// The cast makes the compiler check each function against the header's type for that version.
#define KILN_VARIANT(name, since, function) \
  {#name, since, reinterpret_cast<void*>(static_cast<PFN_##name##_v##since>(function))}
#define KILN_ENTRY(name, since) \
  {#name, since, reinterpret_cast<void*>(static_cast<PFN_##name##_v##since>(name))}

/// The variants of a name are in order of age. Those with 32-bit addresses are left out.
const Entry entries[] = {
    KILN_ENTRY(cuArray3DCreate, 3020),
    KILN_ENTRY(cuArrayDestroy, 2000),
    KILN_ENTRY(cuCtxDisablePeerAccess, 4000),
    KILN_ENTRY(cuCtxEnablePeerAccess, 4000),
    KILN_ENTRY(cuCtxGetCurrent, 4000),
    KILN_ENTRY(cuCtxGetDevice, 2000),
    KILN_VARIANT(cuCtxGetDevice, 13000, cuCtxGetDevice_v2),
    KILN_ENTRY(cuCtxPopCurrent, 4000),
    KILN_ENTRY(cuCtxPushCurrent, 4000),
    KILN_ENTRY(cuCtxSetCurrent, 4000),
    KILN_ENTRY(cuCtxSynchronize, 2000),
    KILN_VARIANT(cuCtxSynchronize, 13000, cuCtxSynchronize_v2),
    KILN_ENTRY(cuDeviceCanAccessPeer, 4000),
    KILN_ENTRY(cuDeviceGet, 2000),
    KILN_ENTRY(cuDeviceGetAttribute, 2000),
    KILN_ENTRY(cuDeviceGetCount, 2000),
    KILN_ENTRY(cuDeviceGetDefaultMemPool, 11020),
    KILN_ENTRY(cuDeviceGetName, 2000),
    KILN_ENTRY(cuDevicePrimaryCtxGetState, 7000),
    KILN_ENTRY(cuDevicePrimaryCtxRelease, 11000),
    KILN_ENTRY(cuDevicePrimaryCtxRetain, 7000),
    KILN_ENTRY(cuDeviceTotalMem, 3020),
    KILN_ENTRY(cuDriverGetVersion, 2020),
    KILN_ENTRY(cuEventCreate, 2000),
    KILN_ENTRY(cuEventDestroy, 4000),
    KILN_ENTRY(cuEventElapsedTime, 2000),
    KILN_ENTRY(cuEventElapsedTime, 12080),
    KILN_ENTRY(cuEventQuery, 2000),
    KILN_ENTRY(cuEventRecord, 2000),
    KILN_ENTRY(cuEventSynchronize, 2000),
    KILN_ENTRY(cuFuncGetAttribute, 2020),
    KILN_ENTRY(cuFuncGetParamInfo, 12040),
    KILN_ENTRY(cuFuncSetAttribute, 9000),
    KILN_ENTRY(cuGetErrorName, 6000),
    KILN_ENTRY(cuGetErrorString, 6000),
    KILN_ENTRY(cuInit, 2000),
    KILN_ENTRY(cuLaunchHostFunc, 10000),
    KILN_ENTRY(cuLaunchKernel, 4000),
    KILN_ENTRY(cuMemAlloc, 3020),
    KILN_ENTRY(cuMemAllocAsync, 11020),
    KILN_ENTRY(cuMemAllocFromPoolAsync, 11020),
    KILN_ENTRY(cuMemAllocHost, 3020),
    KILN_ENTRY(cuMemAllocManaged, 6000),
    KILN_ENTRY(cuMemFree, 3020),
    KILN_ENTRY(cuMemFreeAsync, 11020),
    KILN_ENTRY(cuMemFreeHost, 2000),
    KILN_ENTRY(cuMemGetInfo, 3020),
    KILN_ENTRY(cuMemHostAlloc, 2020),
    KILN_ENTRY(cuMemHostGetDevicePointer, 3020),
    KILN_ENTRY(cuMemHostRegister, 6050),
    KILN_ENTRY(cuMemHostUnregister, 4000),
    KILN_ENTRY(cuMemPoolGetAttribute, 11020),
    KILN_ENTRY(cuMemPoolSetAccess, 11020),
    KILN_ENTRY(cuMemPoolSetAttribute, 11020),
    KILN_ENTRY(cuMemPoolTrimTo, 11020),
    KILN_ENTRY(cuMemcpy, 4000),
    KILN_ENTRY(cuMemcpy2DAsync, 3020),
    KILN_ENTRY(cuMemcpy3DAsync, 3020),
    KILN_ENTRY(cuMemcpyAsync, 4000),
    KILN_ENTRY(cuMemcpyDtoD, 3020),
    KILN_ENTRY(cuMemcpyDtoDAsync, 3020),
    KILN_ENTRY(cuMemcpyDtoH, 3020),
    KILN_ENTRY(cuMemcpyDtoHAsync, 3020),
    KILN_ENTRY(cuMemcpyHtoD, 3020),
    KILN_ENTRY(cuMemcpyHtoDAsync, 3020),
    KILN_ENTRY(cuMemcpyPeerAsync, 4000),
    KILN_ENTRY(cuMemsetD16, 3020),
    KILN_ENTRY(cuMemsetD16Async, 3020),
    KILN_ENTRY(cuMemsetD32, 3020),
    KILN_ENTRY(cuMemsetD32Async, 3020),
    KILN_ENTRY(cuMemsetD8, 3020),
    KILN_ENTRY(cuMemsetD8Async, 3020),
    KILN_ENTRY(cuModuleGetFunction, 2000),
    KILN_ENTRY(cuModuleLoadData, 2000),
    KILN_ENTRY(cuModuleLoadDataEx, 2010),
    KILN_ENTRY(cuModuleUnload, 2000),
    KILN_ENTRY(cuPointerGetAttribute, 4000),
    KILN_ENTRY(cuPointerGetAttributes, 7000),
    KILN_ENTRY(cuStreamCreate, 2000),
    KILN_ENTRY(cuStreamDestroy, 4000),
    KILN_ENTRY(cuStreamGetCtx, 9020),
    KILN_ENTRY(cuStreamQuery, 2000),
    KILN_ENTRY(cuStreamSynchronize, 2000),
    KILN_ENTRY(cuStreamWaitEvent, 3020),
    KILN_ENTRY(cuTexObjectCreate, 5000),
    KILN_ENTRY(cuTexObjectDestroy, 5000),
    KILN_VARIANT(cuGetProcAddress, 11030, cuGetProcAddress),
    KILN_VARIANT(cuGetProcAddress, 12000, cuGetProcAddress_v2),
};

CUdriverProcAddressQueryResult find(std::string_view name, int version, void*& function) {
  function = nullptr;
  auto result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const Entry& entry : entries) {
    if (entry.name != name) continue;
    if (entry.since <= version) function = entry.function;
    result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  return function == nullptr ? result : CU_GET_PROC_ADDRESS_SUCCESS;
}

}  // namespace
}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  return call(__func__, Needs::nothing, [&] {
    require(name != nullptr, "the name is null");
    require(version <= driver_version(), "the version is newer than the driver");
    require(flags <= CU_GET_PROC_ADDRESS_LEGACY_STREAM, "the per-thread variants are not simulated",
            CUDA_ERROR_NOT_SUPPORTED);
    const auto result = find(name, version, output(function));
    if (status != nullptr) *status = result;
  });
}
