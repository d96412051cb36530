// Medians and quantiles, against NumPy's values.
#include <algorithm>

#include "algorithms/samples.hpp"
#include "kiln/sorting.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Quantile);
class QuantileOnCpu : public CpuTest {};

TEST_P(Quantile, InterpolatesAndPropagatesNan) {
  const auto x = array<float>({{10, 7, 4, 1}, {3, not_a_number, 1, 2}});
  EXPECT_THAT(median(x, 1), IsArray<float>({2}, {5.5, not_a_number}));
  EXPECT_THAT(quantile(x, {0.25, 1.0}, 1),
              IsArray<float>({2, 2}, {3.25, not_a_number, 10, not_a_number}));
}

TEST_F(QuantileOnCpu, ReducesAnyAxes) {
  const auto x = reshape(arange<std::int32_t>(24) * 7 % 24, {2, 3, 4});
  EXPECT_THAT(median(x), IsArray<double>({}, {11.5}));
  EXPECT_THAT(median(x, 1), IsArray<double>({2, 4}, {4, 11, 18, 5, 16, 19, 6, 13}));
  EXPECT_THAT(median(x, {0, 2}, keepdims), IsArray<double>({1, 3, 1}, {10.5, 12, 12.5}));
  EXPECT_THAT(quantile(x, 0.25, {2, 0}), IsArray<double>({3}, {5.75, 5.5, 7.25}));
  EXPECT_EQ(quantile(x, {0.5}, 0, keepdims).shape(), (Shape{1, 1, 3, 4}));
  EXPECT_THAT(median(array(float16(3.F))), IsArray<float16>({}, {float16(3.F)}));
}

TEST_F(QuantileOnCpu, HasNumPysMethods) {
  const auto x = array<double>({8, 1, 4, 2, 16});
  const auto by = [&](QuantileMethod method) {
    return quantile(x, {0.125, 0.375, 0.5, 0.9375}, all_axes, {.method = method});
  };
  EXPECT_THAT(by(QuantileMethod::linear), HasValues<double>({1.5, 3, 4, 14}));
  EXPECT_THAT(by(QuantileMethod::lower), HasValues<double>({1, 2, 4, 8}));
  EXPECT_THAT(by(QuantileMethod::higher), HasValues<double>({2, 4, 4, 16}));
  EXPECT_THAT(by(QuantileMethod::nearest), HasValues<double>({1, 4, 4, 16}));
  EXPECT_THAT(by(QuantileMethod::midpoint), HasValues<double>({1.5, 3, 4, 12}));
}

TEST_F(QuantileOnCpu, KeepsInfinitiesAndSurvivesWideGaps) {
  EXPECT_THAT(quantile(array<float>({1, infinity}), {0, 0.5, 1}),
              HasValues<float>({1, infinity, infinity}));
  EXPECT_THAT(quantile(array<float>({-3e38, 3e38}), 0.5), HasValues<float>({0}));
}

TEST_F(QuantileOnCpu, GivesNanForNoElements) {
  EXPECT_THAT(median(zeros<float>({2, 0}), 1), IsArray<float>({2}, {not_a_number, not_a_number}));
  EXPECT_THAT(quantile(zeros<float>({0, 2}), {0.5}, 1), IsArray<float>({1, 0}, {}));
}

// Long enough for selection, and one more than a multiple of 64, so that these ranks are whole.
constexpr std::int64_t long_length = (1 << 17) + 1;

template <class T>
void expect_ranks(std::vector<T> values, const std::vector<double>& fractions) {
  const auto found = quantile(from_host(values, {long_length}), fractions);
  std::ranges::sort(values);
  std::vector<double> expected;
  expected.reserve(fractions.size());
  for (const double fraction : fractions)
    expected.push_back(values[static_cast<std::size_t>(fraction * (long_length - 1))]);
  EXPECT_EQ(astype<double>(found).to_vector(), expected);
}

TEST_F(QuantileOnCpu, SelectsFromLongRows) {
  for (const int high : {1 << 24, 2, 0}) {
    const auto values = integers<double>(long_length, -high, high);
    expect_ranks(values, {0.5});
    expect_ranks(values, {0.75, 0, 0.5, 33.0 / 64, 1, 0.5});
  }
  expect_ranks(integers<std::uint8_t>(long_length, 0, 255), {0.25});
}

TEST_F(QuantileOnCpu, SelectionSortsLittleOfARow) {
  const auto x = from_host(integers<double>(long_length, 0, 1 << 24), {long_length});
  const AllocatedBytesCounter allocated;
  median(x).item();
  EXPECT_LT(allocated.count(), x.nbytes() * 3 / 4);
}

TEST_F(QuantileOnCpu, SelectionSurvivesAMisleadingSample) {
  // The first 3,000 multiples of the golden step cover the sample.
  auto values = integers<double>(long_length, 0, 1 << 24);
  for (const std::int64_t step : {81'007, 81'008}) {
    for (std::int64_t k = 0; k < 3000; ++k) values[k * step % long_length] = -1;
  }
  const AllocatedBytesCounter allocated;
  expect_ranks(values, {0.5});
  EXPECT_GT(allocated.count(), long_length * 16) << "the whole row should have been sorted";
}

TEST_F(QuantileOnCpu, SelectionFindsNanInEachColumn) {
  auto x = reshape(arange<double>(3 * (long_length + 1)), {-1, 3});
  x(12'345, 1) = not_a_number;
  x(slice(1000, {}), 2) = not_a_number;
  EXPECT_THAT(median(x, 0), HasValues<double>({1.5 * long_length, not_a_number, not_a_number}));
}

TEST_F(QuantileOnCpu, RefusesBadArguments) {
  KILN_EXPECT_ERROR(quantile(ones<float>({2}), 50), ValueError, "50 is not from 0 to 1");
  KILN_EXPECT_ERROR(quantile(ones<float>({2}), not_a_number), ValueError, "nan");
  KILN_EXPECT_ERROR(median(ones<float>({2}), 1), IndexError, "median");
}

}  // namespace
}  // namespace kiln::test
