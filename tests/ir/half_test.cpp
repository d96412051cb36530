// The 16-bit floats convert exactly, and round once after each operation.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "ir/accuracy.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

constexpr std::array halves = {DType::float16, DType::bfloat16};

using Patterns = std::vector<std::uint16_t>;

Patterns every_pattern() {
  Patterns patterns(65536);
  std::iota(patterns.begin(), patterns.end(), 0);
  return patterns;
}

AnyArray from_patterns(const Patterns& patterns, DType type) {
  return from_bytes(std::as_bytes(std::span(patterns)), {patterns.size()}, type);
}

Patterns patterns_of(const AnyArray& array) {
  Patterns patterns(array.size());
  array.to_bytes(std::as_writable_bytes(std::span(patterns)));
  return patterns;
}

/// The finite numbers from 0 up, which is the order of their patterns.
Reals magnitudes(DType type) {
  Reals values;
  Real x = 0;
  while (std::isfinite(x)) values.push_back(std::exchange(x, nearest(x + spacing(x, type), type)));
  return values;
}

Reals every_value(DType type) {
  Reals values = magnitudes(type);
  values.push_back(inf);
  values.resize(32768, nan);
  for (std::size_t i = 0; i < 32768; ++i) values.push_back(-values[i]);
  return values;
}

Reals rounded(Reals values, DType type) {
  for (Real& value : values) value = nearest(value, type);
  return values;
}

/// Both ways in which a conversion is built: to be stored, and to be computed on.
void expect_rounds_once(const Reals& x, DType from, DType half) {
  const AnyArray source = upload(x, from);
  const AnyArray stored = astype(source, half);
  const AnyArray reused = astype<float>(astype(source, half));
  eval(stored, reused);
  EXPECT_EQ(first_difference(stored, rounded(x, half), {x}), "") << from;
  EXPECT_EQ(first_difference(reused, rounded(x, half), {x}), "") << from << " to " << half;
}

KILN_DEVICE_SUITE(Half);

TEST_P(Half, EveryValueConverts) {
  for (const DType type : halves) {
    const AnyArray x = from_patterns(every_pattern(), type);
    const std::vector<AnyArray> results = {
        astype<float>(x), astype<double>(x),
        astype(x, type == DType::float16 ? DType::bfloat16 : DType::float16)};
    eval(results);
    const Reals values = every_value(type);
    for (const AnyArray& result : results) {
      EXPECT_EQ(first_difference(result, rounded(values, result.dtype()), {values}), "") << type;
    }
  }
}

TEST_P(Half, FloatsRoundOnceAtAndBesideEveryTie) {
  for (const DType half : halves) {
    for (const DType from : {DType::float32, DType::float64}) {
      Reals x = special_values(from);
      for (const Real value : magnitudes(half)) {
        const Real tie = value + spacing(value, half) / 2;
        const Real step = spacing(tie, from);
        x.insert(x.end(), {value, tie - step, -tie, tie + step});
      }
      expect_rounds_once(x, from, half);
    }
  }
}

TEST_P(Half, IntegersRoundOnce) {
  for (const DType from : {DType::int32, DType::int64, DType::uint64}) {
    const bool is_signed = is_signed_integer(from);
    const int digits = 8 * itemsize(from) - (is_signed ? 1 : 0);
    Reals x = {0, std::ldexp(1.0L, digits) - 1};
    for (int shift = 0; shift + 9 <= digits; ++shift) {
      for (const Real significand : {256, 257, 259, 509, 511}) {
        const Real tie = std::ldexp(significand, shift);
        x.insert(x.end(), {tie - 1, tie, tie + 1});
        if (is_signed) x.insert(x.end(), {1 - tie, -tie, -1 - tie});
      }
    }
    for (const DType half : halves) expect_rounds_once(x, from, half);
  }
}

TEST_P(Half, MovingKeepsEveryBit) {
  const Patterns patterns = every_pattern();
  Patterns negated = patterns;
  for (std::uint16_t& pattern : negated) pattern ^= 0x8000U;
  for (const DType type : halves) {
    const AnyArray x = from_patterns(patterns, type);
    const AnyArray copied = x.copy();
    const AnyArray chosen = where(from_host(std::vector<bool>(65536, true)), x, 1);
    const AnyArray opposite = -x;
    eval(copied, chosen, opposite);
    EXPECT_EQ(patterns_of(copied), patterns);
    EXPECT_EQ(patterns_of(chosen), patterns);
    EXPECT_EQ(patterns_of(opposite), negated);
  }
}

TEST_P(Half, EachOperationRounds) {
  for (const DType type : halves) {
    Reals x = every_value(type);
    Reals y = x;
    std::ranges::shuffle(y, std::mt19937(1));
    append_pairs(special_values(type), x, y);
    const auto round = [&](Real value) { return nearest(value, type); };
    std::vector<Reals> expected(4);
    for (std::size_t i = 0; i < x.size(); ++i) {
      expected[0].push_back(round(round(x[i] * y[i]) + x[i]));
      expected[1].push_back(round(round(std::sqrt(std::abs(round(x[i] - y[i])))) / 3));
      expected[2].push_back(std::floor(x[i] < y[i] ? round(x[i] * round(0.1L)) : -y[i]));
      expected[3].push_back(round(x[i] + y[i]) == x[i] ? 1 : 0);
    }
    const AnyArray a = upload(x, type);
    const AnyArray b = upload(y, type);
    const std::vector<AnyArray> results = {a * b + a, sqrt(abs(a - b)) / 3,
                                           floor(where(a < b, a * 0.1, -b)), a + b == a};
    eval(results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      EXPECT_EQ(first_difference(results[i], expected[i], {x, y}), "") << "expression " << i;
    }
  }
}

TEST_P(Half, MathFunctionsAreAlmostCorrectlyRounded) {
  for (const DType type : halves) {
    const Reals x = every_value(type);
    const AnyArray source = upload(x, type);
    const std::vector<AnyArray> results = {exp(source), log(source), tanh(source), sin(source)};
    eval(results);
    const std::vector<Real (*)(Real)> functions = {expl, logl, tanhl, sinl};
    for (std::size_t which = 0; which < results.size(); ++which) {
      const Reals actual = download(results[which]);
      Worst worst;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Real exact = functions[which](x[i]);
        worst.note(ulp_error(actual[i], exact, type), x[i], 0, actual[i], exact);
      }
      EXPECT_LE(worst.error, 0.51) << type << " function " << which << worst.place;
    }
  }
}

TEST_P(Half, NextafterStepsThroughTheValues) {
  for (const DType type : halves) {
    Reals ladder = magnitudes(type);
    ladder.push_back(inf);
    Reals x = {0, -0.0L, 0, nan, 1, 1};
    Reals y = {-1, 1, -0.0L, 1, nan, 1};
    Reals expected = {-ladder[1], ladder[1], -0.0L, nan, nan, 1};
    for (std::size_t i = 1; i < ladder.size(); ++i) {
      const Real low = ladder[i - 1];
      const Real high = ladder[i];
      x.insert(x.end(), {low, high, -low, -high});
      y.insert(y.end(), {inf, -1, -inf, 0});
      expected.insert(expected.end(), {high, low, -high, -low});
    }
    EXPECT_EQ(first_difference(nextafter(upload(x, type), upload(y, type)), expected, {x, y}), "");
  }
}

}  // namespace
}  // namespace kiln::test
