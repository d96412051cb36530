// The simulated driver does no more for a program than the real one promises.
#include <csignal>
#include <thread>

#include "cuda_simulator/harness.hpp"

namespace kiln::simulator {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

using Driver = SimulatorTest;

void* look_up(const char* name, int version) {
  void* function = static_cast<void*>(&function);
  ok(cuGetProcAddress(name, &function, version, CU_GET_PROC_ADDRESS_DEFAULT, nullptr));
  return function;
}

TEST_F(Driver, TheVersionSelectsTheSignature) {
  EXPECT_EQ(look_up("cuCtxSynchronize", 12080), reinterpret_cast<void*>(cuCtxSynchronize));
  EXPECT_EQ(look_up("cuCtxSynchronize", 13000), reinterpret_cast<void*>(cuCtxSynchronize_v2));
  EXPECT_EQ(look_up("cuMemAllocAsync", 11010), nullptr);
  EXPECT_EQ(look_up("cuMemAlloc_v2", 13000), nullptr);
  EXPECT_THROW(look_up("cuInit", CUDA_VERSION + 10), std::runtime_error);
}

TEST_F(Driver, FreshMemoryIsGarbageAndOutOfTheHostsReach) {
  CUdeviceptr x = 0;
  EXPECT_EQ(cuMemAlloc(&x, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAlloc(&x, std::size_t{1} << 40U), CUDA_ERROR_OUT_OF_MEMORY);
  ok(cuMemAlloc(&x, 16));
  EXPECT_EQ(x % 512, 256);
  EXPECT_THAT(download(x, 4), Each(garbage));
  EXPECT_EXIT(*reinterpret_cast<volatile int*>(x) = 0, testing::KilledBySignal(SIGSEGV), "");
}

TEST_F(Driver, AStreamRunsOnlyWhenSomethingWaitsForIt) {
  CUstream writer = new_stream();
  CUstream reader = new_stream();
  const CUdeviceptr x = upload({1});
  ok(cuMemsetD32Async(x, 2, 1, writer));
  CUevent written = record(writer);
  ok(cuMemsetD32Async(x, 3, 1, writer));
  EXPECT_THAT(download(x, 1, reader), ElementsAre(1));
  ok(cuStreamWaitEvent(reader, written, 0));
  ok(cuEventRecord(written, writer));
  ok(cuEventDestroy(written));
  EXPECT_THAT(download(x, 1, reader), ElementsAre(2));
  ok(cuStreamDestroy(writer));
  new_stream();
  ok(cuCtxSynchronize());
  EXPECT_THAT(download(x, 1, reader), ElementsAre(3));
}

TEST_F(Driver, TheLegacyStreamWaitsOnlyForBlockingStreams) {
  const CUdeviceptr x = upload({0, 0});
  ok(cuMemsetD32Async(x, 1, 1, new_stream(CU_STREAM_DEFAULT)));
  ok(cuMemsetD32Async(x + 4, 1, 1, new_stream()));
  EXPECT_THAT(download(x, 2), ElementsAre(1, 0));
}

TEST_F(Driver, PollingSaysNotReadyButEnds) {
  CUevent event = record(new_stream());
  EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(cuEventQuery(event), CUDA_SUCCESS);
}

TEST_F(Driver, PageableCopiesHappenAsLateAsTheyMay) {
  CUstream stream = new_stream();
  const CUdeviceptr x = upload({0});
  int host = 1;
  ok(cuMemcpyHtoDAsync(x, &host, 4, stream));
  host = 2;
  EXPECT_THAT(download(x, 1, stream), ElementsAre(2));

  // Without Async, the source is read at once, but the data arrives later.
  host = 3;
  ok(cuMemcpyHtoD(x, &host, 4));
  host = 4;
  EXPECT_THAT(download(x, 1, stream), ElementsAre(2));
  EXPECT_THAT(download(x, 1), ElementsAre(3));

  ok(cuMemcpyDtoHAsync(&host, x, 4, stream));
  EXPECT_EQ(host, 4);
  ok(cuStreamSynchronize(stream));
  EXPECT_EQ(host, 3);
}

TEST_F(Driver, CopiesAndFillsCheckTheirRanges) {
  const CUdeviceptr x = upload({1, 2, 3});
  EXPECT_EQ(cuMemcpyDtoD(x + 4, x, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32(x, 0, 4), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD16(x + 1, 0, 1), CUDA_ERROR_INVALID_VALUE);
  use_device(2);
  const CUdeviceptr y = upload({0, 0, 0});
  EXPECT_EQ(cuMemcpyPeerAsync(y, contexts[0], x, contexts[2], 8, nullptr),
            CUDA_ERROR_INVALID_CONTEXT);
  ok(cuMemcpyPeerAsync(y, contexts[2], x, contexts[0], 8, nullptr));
  EXPECT_THAT(download(y, 3), ElementsAre(1, 2, 0));
}

TEST_F(Driver, AFreeDoesNotWaitAndTheFaultSticks) {
  const CUdeviceptr x = upload({1});
  ok(cuMemsetD32(x, 0, 1));
  ok(cuMemFree(x));
  EXPECT_EQ(cuMemFree(x), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  CUdeviceptr y = 0;
  EXPECT_EQ(cuMemAlloc(&y, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Driver, PinnedMemoryMustOutliveItsCopy) {
  void* pinned = nullptr;
  ok(cuMemAllocHost(&pinned, 4));
  EXPECT_EQ(*static_cast<int*>(pinned), garbage);
  ok(cuMemcpyHtoDAsync(upload({0}), pinned, 4, nullptr));
  ok(cuMemFreeHost(pinned));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(Driver, PoolMemoryLivesBetweenTwoPointsOfAStream) {
  CUstream owner = new_stream();
  CUstream other = new_stream();
  CUdeviceptr x = 0;
  ok(cuMemAllocAsync(&x, 4, owner));
  EXPECT_THAT([&] { download(x, 1, other); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("before its stream")));
  control()->recover();
  ok(cuMemsetD32Async(x, 0, 1, owner));
  ok(cuMemsetD32Async(x, 0, 1, other));
  ok(cuMemFreeAsync(x, owner));
  EXPECT_EQ(cuStreamSynchronize(owner), CUDA_SUCCESS);
  EXPECT_EQ(cuStreamSynchronize(other), CUDA_ERROR_ILLEGAL_ADDRESS);
  control()->recover();
  use_device(2);
  EXPECT_EQ(cuMemAllocAsync(&x, 4, nullptr), CUDA_ERROR_NOT_SUPPORTED);
}

TEST_F(Driver, ObjectsNeedTheirOwnContextOnTheCallingThread) {
  CUstream stream = new_stream();
  const CUdeviceptr x = upload({0});
  CUfunction kernel = load("x[i] += 1;");
  CUevent event = record(stream);
  std::thread([&] { EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_CONTEXT); }).join();
  ok(cuCtxPushCurrent(contexts[1]));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(launch(kernel, 1, 1, x), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuMemFree(x), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cuEventRecord(event, nullptr), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuStreamWaitEvent(nullptr, event, 0), CUDA_SUCCESS);
  ok(cuCtxPopCurrent(nullptr));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_SUCCESS);
}

TEST_F(Driver, TheLastReleaseResetsAContext) {
  CUstream stream = new_stream();
  upload({0});
  EXPECT_EQ(control()->census().device_allocations, 1);
  ok(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
  ok(cuDevicePrimaryCtxRetain(contexts.data(), 0));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(control()->census().device_allocations, 0);
}

TEST_F(Driver, ALaunchMustKeepToTheLimits) {
  CUfunction kernel = load("x[i] += 1;");
  CUdeviceptr x = upload(Words(128));
  void* argument = &x;
  const auto launch_with = [&](unsigned grid_y, unsigned block_z, unsigned shared) {
    return cuLaunchKernel(kernel, 1, grid_y, 1, 1, 1, block_z, shared, nullptr, &argument, nullptr);
  };
  EXPECT_EQ(launch(kernel, 1, 128, x), CUDA_SUCCESS);
  EXPECT_EQ(launch(kernel, 1, 129, x), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(kernel, 0, 1, x), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch(kernel, 1U << 31U, 1, x), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch_with(65536, 1, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch_with(1, 65, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(launch_with(1, 1, 50'000), CUDA_ERROR_INVALID_VALUE);
  ok(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50'000));
  EXPECT_EQ(launch_with(3, 2, 50'000), CUDA_SUCCESS);
  EXPECT_THAT(download(x, 2), ElementsAre(7, 1));
}

TEST_F(Driver, AModuleMustOutliveItsLaunches) {
  CUfunction kernel = load("x[i] += 1;");
  const CUdeviceptr x = upload({0});
  ok(launch(kernel, 1, 1, x));
  ok(cuModuleUnload(module));
  EXPECT_EQ(launch(kernel, 1, 1, x), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_INVALID_PC);
}

TEST_F(Driver, AnImageMustBeWholeAndSuitTheDevice) {
  const std::string source = "extern \"C\" __global__ void test() {}";
  EXPECT_EQ(cuModuleLoadData(&module, compile(source, "sm_80").data()),
            CUDA_ERROR_NO_BINARY_FOR_GPU);
  EXPECT_EQ(cuModuleLoadData(&module, compile(source, "compute_100").data()),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(cuModuleLoadData(&module, compile(source, "compute_80").data()), CUDA_SUCCESS);
  std::string damaged = compile(source);
  ++damaged[100];
  EXPECT_EQ(cuModuleLoadData(&module, damaged.data()), CUDA_ERROR_INVALID_IMAGE);
  // The host's compiler would take it.
  EXPECT_THROW(load("x[i] = __builtin_parity(i);"), std::runtime_error);
}

TEST_F(Driver, AHostFunctionMayNotCallTheDriver) {
  CUresult inside = CUDA_SUCCESS;
  ok(cuLaunchHostFunc(
      nullptr, [](void* result) { *static_cast<CUresult*>(result) = cuCtxSynchronize(); },
      &inside));
  ok(cuCtxSynchronize());
  EXPECT_EQ(inside, CUDA_ERROR_NOT_PERMITTED);
}

TEST_F(Driver, AForkedChildIsNotInitialized) {
  GTEST_FLAG_SET(death_test_style, "fast");
  EXPECT_EXIT(std::_Exit(cuInit(0)), testing::ExitedWithCode(CUDA_ERROR_NOT_INITIALIZED), "");
}

TEST_F(Driver, FailsCallsOnDemand) {
  CUdeviceptr x = 0;
  const std::int64_t before = control()->calls("cuMemAlloc");
  control()->fail("cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY, 1, 1);
  EXPECT_EQ(cuMemAlloc(&x, 4), CUDA_SUCCESS);
  EXPECT_EQ(cuMemAlloc(&x, 4), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemAlloc(&x, 4), CUDA_SUCCESS);
  EXPECT_EQ(control()->calls("cuMemAlloc") - before, 3);
  control()->fail("cuMemFree", CUDA_ERROR_LAUNCH_TIMEOUT, 0, 1);
  EXPECT_EQ(cuMemFree(x), CUDA_ERROR_LAUNCH_TIMEOUT);
  EXPECT_EQ(cuMemAlloc(&x, 4), CUDA_ERROR_LAUNCH_TIMEOUT);
}

TEST(DriverEnvironment, FailsCallsOnDemand) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto start = [] {
    setenv("KILN_SIMULATOR_FAIL", "cuDeviceGet:101,cuInit:34:1", 1);
    std::_Exit(cuInit(0) == CUDA_SUCCESS ? cuInit(0) : 0);
  };
  EXPECT_EXIT(start(), testing::ExitedWithCode(CUDA_ERROR_STUB_LIBRARY), "");
}

TEST_F(Driver, ServesThreadsAtOnce) {
  CUfunction kernel = load("__syncthreads(); atomicAdd(x, 1);");
  const CUdeviceptr x = upload({0});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      use_device(0);
      CUstream stream = new_stream();
      for (int round = 0; round < 50; ++round) {
        ok(launch(kernel, 2, 32, x, stream));
        ok(cuStreamSynchronize(stream));
      }
    });
  }
  threads.clear();
  EXPECT_THAT(download(x, 1), ElementsAre(4 * 50 * 64));
}

}  // namespace
}  // namespace kiln::simulator
