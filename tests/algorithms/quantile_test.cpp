// Medians and quantiles, against NumPy's values.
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

TEST_F(QuantileOnCpu, RefusesBadArguments) {
  KILN_EXPECT_ERROR(quantile(ones<float>({2}), 50), ValueError, "50 is not from 0 to 1");
  KILN_EXPECT_ERROR(quantile(ones<float>({2}), not_a_number), ValueError, "nan");
  KILN_EXPECT_ERROR(median(ones<float>({2}), 1), IndexError, "median");
}

}  // namespace
}  // namespace kiln::test
