// No graph is too deep or too wide, and none holds on to too much memory.
#include <algorithm>
#include <iostream>
#include <random>

#include "support/pool_limit.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Limits);

TEST_P(Limits, AVeryDeepChainRunsInFewKernels) {
  auto x = zeros<std::int32_t>({1});
  const CompilationCounter compilations;
  const LaunchCounter launches;
  for (int i = 0; i < 100'000; ++i) x = x + 1;
  EXPECT_THAT(x, HasValues<std::int32_t>({100'000}));
  EXPECT_LE(compilations.count(), 4);
  EXPECT_LE(launches.count(), 100'000 / 20);
}

TEST_P(Limits, AChainThatIsDroppedUnreadFreesItsMemory) {
  const std::int64_t used = default_device().pool().used_bytes();
  {
    auto x = zeros<std::int32_t>({1});
    for (int i = 0; i < 10'000; ++i) x = std::move(x) + 1;
  }
  EXPECT_EQ(default_device().pool().used_bytes(), used);
}

TEST_P(Limits, ThousandsOfInputsInAChain) {
  auto total = zeros<std::int32_t>({2});
  for (int k = 0; k < 2000; ++k) total = total + array<std::int32_t>({k, 1});
  EXPECT_THAT(total, HasValues<std::int32_t>({1'999'000, 2000}));
}

TEST_P(Limits, HundredsOfInputsInATree) {
  std::vector<Array<std::int32_t>> level;
  level.reserve(512);
  for (int k = 0; k < 512; ++k) level.push_back(array<std::int32_t>({k, 1}));
  while (level.size() > 1) {
    for (std::size_t i = 0; 2 * i < level.size(); ++i) level[i] = level[2 * i] + level[2 * i + 1];
    level.resize(level.size() / 2);
  }
  EXPECT_THAT(level[0], HasValues<std::int32_t>({511 * 256, 512}));
}

TEST_P(Limits, AnExpressionThatSharesEveryStepDoesNotBlowUp) {
  auto x = array<std::uint32_t>({1, 2});
  std::vector<std::uint32_t> expected{1, 2};
  for (int i = 0; i < 300; ++i) {
    x = x * x + x(slice({}, {}, -1));
    expected = {expected[0] * expected[0] + expected[1], expected[1] * expected[1] + expected[0]};
  }
  EXPECT_THAT(x, HasValues(expected));
}

TEST_P(Limits, PendingWorkFitsAPoolOfTenArrays) {
  const std::vector<float> ones(1000, 1);
  const PoolLimit limit(10L * 4096);
  auto total = zeros<float>({1000});
  for (int i = 0; i < 100; ++i) total = total + from_host(ones);
  EXPECT_THAT(total, HasValues(std::vector<float>(1000, 100)));
}

TEST_P(Limits, TemporariesOfManyTermsFitAPoolOfTenArrays) {
  const auto x = from_host(std::vector<std::int32_t>(1024, 1));
  const auto stencil = [](const Array<std::int32_t>& u) {
    return u(slice({}, -2)) + u(slice(1, -1)) + u(slice(2, {}));
  };
  const PoolLimit limit(10L * 4096);
  auto total = zeros<std::int64_t>({});
  for (int k = 1; k <= 48; ++k) total = total + sum(stencil(floor_divide(x * (2 * k), 2)));
  EXPECT_EQ(total.item(), 3 * 1022 * 49 * 24);
}

TEST_P(Limits, ThousandsOfResultsInOneEval) {
  const auto x = arange<std::int32_t>(5000);
  eval(x);
  std::vector<Array<std::int32_t>> doubled;
  doubled.reserve(5000);
  for (int i = 0; i < 5000; ++i) doubled.push_back(x(i) * 2);
  eval(doubled);
  for (int i = 0; i < 5000; i += 7) {
    ASSERT_TRUE(doubled[i].is_ready());
    ASSERT_EQ(doubled[i].item(), 2 * i);
  }
}

TEST_P(Limits, AStaticLazyArrayOutlivesMain) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  struct Reporter {
    Array<std::int32_t> values;
    ~Reporter() { std::cerr << "reached " << values.size(); }
  };
  const auto run = [] {
    const auto start = array<std::int32_t>({5}) + 1;
    synchronize(start);
    static const Reporter reporter{start + arange<std::int32_t>(7)};
    std::exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "reached 7");
}

TEST_P(Limits, AFailedEvaluationLosesNothing) {
  auto x = from_host(std::vector<float>(100'000, 1));
  const auto y = x + 1;
  {
    const PoolLimit limit(1000);
    EXPECT_THROW(eval(y), OutOfMemory);
    EXPECT_THROW(x.fill(5), OutOfMemory);
    EXPECT_THAT(arange<std::int32_t>(3) * 2, HasValues<std::int32_t>({0, 2, 4}));
  }
  EXPECT_THAT(x, HasValues(std::vector<float>(100'000, 1)));
  EXPECT_THAT(y, HasValues(std::vector<float>(100'000, 2)));
}

using Cuts = CpuTest;

TEST_F(Cuts, SpareAStepsPairwiseDistances) {
  constexpr int count = 300;
  auto p = reshape(arange<float>(3 * count), {count, 3});
  const AllocatedBytesCounter bytes;
  for (int step = 0; step < 40; ++step) {
    const auto d = p(slice(), newaxis) - p;
    const auto r2 = sum(d * d, -1, keepdims);
    p = p + 0 * sum(d / square(r2 + 1), 1);
  }
  EXPECT_EQ(p(-1, -1).item(), 3 * count - 1);
  EXPECT_LT(bytes.count(), count * count * 4) << "over all steps, less than one such array";
}

using Novelty = CpuTest;

TEST_F(Novelty, AProgramThatNeverRepeatsStopsCompilingEveryCut) {
  std::mt19937 random(1);
  auto x = array<std::uint32_t>({1, 2, 3});
  std::vector<std::uint32_t> expected{1, 2, 3};
  const CompilationCounter compilations;
  const int cuts = 150;
  for (std::uint32_t i = 0; i < cuts * 64; ++i) {
    const bool adds = random() % 2 == 0;
    x = adds ? x + i : x ^ i;
    for (std::uint32_t& value : expected) value = adds ? value + i : value ^ i;
  }
  EXPECT_THAT(x, HasValues(expected));
  EXPECT_LT(compilations.count(), cuts / 2);

  const LaunchCounter launches;
  for (int i = 0; i < 6400; ++i) x = x + 1;
  EXPECT_LT(launches.count(), 200) << "a program that repeats is fused again";
}

}  // namespace
}  // namespace kiln::test
