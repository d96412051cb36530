// What is particular to the CPU backend: LLVM, its memory and its threads.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <set>

#include "backends/harness.hpp"
#include "kiln/error.hpp"
#include "runtime/module_loader.hpp"

namespace kiln::backend {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// A kernel of one buffer, whose address is `%data`.
codegen::Source kernel(std::string_view body, std::string_view declarations = "") {
  return {.text = fmt::format("{}\ndefine void @kiln_kernel(ptr %arguments, i64 %group, ptr %local)"
                              " {{\nentry:\n%data = load ptr, ptr %arguments\n{}\nret void\n}}",
                              declarations, body),
          .buffer_count = 1};
}

/// Each of two groups announces itself and waits for the other, so both need a thread.
constexpr std::string_view rendezvous = R"(
  %before = atomicrmw add ptr %data, i32 1 seq_cst
  br label %wait
wait:
  %arrived = load atomic i32, ptr %data seq_cst, align 4
  %both = icmp eq i32 %arrived, 2
  br i1 %both, label %met, label %wait
met:
)";

class Cpu : public testing::Test {
 protected:
  Words run(const codegen::Source& source, const Words& words, codegen::Grid grid = {}) {
    const auto buffer = upload(stream_, words);
    const runtime::BufferArgument argument{buffer.get(), 0, true};
    stream_.launch(*device_->program(source), grid, {&argument, 1}, {});
    return download(stream_, *buffer);
  }

  static std::int32_t bits(float value) { return std::bit_cast<std::int32_t>(value); }

  std::unique_ptr<runtime::Device> device_ = open_device("cpu", "KILN_THREADS", "3");
  runtime::Stream& stream_ = device_->current_stream();
};

#ifdef __x86_64__
TEST_F(Cpu, DescribesTheHostAsTheCompilerDetectsIt) {
  const bool wide = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512vl");
  const int narrow_bytes = __builtin_cpu_supports("avx2") ? 32 : 16;
  EXPECT_EQ(device_->target().vector_bytes, wide ? 64 : narrow_bytes);
  EXPECT_EQ(device_->target().has_fma, __builtin_cpu_supports("fma") != 0);
  EXPECT_GE(device_->target().cache_bytes, 256 * 1024);
}

// SLEEF takes a vector in one register, so this also fails if the widest are split.
TEST_F(Cpu, CallsSleefAtTheFullWidth) {
  const int lanes = device_->target().vector_bytes / 4;
  const std::array suffixes{"sse2", "avx2", "avx512f"};
  const auto type = fmt::format("<{} x float>", lanes);
  const auto name = fmt::format("Sleef_expf{}_u10{}", lanes, suffixes.at(lanes / 8));
  Words words(lanes);
  for (int i = 0; i < lanes; ++i) words[i] = bits(static_cast<float>(i));
  words = run(kernel(fmt::format("%x = load {0}, ptr %data\n%y = call {0} @{1}({0} %x)\n"
                                 "store {0} %y, ptr %data",
                                 type, name),
                     fmt::format("declare {0} @{1}({0})", type, name)),
              words);
  for (int i = 0; i < lanes; ++i) {
    EXPECT_FLOAT_EQ(std::bit_cast<float>(words[i]), static_cast<float>(std::exp(i)));
  }
}

TEST_F(Cpu, AnErrorThatLlvmTreatsAsFatalIsAnException) {
  const auto foreign = kernel(
      "%x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
      "store i32 %x, ptr %data");
  EXPECT_THAT([&] { device_->program(foreign); },
              ThrowsMessage<DeviceError>(HasSubstr("Cannot select")));
  EXPECT_EQ(run(kernel("store i32 7, ptr %data"), {0}), Words{7});
}
#endif

TEST_F(Cpu, CallsLibm) {
  const auto source = kernel(
      "%x = load float, ptr %data\n%y = call float @cbrtf(float %x)\nstore float %y, ptr %data",
      "declare float @cbrtf(float)");
  EXPECT_EQ(run(source, {bits(27)}), Words{bits(3)});
}

TEST_F(Cpu, DoesNotContractAProductAndASum) {
  // (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term a float product rounds away.
  const auto source = kernel(
      "%x = load float, ptr %data\n%square = fmul float %x, %x\n"
      "%y = fsub float %square, 1.0\nstore float %y, ptr %data");
  EXPECT_EQ(run(source, {bits(1 + 0x1p-12F)}), Words{bits(0x1p-11F)});
}

TEST_F(Cpu, EachKindOfBadKernelIsExplained) {
  const std::vector<std::pair<codegen::Source, std::string>> cases{
      {kernel("%x = add i32 %y, 1\n%y = add i32 %x, 1"), "does not dominate"},
      {kernel("call void @no_such_function()", "declare void @no_such_function()"),
       "no_such_function"},
      {kernel(R"(call void asm "no_such_instruction", ""())"), "no_such_instruction"},
      {{"define void @other() { ret void }"}, "kiln_kernel"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { device_->program(bad.first); },
                ThrowsMessage<DeviceError>(HasSubstr(bad.second)));
    const auto good = kernel("store i32 7, ptr %data ; after " + bad.second);
    EXPECT_EQ(run(good, {0}), Words{7});
  }
}

TEST_F(Cpu, DroppingAKernelUnmapsItsCode) {
  const Backend backend = runtime::open_backend("cpu", runtime::module_directories());
  Device& device = *backend.devices.at(0);
  for (int round = 0; round < 3; ++round) {
    auto loaded = device.compile(kernel("store ptr @kiln_kernel, ptr %data"), nullptr);
    std::uintptr_t address = 0;
    const auto block = device.share(&address, sizeof(address), true);
    const Location data{block.get(), 0};
    device.create_queue()->launch(*loaded, {}, {&data, 1}, {});
    auto* page = reinterpret_cast<void*>(address - (address % sysconf(_SC_PAGESIZE)));
    EXPECT_EQ(msync(page, 1, MS_ASYNC), 0);
    loaded.reset();
    EXPECT_EQ(msync(page, 1, MS_ASYNC), -1);
  }
}

TEST_F(Cpu, BlocksAreAlignedAndLargeOnesAreStaggeredInHugePages) {
  constexpr std::uintptr_t huge_page = 2 << 20;
  std::vector<runtime::BufferPtr> held;
  const auto allocate = [&](std::int64_t bytes) {
    return reinterpret_cast<std::uintptr_t>(
        held.emplace_back(stream_.allocate(bytes))->block().address());
  };
  for (const std::int64_t bytes : {0, 1, 100, 5000, 300'000}) EXPECT_EQ(allocate(bytes) % 64, 0);
  std::set<std::uintptr_t> starts;
  for (int i = 0; i < 8; ++i) starts.insert(allocate(2 * huge_page) % huge_page);
  EXPECT_EQ(starts.size(), 8);
  for (const std::uintptr_t start : starts) EXPECT_TRUE(start < 4096 && start % 64 == 0) << start;
}

TEST_F(Cpu, EveryGroupRunsExactlyOnce) {
  const auto count = kernel(
      "%slot = getelementptr i32, ptr %data, i64 %group\n"
      "%before = atomicrmw add ptr %slot, i32 1 monotonic");
  for (int groups = 1; groups < 200'000; groups += 1 + (groups / 16)) {
    Words expected(groups, 1);
    expected.push_back(0);
    for (const bool threaded : {false, true}) {
      ASSERT_TRUE(run(count, Words(groups + 1), {groups, threaded}) == expected) << groups;
    }
  }
}

TEST_F(Cpu, GroupsThatRunTogetherHaveTheirOwnAlignedLocalMemory) {
  for (const std::int64_t bytes : {64, 1 << 20}) {
    auto source = kernel(fmt::format(R"(
      %last = getelementptr i8, ptr %local, i64 {}
      %mine = trunc i64 %group to i32
      store volatile i32 %mine, ptr %last
      {}
      %kept = load volatile i32, ptr %last
      %address = ptrtoint ptr %local to i32
      %misalignment = and i32 %address, 63
      %result = add i32 %kept, %misalignment
      %slot = getelementptr [1 x i32], ptr %data, i64 1, i64 %group
      store i32 %result, ptr %slot)",
                                     bytes - 4, rendezvous));
    source.local_bytes = bytes;
    EXPECT_EQ(run(source, {0, -1, -1}, {2, true}), (Words{2, 0, 1}));
  }
}

TEST_F(Cpu, WorkersRoundAsTheCallerDoes) {
  const auto thirds = kernel(std::string(rendezvous) + R"(
    %slot = getelementptr [1 x i32], ptr %data, i64 1, i64 %group
    %x = load float, ptr %slot
    %y = fdiv float 1.0, %x
    store float %y, ptr %slot)");
  const Words threes{0, bits(3), bits(3)};
  EXPECT_EQ(run(thirds, threes, {2, true}), (Words{2, 0x3eaaaaab, 0x3eaaaaab}));
  std::fesetround(FE_DOWNWARD);
  const Words rounded_down = run(thirds, threes, {2, true});
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounded_down, (Words{2, 0x3eaaaaaa, 0x3eaaaaaa}));
}

TEST_F(Cpu, AForkedChildGetsWorkersOfItsOwn) {
  GTEST_FLAG_SET(death_test_style, "fast");
  const auto meet = [&] { return run(kernel(rendezvous), {0}, {2, true}).at(0); };
  ASSERT_EQ(meet(), 2);
  const auto in_child = [&] {
    alarm(60);
    std::_Exit(meet() + run(kernel("store i32 7, ptr %data"), {0}).at(0));
  };
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(9), "");
  EXPECT_EQ(meet(), 2);
}

}  // namespace
}  // namespace kiln::backend
