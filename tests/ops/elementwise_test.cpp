// Operators, broadcasting, conversion, and the corners of the elementwise functions.
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/reference.hpp"

namespace kiln::test {
namespace {

using complex64 = std::complex<float>;
constexpr float infinity = std::numeric_limits<float>::infinity();

KILN_DEVICE_SUITE(Elementwise);
class ElementwiseCorners : public CpuTest {};

TEST_F(ElementwiseCorners, OperatorsSpellTheFunctions) {
  const auto a = array<int>({-7, 6, 2});
  EXPECT_THAT(+a, HasValues<int>({-7, 6, 2}));
  EXPECT_THAT(-a, HasValues<int>({7, -6, -2}));
  EXPECT_THAT(~a, HasValues<int>({6, -7, -3}));
  EXPECT_THAT(!(a - 6), HasValues<bool>({false, true, false}));
  EXPECT_THAT(1 - a * 2 + 3, HasValues<int>({18, -8, 0}));
  EXPECT_THAT(a / 2, HasValues<double>({-3.5, 3, 1}));
  EXPECT_THAT(a % 4, HasValues<int>({1, 2, 2}));
  EXPECT_THAT(a & 3, HasValues<int>({1, 2, 2}));
  EXPECT_THAT(a | 3, HasValues<int>({-5, 7, 3}));
  EXPECT_THAT(a ^ 3, HasValues<int>({-6, 5, 1}));
  EXPECT_THAT(a << 2, HasValues<int>({-28, 24, 8}));
  EXPECT_THAT(a >> 1, HasValues<int>({-4, 3, 1}));
  EXPECT_THAT(a == 2, HasValues<bool>({false, false, true}));
  EXPECT_THAT(2 != a, HasValues<bool>({true, true, false}));
  EXPECT_THAT(a < 2, HasValues<bool>({true, false, false}));
  EXPECT_THAT(a <= 2, HasValues<bool>({true, false, true}));
  EXPECT_THAT(a > 2, HasValues<bool>({false, true, false}));
  EXPECT_THAT(a >= 2, HasValues<bool>({false, true, true}));
}

TEST_P(Elementwise, OperandsBroadcast) {
  const auto column = array<int>({{10}, {20}});
  const auto row = array<int>({1, 2, 3});
  EXPECT_THAT(column + row * array(2), IsArray<int>({2, 3}, {12, 14, 16, 22, 24, 26}));
  EXPECT_THAT(where(column > 10, row, 0), IsArray<int>({2, 3}, {0, 0, 0, 1, 2, 3}));
  EXPECT_EQ((zeros<int>({0, 1}) + row).shape(), (Shape{0, 3}));
}

TEST_P(Elementwise, ShapesThatDoNotBroadcastAreRefused) {
  const auto a = ones<float>({3, 4});
  const auto b = ones<float>({5});
  KILN_EXPECT_ERROR(a + b, ShapeError,
                    "add: shapes (3, 4) and (5,) do not broadcast: axis -1 has 4 and 5");
  KILN_EXPECT_ERROR(where(a, a, b), ShapeError, "where: shapes (3, 4) and (5,)");
  KILN_EXPECT_ERROR(logaddexp(a, b), ShapeError, "logaddexp: shapes (3, 4) and (5,)");
  KILN_EXPECT_ERROR(clip(a, 0, b), ShapeError, "clip: shapes (3, 4) and (5,)");
  KILN_EXPECT_ERROR(ones<float>({1LL << 40, 1}) * ones<float>({1LL << 40}), ShapeError,
                    "multiply: shape");
  EXPECT_THAT(b + b, HasValues<float>({2, 2, 2, 2, 2}));
}

TEST_P(Elementwise, SignedAndUnsignedIntegersCompareExactly) {
  constexpr std::int64_t large = std::numeric_limits<std::int64_t>::max();
  const auto s = array<std::int64_t>({-1, large, large, large});
  const auto u = array<std::uint64_t>({~0ULL, large, large - 1, large + 1ULL});
  const std::array results = {s == u, s != u, s<u, s <= u, s> u, u >= s, u < s};
  eval(results);
  EXPECT_THAT(results[0], HasValues<bool>({false, true, false, false}));
  EXPECT_THAT(results[1], HasValues<bool>({true, false, true, true}));
  EXPECT_THAT(results[2], HasValues<bool>({true, false, false, true}));
  EXPECT_THAT(results[3], HasValues<bool>({true, true, false, true}));
  EXPECT_THAT(results[4], HasValues<bool>({false, false, true, false}));
  EXPECT_THAT(results[5], HasValues<bool>({true, true, false, true}));
  EXPECT_THAT(results[6], HasValues<bool>({false, false, true, false}));
}

TEST_F(ElementwiseCorners, ScalarsOutOfRangeCompareCorrectly) {
  const auto bytes = array<std::uint8_t>({0, 255});
  const auto yes = HasValues<bool>({true, true});
  const auto no = HasValues<bool>({false, false});
  EXPECT_THAT(bytes < 256, yes);
  EXPECT_THAT(bytes > -1, yes);
  EXPECT_THAT(-1 <= bytes, yes);
  EXPECT_THAT(bytes != -1, yes);
  EXPECT_THAT(bytes == 256, no);
  EXPECT_THAT(bytes >= 256, no);
  EXPECT_THAT(256 < bytes, no);
  EXPECT_THAT(array<std::int64_t>({-1, 1}) < ~0ULL, yes);
  EXPECT_THAT(bytes < 0.5, HasValues<bool>({true, false}));
}

TEST_P(Elementwise, ArrayEqualComparesShapesAndValues) {
  const auto a = array<float>({{1, 2}, {1, 2}});
  EXPECT_TRUE(array_equal(a, array<float>({{1, 2}, {1, 2}})));
  EXPECT_FALSE(array_equal(a, array<float>({{1, 2}, {1, 3}})));
  EXPECT_FALSE(array_equal(a, a(0)));
  EXPECT_FALSE(array_equal(a, zeros<float>({3})));
  EXPECT_TRUE(array_equal(zeros<float>({0}), ones<int>({0})));
  const auto unordered = array<float>({{1, 2}, {1, NAN}});
  EXPECT_FALSE(array_equal(unordered, unordered));
}

TEST_F(ElementwiseCorners, PowTakesShortcutsForScalarExponents) {
  const auto x = array<float>({0.1F, 7, 1e-3F});
  EXPECT_THAT(pow(x, 2), HasValues<float>({0.1F * 0.1F, 49, 1e-3F * 1e-3F}));
  EXPECT_THAT(pow(x, 0.5), HasValues<float>({std::sqrt(0.1F), std::sqrt(7.F), std::sqrt(1e-3F)}));
  EXPECT_THAT(pow(x, -1), HasValues<float>({1 / 0.1F, 1 / 7.F, 1 / 1e-3F}));
  EXPECT_THAT(pow(x, 3), IsCloseTo({1e-3, 343, 1e-9}, {.relative = 1e-6}));
  const auto n = array<int>({4, 9});
  EXPECT_THAT(pow(n, 2), HasValues<int>({16, 81}));
  EXPECT_THAT(pow(n, 0.5), HasValues<double>({2, 3}));
  EXPECT_THAT(pow(2, n), HasValues<int>({16, 512}));
  KILN_EXPECT_ERROR(pow(n, -1), ValueError, "pow: int32 cannot be raised to the negative power -1");
}

TEST_F(ElementwiseCorners, ClipTakesEitherBound) {
  const auto x = array<float>({-2, 0.5, 3, NAN});
  EXPECT_THAT(clip(x, 0, 1), HasValues<float>({0, 0.5, 1, NAN}));
  EXPECT_THAT(clip(x, 0), HasValues<float>({0, 0.5, 3, NAN}));
  EXPECT_THAT(clip(x, {}, 1), HasValues<float>({-2, 0.5, 1, NAN}));
  EXPECT_THAT(clip(x, NAN), HasValues<float>({NAN, NAN, NAN, NAN}));
  EXPECT_THAT(clip(x(1), array<double>({0, 0.75})), HasValues<float>({0.5, 0.75}));
  const auto bytes = array<std::uint8_t>({0, 255});
  EXPECT_THAT(clip(bytes, -5, 100), HasValues<std::uint8_t>({0, 100}));
  EXPECT_THAT(clip(bytes, -5, 300), HasValues<std::uint8_t>({0, 255}));
  EXPECT_THAT(clip(bytes, 0.5, 1.5), HasValues<double>({0.5, 1.5}));
  KILN_EXPECT_ERROR(clip(bytes, 300), ValueError, "clip: 300 is outside the range of uint8");
}

TEST_F(ElementwiseCorners, SignsOfZerosAndNaNs) {
  const auto x = array<float>({-0.F, 0.F, -NAN, NAN});
  EXPECT_THAT(signbit(x), HasValues<bool>({true, false, true, false}));
  EXPECT_THAT(signbit(astype<float16>(x)), HasValues<bool>({true, false, true, false}));
  EXPECT_THAT(sign(x), HasValues<float>({0, 0, NAN, NAN}));
  EXPECT_THAT(-x, HasValues<float>({0.F, -0.F, NAN, NAN}));
  EXPECT_THAT(sign(array(complex64())), HasValues<complex64>({{0, 0}}));
  EXPECT_THAT(conj(array(complex64(1, 0))), HasValues<complex64>({{1, -0.F}}));
}

TEST_F(ElementwiseCorners, EitherPartClassifiesAComplexNumber) {
  const auto z =
      from_host(std::vector<complex64>{{1, 2}, {1, NAN}, {-infinity, 1}, {NAN, infinity}});
  EXPECT_THAT(isnan(z), HasValues<bool>({false, true, false, true}));
  EXPECT_THAT(isinf(z), HasValues<bool>({false, false, true, true}));
  EXPECT_THAT(isfinite(z), HasValues<bool>({true, false, false, false}));
}

TEST_F(ElementwiseCorners, LogaddexpNeverOverflows) {
  const auto x = array<float>({1000, -1000, infinity, -infinity, infinity, NAN});
  const auto y = array<float>({1000, 0, infinity, -infinity, -infinity, infinity});
  EXPECT_THAT(logaddexp(x, y),
              IsCloseTo({1000 + std::numbers::ln2, 0, infinity, -infinity, infinity, NAN}));
}

// No answer here lies within float32's error of a tie.
TEST_F(ElementwiseCorners, HalvesRoundOncePerFunction) {
  std::vector<float16> inputs;
  std::vector<float16> expected;
  for (int step = -20; step < 20; ++step) {
    inputs.emplace_back(step / 7.0);
    expected.emplace_back(std::log(std::exp(static_cast<double>(inputs.back())) + std::exp(-0.75)));
  }
  EXPECT_THAT(logaddexp(from_host(inputs), -0.75), HasValues(expected));
  EXPECT_THAT(array<float16>({2048}) + 1 + 1, HasValues<float16>({2048}));
}

TEST_F(ElementwiseCorners, NextafterStepsInTheOperandsType) {
  EXPECT_THAT(nextafter(array<float16>({1, 3}), 2), HasValues<float16>({1 + 0x1p-10, 3 - 0x1p-9}));
  EXPECT_THAT(nextafter(array<bfloat16>({1, 3}), 2), HasValues<bfloat16>({1 + 0x1p-7, 3 - 0x1p-6}));
  EXPECT_THAT(nextafter(array<float>({1, 3}), 2), HasValues<float>({1 + 0x1p-23, 3 - 0x1p-22}));
  EXPECT_THAT(nextafter(array<int>({1, 3}), 2), HasValues<double>({1 + 0x1p-52, 3 - 0x1p-51}));
}

TEST_P(Elementwise, OnlyFmaRoundsOnce) {
  const auto x = array<float>({1 + 0x1p-12});
  const auto fused = fma(x, x, -1);
  const auto apart = x * x - 1;
  eval(fused, apart);
  EXPECT_THAT(fused, HasValues<float>({0x1p-11 + 0x1p-24}));
  EXPECT_THAT(apart, HasValues<float>({0x1p-11}));
}

TEST_F(ElementwiseCorners, AstypeConvertsBetweenAllTypes) {
  for (const DType from : every_dtype) {
    std::vector<Number> numbers = {0, 1, 2.5, 100, {0, 3}};
    for (Number& number : numbers) number = stored_as(from, number);
    const AnyArray source = upload(from, {5}, numbers);
    std::vector<AnyArray> results;
    for (const DType to : every_dtype) {
      if (!is_complex(from) || is_complex(to) || is_bool(to)) results.push_back(astype(source, to));
    }
    eval(results);
    for (const AnyArray& result : results) {
      EXPECT_THAT(result, HasNumbers(result.dtype(), {5}, numbers, true))
          << from << " to " << result.dtype();
    }
  }
}

TEST_P(Elementwise, AstypeSaturatesFloatsAndWrapsIntegers) {
  EXPECT_THAT(astype<std::int8_t>(array<float>({-1.9, 300, -infinity, NAN})),
              HasValues<std::int8_t>({-1, 127, -128, 0}));
  EXPECT_THAT(astype<std::uint8_t>(array<int>({-1, 300})), HasValues<std::uint8_t>({255, 44}));
}

TEST_F(ElementwiseCorners, NoFunctionReturnsItsOperand) {
  const auto x = array<int>({1, 2});
  for (Array<int> result : {+x, floor(x), real(x), conj(x), clip(x), astype<int>(x), max(x, {})}) {
    result.fill(0);
    EXPECT_THAT(x, HasValues<int>({1, 2}));
  }
}

}  // namespace
}  // namespace kiln::test
