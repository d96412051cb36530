// No graph is too deep or too wide, and none holds on to too much memory.
#include <algorithm>
#include <optional>
#include <random>

#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Limits);

/// Allows the default device's pool this many more bytes, until the scope ends.
class PoolLimit {
 public:
  explicit PoolLimit(std::int64_t bytes) {
    default_device().pool().set_limit(default_device().pool().used_bytes() + bytes);
  }
  PoolLimit(const PoolLimit&) = delete;
  PoolLimit& operator=(const PoolLimit&) = delete;
  ~PoolLimit() { default_device().pool().set_limit(std::nullopt); }
};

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
