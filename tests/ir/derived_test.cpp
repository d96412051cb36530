// Division, shifts, powers, conversions and boolean arithmetic have NumPy's meaning at every edge.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

__extension__ using Wide = __int128;

/// An integer type, with arithmetic that cannot overflow.
struct Integers {
  explicit Integers(DType type)
      : width(8 * itemsize(type)),
        lowest(is_signed_integer(type) ? -(Wide{1} << (width - 1)) : 0),
        highest(lowest + (Wide{1} << width) - 1) {}

  Wide wrap(Wide x) const { return ((x - lowest) & (highest - lowest)) + lowest; }

  Wide power(Wide base, Wide exponent) const {
    if (exponent < 0) return base == 1 || base == -1 ? power(base, -exponent) : 0;
    std::uint64_t product = 1;
    for (int bit = 63; bit >= 0; --bit) {
      product *= product;
      if (((exponent >> bit) & 1) != 0) product *= static_cast<std::uint64_t>(base);
    }
    return wrap(product);
  }

  Reals edges() const {
    Reals values;
    for (const Wide x : {Wide{0}, Wide{1}, Wide{2}, Wide{3}, Wide{9}, Wide{width - 1}, Wide{width},
                         Wide{width + 8}, highest / 3, highest - 1, highest}) {
      values.insert(values.end(), {static_cast<Real>(x), static_cast<Real>(wrap(-x))});
    }
    values.push_back(static_cast<Real>(lowest));
    return values;
  }

  int width;
  Wide lowest;
  Wide highest;
};

Wide floor_quotient(Wide a, Wide b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

KILN_DEVICE_SUITE(Derived);

TEST_P(Derived, IntegerOperationsAreExactOnEveryPairOfEdges) {
  for (const DType type : every_dtype) {
    if (!is_integer(type)) continue;
    const Integers integers(type);
    Reals x;
    Reals y;
    append_pairs(integers.edges(), x, y);
    std::vector<Reals> expected(5);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto a = static_cast<Wide>(x[i]);
      const auto b = static_cast<Wide>(y[i]);
      const int count = b < 0 || b > integers.width ? integers.width : static_cast<int>(b);
      auto list = expected.begin();
      for (const Wide result :
           {floor_quotient(a, b), b == 0 ? 0 : a - b * floor_quotient(a, b),
            count == integers.width ? 0 : a << count, a >> count, integers.power(a, b)}) {
        (list++)->push_back(static_cast<Real>(integers.wrap(result)));
      }
    }

    const AnyArray a = upload(x, type);
    const AnyArray b = upload(y, type);
    const std::vector<AnyArray> results = {floor_divide(a, b), remainder(a, b), a << b, a >> b,
                                           pow(a, b)};
    eval(results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_EQ(first_difference(results[i], expected[i], {x, y}), "") << "operation " << i;
    }
  }
}

using DerivedOnCpu = CpuTest;

// Quotients come from reciprocals here, which would err first just beside a multiple.
TEST_F(DerivedOnCpu, IntegerDivisionIsExactAroundMultiplesOfEverySize) {
  std::mt19937_64 random(1);
  for (const DType type : every_dtype) {
    if (!is_integer(type)) continue;
    const Integers integers(type);
    const auto draw = [&] {
      const Wide size = random() >> (63 - random() % integers.width);
      return integers.wrap(integers.lowest < 0 && random() % 2 == 0 ? -size : size);
    };
    Reals x;
    Reals y;
    Reals quotients;
    Reals rests;
    for (int i = 0; i < 30'000; ++i) {
      const Wide b = draw();
      const Wide a = integers.wrap(floor_quotient(draw(), b) * b + i % 3 - 1);
      x.push_back(static_cast<Real>(a));
      y.push_back(static_cast<Real>(b));
      quotients.push_back(static_cast<Real>(integers.wrap(floor_quotient(a, b))));
      rests.push_back(static_cast<Real>(b == 0 ? 0 : a - b * floor_quotient(a, b)));
    }
    const AnyArray a = upload(x, type);
    const AnyArray b = upload(y, type);
    const std::vector<AnyArray> results = {floor_divide(a, b), remainder(a, b)};
    eval(results);
    EXPECT_EQ(first_difference(results[0], quotients, {x, y}), "");
    EXPECT_EQ(first_difference(results[1], rests, {x, y}), "");
  }
}

TEST_P(Derived, IntegerPowerDoesNotGoThroughFloats) {
  EXPECT_THAT(pow(array<std::int64_t>({3, -7}), array<std::int64_t>({39, 2})),
              HasValues<std::int64_t>({4052555153018976267, 49}));
}

TEST_P(Derived, ScalarDivisorsAndCountsFollowTheSameRules) {
  const auto x = array<std::int32_t>({5, INT32_MIN, -9});
  const std::vector<AnyArray> results = {
      floor_divide(x, 0), floor_divide(x, -1), floor_divide(x, 4), x % 0, x % 4, x << 32, x >> 40};
  eval(results);
  const std::vector<Reals> expected = {{0, 0, 0},  {-5, INT32_MIN, 9}, {1, INT32_MIN / 4, -3},
                                       {0, 0, 0},  {1, 0, 3},          {0, 0, 0},
                                       {0, -1, -1}};
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_EQ(download(results[i]), expected[i]);
}

TEST_P(Derived, FloatDivisionRoundsDown) {
  const Reals x = {7, -7, 7, -7, 6, -6, 0, -0.0L, 1, -1, 0, inf, -inf, inf, 1, -1, 1, nan, 1};
  const Reals y = {2, 2, -2, -2, -3, 3, -3, 3, 0, 0, 0, 2, 2, inf, inf, inf, -inf, 1, nan};
  const Reals quotients = {3,   -4,  -4,   3,   -2, -2,    -0.0L, -0.0L, inf, -inf,
                           nan, inf, -inf, nan, 0,  -0.0L, -0.0L, nan,   nan};
  const Reals rests = {1,   1,   -1,  -1,  -0.0L, 0,   -0.0L, 0,   nan, nan,
                       nan, nan, nan, nan, 1,     inf, -inf,  nan, nan};
  for (const DType type : {DType::float16, DType::float32, DType::float64}) {
    const AnyArray quotient = floor_divide(upload(x, type), upload(y, type));
    const AnyArray rest = remainder(upload(x, type), upload(y, type));
    eval(quotient, rest);
    EXPECT_EQ(first_difference(quotient, quotients, {x, y}), "");
    EXPECT_EQ(first_difference(rest, rests, {x, y}), "");
  }
}

TEST_P(Derived, FloorDivideIsNotTheFloorOfARoundedQuotient) {
  // The double nearest to 0.1 is above it.
  EXPECT_THAT(floor_divide(array<double>({1, -1, 0.5}), 0.1), HasValues<double>({9, -10, 4}));
}

TEST_P(Derived, FloatRemainderIsExactHoweverLargeTheQuotient) {
  for (const DType type : {DType::float32, DType::float64}) {
    Reals x = random_values(type, 5000, 1);
    Reals y = random_values(type, 5000, 2);
    append_pairs(special_values(type), x, y);
    Reals expected;
    for (std::size_t i = 0; i < x.size(); ++i) {
      y[i] = std::copysign(y[i], x[i]);
      expected.push_back(std::fmod(x[i], y[i]));
    }
    EXPECT_EQ(first_difference(remainder(upload(x, type), upload(y, type)), expected, {x, y}), "");
  }
}

TEST_P(Derived, FloatsSaturateAsIntegersAndNanGivesZero) {
  for (const DType from : {DType::float16, DType::bfloat16, DType::float32, DType::float64}) {
    Reals x = special_values(from);
    for (const int exponent : {0, 7, 8, 15, 16, 31, 32, 63, 64}) {
      const Real limit = std::ldexp(1.0L, exponent);
      for (const Real value : {limit - spacing(limit / 2, from), limit - 0.5L, limit, limit + 1}) {
        x.insert(x.end(), {nearest(value, from), nearest(-value, from)});
      }
    }
    const AnyArray source = upload(x, from);
    std::vector<AnyArray> results;
    for (const DType to : every_dtype) {
      if (is_integer(to)) results.push_back(astype(source, to));
    }
    eval(results);
    for (const AnyArray& result : results) {
      const Integers integers(result.dtype());
      Reals expected;
      for (const Real value : x) {
        const Real clamped = std::clamp<Real>(value, integers.lowest, integers.highest);
        expected.push_back(std::isnan(value) ? 0 : static_cast<Real>(static_cast<Wide>(clamped)));
      }
      EXPECT_EQ(first_difference(result, expected, {x}), "") << from;
    }
  }
}

TEST_P(Derived, WhateverIsNotZeroIsTrue) {
  const std::vector<AnyArray> results = {
      astype<bool>(upload({0, -0.0L, 0.25, nan, -inf}, DType::float16)),
      astype<bool>(upload({0, -0.0L, 0x1p-1074, nan, -inf}, DType::float64)),
      astype<bool>(upload({0, 0, 256, 0x1p32, -2}, DType::int64))};
  eval(results);
  EXPECT_THAT(results, ::testing::Each(HasValues<bool>({false, false, true, true, true})));
}

TEST_P(Derived, BooleanArithmeticIsLogic) {
  const auto a = array<bool>({false, false, true, true});
  const auto b = array<bool>({false, true, false, true});
  const std::vector<AnyArray> results = {a + b, maximum(a, b), a * b, minimum(a, b),
                                         a < b, a <= b,        abs(a)};
  eval(results);
  const std::vector<Reals> expected = {{0, 1, 1, 1}, {0, 1, 1, 1}, {0, 0, 0, 1}, {0, 0, 0, 1},
                                       {0, 1, 0, 0}, {1, 1, 0, 1}, {0, 0, 1, 1}};
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_EQ(download(results[i]), expected[i]);
}

}  // namespace
}  // namespace kiln::test
