// The simulator is as strict as the driver about host, managed and texture memory.
#include <csignal>
#include <thread>

#include "cuda_simulator/harness.hpp"

namespace kiln::simulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class MemoryKinds : public SimulatorTest {
 protected:
  static CUdeviceptr address_of(const void* host) { return reinterpret_cast<CUdeviceptr>(host); }
};

TEST_F(MemoryKinds, RegisteredRangesNeitherOverlapNorAdmitCopiesAcrossTheirEdges) {
  Words host(8);
  const CUdeviceptr x = upload(host);
  ok(cuMemHostRegister(&host[2], 8, 0));
  EXPECT_EQ(cuMemHostRegister(host.data(), 12, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_EQ(cuMemcpyHtoDAsync(x, host.data(), 12, nullptr), CUDA_ERROR_INVALID_VALUE);
  ok(cuMemHostRegister(&host[4], 8, 0));
  EXPECT_EQ(cuMemcpyHtoDAsync(x, &host[2], 16, nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemHostUnregister(&host[3]), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  ok(cuMemcpyHtoDAsync(x, &host[2], 8, nullptr));
  ok(cuMemHostUnregister(&host[2]));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(MemoryKinds, KernelsReachOnlyWhatIsRegisteredAndWriteOnlyWhatIsWritable) {
  static constexpr int constant = 1;
  auto* fixed = const_cast<int*>(&constant);
  EXPECT_EQ(cuMemHostRegister(fixed, 4, 0), CUDA_ERROR_INVALID_VALUE);
  ok(cuMemHostRegister(fixed, 4, CU_MEMHOSTREGISTER_READ_ONLY));
  CUfunction kernel = load("x[i] = 7;");
  EXPECT_THAT(fault_of(kernel, 1, address_of(fixed)), HasSubstr("read-only"));
  Words host(3);
  ok(cuMemHostRegister(host.data(), 8, 0));
  EXPECT_EQ(fault_of(kernel, 2, address_of(host.data())), "");
  EXPECT_THAT(fault_of(kernel, 3, address_of(host.data())), HasSubstr("ILLEGAL_ADDRESS"));
  EXPECT_THAT(host, ElementsAre(7, 7, 0));
}

TEST_F(MemoryKinds, WithoutConcurrentAccessAnyKernelKeepsTheHostFromManagedMemory) {
  GTEST_FLAG_SET(death_test_style, "fast");
  use_device(2);
  CUdeviceptr managed = 0;
  ok(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL));
  auto* word = reinterpret_cast<volatile int*>(managed);
  *word = 5;
  ok(launch(load("x[i] = 7;", "sm_75"), 1, 1, upload({0})));
  EXPECT_EXIT(*word = 6, testing::KilledBySignal(SIGSEGV), "");
  ok(cuCtxSynchronize());
  EXPECT_EQ(*word, 5);
}

TEST_F(MemoryKinds, AnUnknownPointerFailsOneQueryAndGivesZeroToTheOther) {
  const CUdeviceptr x = upload({0});
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* result = &type;
  ok(cuPointerGetAttribute(result, name, x + 3));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(cuPointerGetAttribute(result, name, x + 4), CUDA_ERROR_INVALID_VALUE);
  ok(cuPointerGetAttributes(1, &name, &result, x + 4));
  EXPECT_EQ(type, 0);
}

TEST_F(MemoryKinds, EachThreadHasAStreamOfItsOwn) {
  const CUdeviceptr x = upload({0});
  ok(cuMemsetD32Async(x, 7, 1, CU_STREAM_PER_THREAD));
  std::jthread([&] {
    use_device(0);
    EXPECT_THAT(download(x, 1, CU_STREAM_PER_THREAD), ElementsAre(0));
  }).join();
  EXPECT_THAT(download(x, 1, CU_STREAM_LEGACY), ElementsAre(7));
}

TEST_F(MemoryKinds, DynamicSharedMemoryIsBoundedAndCheckedForRaces) {
  CUfunction kernel = load("extern __shared__ int spare[]; spare[i / x[0]] = i;");
  const auto result_of = [&](int divisor, unsigned shared_bytes) {
    CUdeviceptr x = upload({divisor});
    void* argument = &x;
    ok(cuLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, shared_bytes, nullptr, &argument, nullptr));
    const CUresult result = cuCtxSynchronize();
    control()->recover();
    return result;
  };
  EXPECT_EQ(result_of(1, 8), CUDA_SUCCESS);
  EXPECT_EQ(result_of(1, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(result_of(2, 8), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(MemoryKinds, TextureWeightsHaveEightBitsAndNeedALiveArray) {
  CUDA_RESOURCE_DESC resource{};
  const CUDA_ARRAY3D_DESCRIPTOR shape{.Width = 2, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
  ok(cuArray3DCreate(&resource.res.array.hArray, &shape));
  const std::array values{0.F, 1024.F};
  const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = address_of(values.data()),
                           .srcPitch = 8,
                           .srcHeight = 1,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = resource.res.array.hArray,
                           .WidthInBytes = 8,
                           .Height = 1,
                           .Depth = 1};
  ok(cuMemcpy3DAsync(&copy, nullptr));
  const CUDA_TEXTURE_DESC sampling{.filterMode = CU_TR_FILTER_MODE_LINEAR};
  CUtexObject texture = 0;
  ok(cuTexObjectCreate(&texture, &resource, &sampling, nullptr));
  // The exact value is 307.2, and 77 parts in 256 give 308.
  CUfunction kernel = load("x[1] = tex1D<float>(x[0], 0.8f);");
  const CUdeviceptr x = upload({static_cast<int>(texture), 0});
  EXPECT_EQ(fault_of(kernel, 1, x), "");
  EXPECT_EQ(download(x, 2)[1], 308);
  ok(cuArrayDestroy(resource.res.array.hArray));
  EXPECT_THAT(fault_of(kernel, 1, x), HasSubstr("destroyed"));
}

}  // namespace
}  // namespace kiln::simulator
