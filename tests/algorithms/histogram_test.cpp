// Tallies, against serial loops and NumPy's values.
#include "kiln/histogram.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Tally);
class TallyOnCpu : public CpuTest {};

TEST_P(Tally, BincountAgreesWithALoopForFewBinsAndMany) {
  const std::int64_t size = on_cpu() ? 100'003 : 10'003;
  const auto weights = integers<float>(size, -5, 9);
  for (const int greatest : {6, 5000}) {
    const auto numbers = integers<std::int32_t>(size, 0, greatest);
    Indices counts(greatest + 3);
    std::vector<double> sums(std::ranges::max(numbers) + 1);
    for (std::int64_t k = 0; k < size; ++k) {
      ++counts[numbers[k]];
      sums[numbers[k]] += weights[k];
    }
    const auto x = from_host(numbers);
    EXPECT_TRUE(has_bits(bincount(x, {.minlength = counts.size()}), counts));
    EXPECT_TRUE(has_bits(bincount(x, from_host(weights)), sums));
  }
}

TEST_P(Tally, OnlyTheLastBinHoldsItsRightEdge) {
  const auto x = array<float>({{-1, 0, 1, 1.5}, {4, 4.5, not_a_number, infinity}});
  const auto [counts, edges] = histogram(x, {4, 0, 4});
  EXPECT_THAT(counts, HasValues<std::int64_t>({1, 2, 0, 1}));
  EXPECT_THAT(edges, HasValues<float>({0, 1, 2, 3, 4}));
}

TEST_F(TallyOnCpu, EqualBinsAgreeWithTheirEdgesToTheLastBit) {
  for (const int count : {7, 1000}) {
    const Bins bins(count, -0.3, 1.1);
    std::vector<float> data;
    for (const float edge : histogram(zeros<float>({0}), bins).edges.to_vector())
      data.insert(data.end(),
                  {std::nextafter(edge, -infinity), edge, std::nextafter(edge, infinity)});
    Indices expected(count, 3);
    expected.back() = 4;
    EXPECT_THAT(histogram(from_host(data), bins).counts, HasValues(expected));
  }
}

TEST_F(TallyOnCpu, FindsItsOwnRange) {
  const auto spread = histogram(array<std::int32_t>({1, 2, 1, 7}), 3);
  EXPECT_THAT(spread.counts, HasValues<std::int64_t>({3, 0, 1}));
  EXPECT_THAT(spread.edges, HasValues<double>({1, 3, 5, 7}));
  const auto level = histogram(array(2.F), 2);
  EXPECT_THAT(level.counts, HasValues<std::int64_t>({0, 1}));
  EXPECT_THAT(level.edges, HasValues<float>({1.5, 2, 2.5}));
  EXPECT_THAT(histogram(zeros<float>({0}), 2).edges, HasValues<float>({0, 0.5, 1}));
  EXPECT_THAT(histogram(arange<float16>(20)).counts, HasValues(Indices(10, 2)));
}

TEST_F(TallyOnCpu, TakesEdgesAndWeights) {
  const auto x = array<float>({-5, 0, 1, 1, 3, 9, 10, not_a_number});
  const auto edges = array<std::int32_t>({0, 1, 1, 9});
  EXPECT_THAT(histogram(x, edges).counts, HasValues<std::int64_t>({1, 0, 4}));
  EXPECT_THAT(histogram(x, edges, arange<float>(8)).counts, HasValues<float>({1, 0, 14}));
  EXPECT_THAT(histogram(AnyArray(x), {1, 0, 9}, full({8}, std::int8_t{100})).counts,
              HasValues<std::int64_t>({500}));
}

TEST_F(TallyOnCpu, BincountTakesBoolsViewsAndNoElements) {
  EXPECT_THAT(bincount(array<bool>({1, 0, 1})), HasValues<std::int64_t>({1, 2}));
  EXPECT_THAT(bincount(arange<std::uint8_t>(5)(slice({}, {}, -2))),
              HasValues<std::int64_t>({1, 0, 1, 0, 1}));
  EXPECT_THAT(bincount(zeros<std::int32_t>({0})), IsArray<std::int64_t>({0}, {}));
  EXPECT_THAT(bincount(zeros<std::int32_t>({0}), {.minlength = 2}),
              HasValues<std::int64_t>({0, 0}));
}

TEST_F(TallyOnCpu, RefusesBadArguments) {
  const auto x = array<std::int32_t>({1, -2});
  KILN_EXPECT_ERROR(bincount(x), ValueError, "found -2");
  KILN_EXPECT_ERROR(bincount(x, {.minlength = -1}), ValueError, "minlength");
  KILN_EXPECT_ERROR(bincount(x, ones<float>({3})), ShapeError, "weights have shape (3,)");
  KILN_EXPECT_ERROR(bincount(x(newaxis)), ShapeError, "1-D");
  KILN_EXPECT_ERROR(bincount(AnyArray(ones<float>({1}))), TypeError, "float32");
  KILN_EXPECT_ERROR(bincount(astype<std::uint64_t>(x)), ValueError, "too many bins");
  KILN_EXPECT_ERROR(histogram(x, 0), ValueError, "at least 1 bin");
  KILN_EXPECT_ERROR(histogram(x, {2, 1, 0}), ValueError, "from 1 to 0");
  KILN_EXPECT_ERROR(histogram(x, x), ValueError, "edges decrease");
  KILN_EXPECT_ERROR(histogram(x, x(slice(1))), ShapeError, "at least 2 edges");
  KILN_EXPECT_ERROR(histogram(array<float>({0, not_a_number})), ValueError, "not finite");
  KILN_EXPECT_ERROR(histogram(ones<float>({1}), {100, 1, 1 + 1e-6}), ValueError, "cannot divide");
}

}  // namespace
}  // namespace kiln::test
