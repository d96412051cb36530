// How many kernels expressions take, what they store, and that fusing keeps their values.
#include <cmath>
#include <numeric>

#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::HasSubstr;

KILN_DEVICE_SUITE(Fusion);

/// Small integers, so that sums are exact in any order.
std::vector<float> pattern(int count) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i * 7 % 13 - 6);
  return values;
}

template <class Formula>
std::vector<float> table(int rows, int columns, Formula formula) {
  std::vector<float> values;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) values.push_back(static_cast<float>(formula(i, j)));
  }
  return values;
}

TEST_P(Fusion, ConstantsAndRangesOwnNoMemory) {
  const AllocatedBytesCounter bytes;
  const LaunchCounter launches;
  const auto total = sum(arange<std::int64_t>(1000) * full({1000}, std::int64_t{3}));
  EXPECT_FALSE(total.is_ready());
  EXPECT_EQ(total.item(), 3 * 999 * 500);
  EXPECT_TRUE(total.is_ready());
  EXPECT_EQ(launches.count(), 1);
  EXPECT_EQ(bytes.count(), 8);
}

TEST_P(Fusion, ResultsOfOneShapeShareAKernel) {
  const auto x = array<float>({1, 2, 3});
  const auto shared = x * x;
  const auto a = shared + 1;
  const auto b = shared - x;
  const auto c = astype<std::int32_t>(x);
  const auto total = sum(shared);
  const LaunchCounter launches;
  eval(a, b, c, total);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_THAT(a, HasValues<float>({2, 5, 10}));
  EXPECT_THAT(b, HasValues<float>({0, 2, 6}));
  EXPECT_THAT(c, HasValues<std::int32_t>({1, 2, 3}));
  EXPECT_EQ(total.item(), 14);
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Fusion, ViewsOfLazyArraysFuse) {
  const auto values = pattern(6 * 40);
  const auto x = from_host(values, {6, 40});
  const LaunchCounter launches;
  const auto y = transpose(x + x(0))(slice({}, {}, -3), slice(1, {})) * 2;
  EXPECT_THAT(y, IsArray({14, 5}, table(14, 5, [&](int i, int j) {
                           return 2 * (values[(j + 1) * 40 + 39 - 3 * i] + values[39 - 3 * i]);
                         })));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Fusion, AReshapeThatMergesBroadcastAxesFuses) {
  const auto values = pattern(40);
  const auto row = from_host(values);
  const LaunchCounter launches;
  const auto y = reshape(row(slice(0, 6), newaxis) * row, {-1}) + 1;
  EXPECT_THAT(y, HasValues(table(6, 40, [&](int i, int j) { return values[i] * values[j] + 1; })));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Fusion, AReshapeAcrossBroadcastAxesIsStillRight) {
  const auto grid = array<float>({{10}, {20}}) + array<float>({1, 2, 3});
  EXPECT_THAT(reshape(grid, {6})(slice(1, {})) * 1, HasValues<float>({12, 13, 21, 22, 23}));
}

TEST_P(Fusion, RowStatisticsAreStoredByTheKernelThatUsesThem) {
  const auto values = pattern(20 * 64);
  const auto x = from_host(values, {20, 64});
  const auto centre = mean(x, 1, keepdims);
  const auto centred = x - centre;
  const LaunchCounter launches;
  eval(centred, centre);
  EXPECT_EQ(launches.count(), 1);
  const auto row_mean = [&](int i) {
    return std::accumulate(&values[i * 64UL], &values[i * 64UL + 63] + 1, 0.0) / 64;
  };
  EXPECT_THAT(centre, HasValues(table(20, 1, [&](int i, int) { return row_mean(i); })));
  EXPECT_THAT(
      centred,
      HasValues(table(20, 64, [&](int i, int j) { return values[i * 64 + j] - row_mean(i); })));
}

TEST_P(Fusion, NestedReductionsAreOneKernel) {
  const auto x = array<std::int32_t>({{{1, 9}, {4, 2}}, {{7, 3}, {5, 8}}});
  const LaunchCounter launches;
  EXPECT_EQ(sum(min(max(x, 2), 1)).item(), 4 + 7);
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Fusion, AStencilOfAStencilIsStored) {
  const auto smooth = [](const Array<float>& u) {
    return u(slice({}, -2)) + u(slice(1, -1)) * 2 + u(slice(2, {})) * 3 + 1;
  };
  auto values = pattern(200);
  const auto x = from_host(values);
  const LaunchCounter launches;
  const auto y = smooth(smooth(smooth(x)));
  for (int pass = 0; pass < 3; ++pass) {
    for (std::size_t i = 0; i + 2 < values.size(); ++i) {
      values[i] += values[i + 1] * 2 + values[i + 2] * 3 + 1;
    }
    values.resize(values.size() - 2);
  }
  EXPECT_THAT(y, HasValues(values));
  EXPECT_EQ(launches.count(), 3);
}

TEST_P(Fusion, ANamedArrayIsStoredTheSecondTimeItIsComputed) {
  const auto y = from_host(pattern(100)) * 3;
  EXPECT_EQ(max(y).item(), 18);
  EXPECT_FALSE(y.is_ready());
  EXPECT_EQ(min(y).item(), -18);
  EXPECT_TRUE(y.is_ready());
}

TEST_P(Fusion, PairwiseDifferencesAreNeverStored) {
  const auto x = from_host(pattern(100));
  const auto differences = x(slice(), newaxis) - x;
  const AllocatedBytesCounter bytes;
  for (int i = 0; i < 6; ++i) EXPECT_EQ(max(differences + i).item(), 12 + i);
  EXPECT_FALSE(differences.is_ready());
  EXPECT_LT(bytes.count(), 100);
}

TEST_P(Fusion, PairwiseDistancesForThreeCoordinatesAreNotStored) {
  const int count = 150;
  const auto values = pattern(count * 3);
  const auto weighted = [](const Array<float>& p) {
    const auto d = p(slice(), newaxis) - p;
    return sum(d * sum(d * d, -1, keepdims), 1);
  };
  const auto y = weighted(from_host(values, {count, 3}));
  const AllocatedBytesCounter bytes;
  EXPECT_THAT(y, HasValues(table(count, 3, [&](int i, int c) {
                float total = 0;
                for (int j = 0; j < count; ++j) {
                  const auto d = [&](int k) { return values[3 * i + k] - values[3 * j + k]; };
                  total += d(c) * (d(0) * d(0) + d(1) * d(1) + d(2) * d(2));
                }
                return total;
              })));
  EXPECT_EQ(bytes.count(), count * 3 * 4);
}

TEST_P(Fusion, ADearTableThatKeepsBeingUsedIsStored) {
  const auto table = exp(arange<float>(100) * 0) + exp(zeros<float>({100}));
  auto total = from_host(std::vector<float>(100));
  for (int i = 0; i < 5; ++i) total += table;
  EXPECT_TRUE(table.is_ready());
  EXPECT_THAT(total, HasValues(std::vector<float>(100, 10)));
}

TEST_P(Fusion, AReductionThatIsNeededAgainIsStored) {
  const auto x = from_host(pattern(100));
  const auto total = sum(x * 0.1F);
  eval(x + total);
  EXPECT_TRUE(total.is_ready());
}

TEST_P(Fusion, ReadingOneElementDoesNotComputeTheRest) {
  const auto y = arange<std::int64_t>(1'000'000) * 2;
  const AllocatedBytesCounter bytes;
  EXPECT_EQ(y(-1).item(), 1'999'998);
  EXPECT_EQ(bytes.count(), 8);
}

TEST_P(Fusion, LongReductionsAreSplitAndKeepTheFirstExtreme) {
  std::vector<float> values = pattern(3 * 200'003);
  for (const int position : {150'001, 150'002, 199'999}) values[3 * position + 1] = 50;
  const auto x = from_host(values, {200'003, 3});
  std::vector<float> sums(3);
  for (std::size_t i = 0; i < values.size(); ++i) sums[i % 3] += values[i];
  const auto totals = sum(x, 0);
  const auto positions = argmax(x, 0);
  const LaunchCounter launches;
  eval(totals, positions);
  EXPECT_EQ(launches.count(), 2);
  EXPECT_THAT(totals, HasValues(sums));
  // The pattern's highest value, 6, first falls in the other two columns at elements 24 and 11.
  EXPECT_THAT(positions, HasValues<std::int64_t>({8, 150'001, 3}));
}

TEST_P(Fusion, AFewLongColumnsAreNotLeftToOneTask) {
  const int rows = 1 << 16;
  const auto values = pattern(rows * 20);
  const auto x = from_host(values, {rows, 20});
  const LaunchCounter launches;
  EXPECT_THAT(x - max(x, 0),
              HasValues(table(rows, 20, [&](int i, int j) { return values[i * 20 + j] - 6; })));
  EXPECT_EQ(launches.count(), 3) << "chunks, their combination, and the difference";
}

TEST_P(Fusion, LargeTransposesAreRightAtTheEdgesOfTiles) {
  const int rows = 517;
  const int columns = 771;
  const auto values = pattern(rows * columns);
  const auto y = from_host(values, {rows, columns}) + transpose(from_host(values, {columns, rows}));
  EXPECT_THAT(y, HasValues(table(rows, columns, [&](int i, int j) {
                return values[i * columns + j] + values[j * rows + i];
              })));
}

TEST_P(Fusion, ExplainDescribesWithoutRunning) {
  const auto x = from_host(pattern(100));
  const auto y = x * x + 1;
  const LaunchCounter launches;
  const std::string text = explain(y);
  EXPECT_THAT(text, HasSubstr("1 kernel on " + GetParam() + ": 400 bytes read, 400 written"));
  EXPECT_THAT(text, HasSubstr("kiln_kernel"));
  EXPECT_THAT(explain(x), HasSubstr("0 kernels"));
  EXPECT_EQ(launches.count(), 0);
  EXPECT_FALSE(y.is_ready());
}

KILN_DEVICE_SUITE(PlanCache);

TEST_P(PlanCache, TellsGraphsApartByTheirStructure) {
  const auto x = array<std::int32_t>({7});
  const auto run = [&](bool add_first) {
    const auto p = x + 1;
    const auto q = x * 2;
    return p * q + (add_first ? p : q);
  };
  EXPECT_THAT(run(true), HasValues<std::int32_t>({120}));
  EXPECT_THAT(run(false), HasValues<std::int32_t>({126}));
}

TEST_P(PlanCache, TellsGraphsApartByTheirInputTypes) {
  EXPECT_THAT(astype<float>(array<std::int8_t>({-1, 2})) * 2, HasValues<float>({-2, 4}));
  EXPECT_THAT(astype<float>(array<std::uint16_t>({300, 2})) * 2, HasValues<float>({600, 4}));
}

TEST_P(PlanCache, PassesScalarsExactly) {
  EXPECT_THAT(array<float>({1}) * std::nextafter(1.F, 2.F) - 1, HasValues<float>({1.1920929e-07F}));
  EXPECT_THAT(maximum(array<float>({2}), -INFINITY), HasValues<float>({2}));
}

TEST_P(PlanCache, NewOffsetsCompileNothing) {
  const auto values = pattern(50 * 40);
  const auto x = from_host(values, {50, 40});
  eval(x(1) - x(0));
  const CompilationCounter compilations;
  for (int i = 2; i < 50; ++i) {
    EXPECT_THAT(
        x(i) - x(0),
        HasValues(table(1, 40, [&](int, int j) { return values[i * 40 + j] - values[j]; })));
  }
  EXPECT_EQ(compilations.count(), 0);
}

}  // namespace
}  // namespace kiln::test
