// Reductions that skip NaN, exponentials, closeness and the facts about types.
#include "kiln/statistics.hpp"

#include <cfloat>
#include <cmath>

#include "kiln/kiln.hpp"
#include "kiln/type_info.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

constexpr float nan = NAN;
constexpr float inf = INFINITY;

KILN_DEVICE_SUITE(Statistics);
using StatisticsForms = CpuTest;

TEST_P(Statistics, NanIsLeftOut) {
  const auto x = array<float>({{nan, 4.F, 1.F, 1.F}, {nan, nan, nan, nan}, {nan, inf, nan, inf}});
  const auto total = nansum(x, 1), product = nanprod(x, 1), least = nanmin(x, 1),
             most = nanmax(x, 1);
  const auto centre = nanmean(x, 1), spread = nanvar(x, 1),
             deviation = nanstd(x, 1, {.correction = 1});
  const auto lowest = nanargmin(x, 1), highest = nanargmax(x, 1);
  eval(total, product, least, most, centre, spread, deviation, lowest, highest);
  EXPECT_THAT(total, HasValues<float>({6, 0, inf}));
  EXPECT_THAT(product, HasValues<float>({4, 1, inf}));
  EXPECT_THAT(least, HasValues<float>({1, nan, inf}));
  EXPECT_THAT(most, HasValues<float>({4, nan, inf}));
  EXPECT_THAT(centre, HasValues<float>({2, nan, inf}));
  EXPECT_THAT(spread, HasValues<float>({2, nan, nan}));
  EXPECT_THAT(deviation, IsCloseTo<float>({std::sqrt(3.F), nan, nan}));
  EXPECT_THAT(lowest, HasValues<std::int64_t>({2, -1, 1}));
  EXPECT_THAT(highest, HasValues<std::int64_t>({1, -1, 1}));
}

TEST_P(Statistics, ExponentialsDoNotOverflow) {
  const auto x = array<float>({{1000.F, 1000.F}, {-inf, 5.F}, {-inf, -inf}, {inf, 1.F}});
  const LaunchCounter launches;
  EXPECT_THAT(softmax(x, 1), IsCloseTo<float>({.5, .5, 0, 1, nan, nan, nan, nan}));
  EXPECT_THAT(logsumexp(x, 1), IsCloseTo<float>({1000 + std::log(2.F), 5, -inf, inf}));
  EXPECT_EQ(launches.count(), 2);
}

TEST_P(Statistics, Closeness) {
  const auto x = array<float>({1.F, 1.F, inf, inf, nan, 1e30F}),
             y = array<float>({1.000001F, 1.1F, inf, -inf, nan, inf});
  EXPECT_THAT(isclose(x, y), HasValues<bool>({true, false, true, false, false, false}));
}

TEST_F(StatisticsForms, OtherTypesAndEmptyArrays) {
  const auto whole = array<std::int8_t>({100, 100, 1});
  EXPECT_THAT(nansum(whole), HasValues<std::int64_t>({201}));
  EXPECT_THAT(nanmean(whole), HasValues<double>({67}));
  EXPECT_THAT(nanargmin(whole), HasValues<std::int64_t>({2}));
  EXPECT_THAT(nanmean(ones<float16>({70000})), IsCloseTo({1}, {}));
  EXPECT_THAT(log_softmax(array<int>({0, -2000})), HasValues<double>({0, -2000}));
  EXPECT_THAT(logsumexp(zeros<float>({2, 0}), 1), HasValues<float>({-inf, -inf}));
  EXPECT_EQ(softmax(zeros<float>({2, 0}), 1).shape(), (Shape{2, 0}));
  KILN_EXPECT_ERROR(nanmax(zeros<float>({0})), ValueError, "nanmax: an array of shape (0,)");
  KILN_EXPECT_ERROR(softmax(whole, 1), IndexError, "softmax: axis 1");
  EXPECT_TRUE(allclose(whole, 50, {.rtol = 0, .atol = 50}));
  EXPECT_FALSE(allclose(whole, 50, {.rtol = 0.99}));
  EXPECT_TRUE(allclose(full({2}, nan), nan, {.equal_nan = true}));
}

TEST_F(StatisticsForms, SumsAndProductsInAGivenType) {
  const auto x = array<float>({16777216.F, 1.F, 1.F, 1.5F});
  EXPECT_THAT(sum<double>(x), HasValues<double>({16777219.5}));
  EXPECT_THAT(sum(x, 0, DType::int32, keepdims), IsArray<int>({1}, {16777219}));
  EXPECT_THAT(prod<std::uint8_t>(array<int>({16, 17})), HasValues<std::uint8_t>({16}));
}

TEST(TypeInfo, MatchesTheCompilersLimits) {
  EXPECT_THAT(finfo(DType::complex64),
              testing::FieldsAre(32, FLT_EPSILON, FLT_MAX, -FLT_MAX, FLT_MIN, DType::float32));
  EXPECT_THAT(finfo(DType::float64),
              testing::FieldsAre(64, DBL_EPSILON, DBL_MAX, -DBL_MAX, DBL_MIN, DType::float64));
  EXPECT_THAT(finfo(DType::float16),
              testing::FieldsAre(16, 0x1p-10, 65504, -65504, 0x1p-14, DType::float16));
  EXPECT_EQ(finfo(DType::bfloat16).eps, 0x1p-7);
  EXPECT_THAT(iinfo(DType::int64), testing::FieldsAre(64, INT64_MAX, INT64_MIN, DType::int64));
  EXPECT_THAT(iinfo(DType::uint8), testing::FieldsAre(8, 255, 0, DType::uint8));
  KILN_EXPECT_ERROR(iinfo(DType::bool_), TypeError, "bool is not an integer type");
  EXPECT_TRUE(can_cast(DType::uint8, DType::int16));
  EXPECT_FALSE(can_cast(DType::uint8, DType::int8));
  EXPECT_TRUE(isdtype(DType::complex64, TypeKind::numeric));
  EXPECT_FALSE(isdtype(DType::bool_, TypeKind::integral));
}

}  // namespace
}  // namespace kiln::test
