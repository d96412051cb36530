// The simulator runs correct kernels, and stops each kind of incorrect one.
#include <numeric>

#include "cuda_simulator/harness.hpp"

namespace kiln::simulator {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Execution : public SimulatorTest {
 protected:
  static Words count_to(int count) {
    Words words(count);
    std::iota(words.begin(), words.end(), 0);
    return words;
  }

  Words run(const std::string& body, unsigned blocks, unsigned threads, const Words& input) {
    const CUdeviceptr x = upload(input);
    ok(launch(load(body), blocks, threads, x));
    return download(x, input.size());
  }

  std::string fault_in(const std::string& body) {
    return fault_of(load(body), 64, upload(Words(64)));
  }
};

TEST_F(Execution, ReducesWithShufflesBarriersAndAtomics) {
  const Words result = run(R"(
    __shared__ int partial[4];
    int sum = x[1 + blockIdx.x * blockDim.x + i];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
    if (i % 32 == 0) partial[i / 32] = sum;
    __syncthreads();
    if (i < 4) atomicAdd(x, partial[i]);)",
                           3, 128, count_to(385));
  EXPECT_EQ(result[0], 384 * 385 / 2);
}

TEST_F(Execution, ShufflesKeepToTheirSegments) {
  EXPECT_THAT(run(R"(
    x[i] = __shfl_sync(0xFF, i, 1, 4) * 1000 + __shfl_down_sync(0xFF, i, 1, 4) * 100 +
           __shfl_up_sync(0xFF, i, 2, 4) * 10 + __popc(__ballot_sync(0xFF, i < 3));)",
                  1, 8, Words(8)),
              ElementsAre(1103, 1213, 1303, 1313, 5543, 5653, 5743, 5753));
}

TEST_F(Execution, PassesParametersOfEverySizeAndFusesOnlyIfAllowed) {
  const std::string source = R"(
    extern "C" __global__ void test(char a, int* x, short b, double c, float f) {
      x[0] = a; x[1] = b; x[2] = c; x[3] = f * f - (1 + 0x1p-11f) != 0;
    })";
  const auto run_with = [&](const char* option) {
    CUfunction kernel = nullptr;
    ok(cuModuleLoadData(&module, compile(source, "sm_90", option).data()));
    ok(cuModuleGetFunction(&kernel, module, "test"));
    char a = 7;
    CUdeviceptr x = upload(Words(4));
    short b = -300;
    double c = 1e9;
    float f = 1 + 0x1p-12F;
    std::array<void*, 5> arguments{&a, &x, &b, &c, &f};
    ok(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments.data(), nullptr));
    a = 0;
    return download(x, 4);
  };
  EXPECT_THAT(run_with("--fmad=false"), ElementsAre(7, -300, 1'000'000'000, 0));
  EXPECT_THAT(run_with("--fmad=true"), ElementsAre(7, -300, 1'000'000'000, 1));
}

TEST_F(Execution, SharedMemoryIsGarbageInEveryBlock) {
  EXPECT_THAT(run("__shared__ int s[2]; x[blockIdx.x] = s[i]; s[i] = 1;", 3, 1, Words(3)),
              Each(garbage));
}

TEST_F(Execution, ADroppedBarrierOnGlobalMemoryGivesWrongAnswersInEitherDirection) {
  const std::string write = "x += 128 * blockIdx.x; x[i] = 1;";
  const auto wrong = [&](const std::string& body) {
    const Words result = run(write + body, 2, 64, Words(256));
    return std::ranges::count(result, 0);
  };
  EXPECT_EQ(wrong("__syncthreads(); x[64 + i] = x[0];"), 0);
  EXPECT_GT(wrong("x[64 + i] = x[0];"), 0);
  EXPECT_GT(wrong("x[64 + i] = x[63];"), 0);
}

TEST_F(Execution, FindsRacesInSharedMemory) {
  const std::string write = "__shared__ int s[64]; s[i] = i;";
  EXPECT_THAT(fault_in(write + "x[i] = s[i ^ 1];"), HasSubstr("races"));
  EXPECT_THAT(fault_in(write + "__syncthreads(); x[i] = s[0]; s[i] = 0;"), HasSubstr("races"));
  EXPECT_THAT(fault_in(write + "__syncwarp(); x[i] = s[i ^ 32];"), HasSubstr("races"));
  EXPECT_EQ(fault_in(write + "__syncwarp(); x[i] = s[i ^ 1];"), "");
}

TEST_F(Execution, EveryThreadMustReachTheSameBarrierOrShuffle) {
  EXPECT_THAT(fault_in("if (i < 63) __syncthreads();"), HasSubstr("not every thread"));
  EXPECT_THAT(fault_in("if (i < 32) __syncthreads();\nelse __syncthreads();"),
              HasSubstr("not every thread"));
  EXPECT_THAT(fault_in("if (i != 5) x[i] = __shfl_sync(~0U, i, 0);"), HasSubstr("not every lane"));
}

TEST_F(Execution, AWideAccessMustBeAligned) {
  CUfunction kernel = load("((uint4*)x)[1] = *(const uint4*)x;");
  const CUdeviceptr x = upload(count_to(12));
  EXPECT_THAT(fault_of(kernel, 1, x + 8), HasSubstr("MISALIGNED_ADDRESS"));
  EXPECT_EQ(fault_of(kernel, 1, x), "");
  EXPECT_THAT(download(x, 8), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
  EXPECT_THAT(fault_of(kernel, 1, upload(Words(7))), HasSubstr("outside an allocation"));
}

TEST_F(Execution, AnAccessMustBeInsideALiveAllocation) {
  CUfunction kernel = load("x[i] += 1;");
  const CUdeviceptr x = upload(Words(3));
  EXPECT_EQ(fault_of(kernel, 3, x), "");
  EXPECT_THAT(fault_of(kernel, 4, x), ContainsRegex("ILLEGAL_ADDRESS.*thread 3.*offset 12"));
  EXPECT_THAT(fault_of(kernel, 1, x - 4), HasSubstr("offset -4"));
  ok(cuMemFree(x));
  EXPECT_THAT(fault_of(kernel, 1, x), HasSubstr("after it was freed"));
  EXPECT_THAT(fault_in("__shared__ int s[63]; s[i] = i; __syncthreads(); x[i] = s[0];"),
              HasSubstr("ILLEGAL_ADDRESS"));
}

TEST_F(Execution, UndefinedArithmeticIsAFault) {
  EXPECT_THAT(fault_in("x[i] = 0x7FFFFFFF + i;"), HasSubstr("signed overflow"));
  EXPECT_THAT(fault_in("x[i] = 1 / x[i];"), HasSubstr("division by zero"));
  EXPECT_THAT(fault_in("x[i] = 1U << i;"), HasSubstr("shift"));
}

TEST_F(Execution, OnlyADeviceWithHmmReachesPageableMemory) {
  Words host(1);
  const auto address = reinterpret_cast<CUdeviceptr>(host.data());
  EXPECT_THAT(fault_of(load("x[i] += 1;"), 1, address), HasSubstr("ILLEGAL_ADDRESS"));
  use_device(1);
  EXPECT_EQ(fault_of(load("x[i] += 1;", "sm_80"), 1, address), "");
  EXPECT_THAT(host, ElementsAre(1));
}

TEST_F(Execution, PeerAccessIsOneWayAndPoolsHaveTheirOwn) {
  CUfunction kernel = load("x[i] += 1;");
  const CUdeviceptr own = upload({0});
  use_device(1);
  const CUdeviceptr plain = upload({0});
  CUdeviceptr pooled = 0;
  ok(cuMemAllocAsync(&pooled, 4, nullptr));
  ok(cuCtxSynchronize());
  use_device(0);
  EXPECT_THAT(fault_of(kernel, 1, plain), HasSubstr("no access"));
  EXPECT_EQ(cuCtxEnablePeerAccess(contexts[2], 0), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  ok(cuCtxEnablePeerAccess(contexts[1], 0));
  EXPECT_EQ(cuCtxEnablePeerAccess(contexts[1], 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  EXPECT_EQ(fault_of(kernel, 1, plain), "");

  EXPECT_THAT(fault_of(kernel, 1, pooled), HasSubstr("no access"));
  CUmemoryPool pool = nullptr;
  ok(cuDeviceGetDefaultMemPool(&pool, 1));
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  ok(cuMemPoolSetAccess(pool, &access, 1));
  EXPECT_EQ(fault_of(kernel, 1, pooled), "");

  use_device(1);
  EXPECT_THAT(fault_of(load("x[i] += 1;", "sm_80"), 1, own), HasSubstr("no access"));
}

}  // namespace
}  // namespace kiln::simulator
