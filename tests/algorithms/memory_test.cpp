// What the algorithms do with memory: how much they hold, and where their results live.
#include "algorithms/samples.hpp"
#include "kiln/cumulative.hpp"
#include "kiln/histogram.hpp"
#include "kiln/searching.hpp"
#include "kiln/sets.hpp"
#include "kiln/sorting.hpp"
#include "memory/memory_support.hpp"
#include "support/pool_limit.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(AlgorithmMemory);
class AlgorithmMemoryOnCpu : public CpuTest {};

TEST_P(AlgorithmMemory, PendingScansFitAPoolOfTenArrays) {
  auto total = zeros<float>({1000});
  const PoolLimit limit(10 * total.nbytes());
  for (int step = 0; step < 100; ++step) total = total + cumulative_sum(ones<float>({1000}));
  std::vector<float> expected(1000);
  for (std::size_t k = 0; k < expected.size(); ++k) expected[k] = 100 * static_cast<float>(k + 1);
  EXPECT_THAT(total, HasValues(expected));
}

TEST_F(AlgorithmMemoryOnCpu, ResultsKeepTheirOperandsKind) {
  const auto x = array<std::int32_t>({3, 1, 3}, {.memory = Memory::unified});
  const auto all = unique_all(x);
  const auto [counts, edges] = histogram(x);
  const std::vector<AnyArray> results{cumulative_sum(x),
                                      sort(x),
                                      argsort(x),
                                      top_k(x, 1).indices,
                                      median(x),
                                      quantile(x, 0.5),
                                      all.values,
                                      all.indices,
                                      all.inverse_indices,
                                      all.counts,
                                      nonzero(x)[0],
                                      isin(x, x),
                                      bincount(x),
                                      searchsorted(x, x),
                                      counts,
                                      edges};
  for (std::size_t k = 0; k < results.size(); ++k)
    EXPECT_EQ(results[k].memory(), Memory::unified) << k;
}

TEST_F(AlgorithmMemoryOnCpu, SmallResultsLetGoOfTheSortedRows) {
  const auto x = from_host(integers<float>(10'000, 0, 99));
  const std::int64_t before = default_device().pool().used_bytes();
  const auto middle = median(x);
  const auto best = top_k(x, 3);
  EXPECT_LT(default_device().pool().used_bytes() - before, x.nbytes() / 4);
}

}  // namespace
}  // namespace kiln::test
