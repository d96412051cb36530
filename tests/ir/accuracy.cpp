// Describes the floating-point formats by their parameters, independently of the library.
#include "ir/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "kiln/creation.hpp"
#include "support/matchers.hpp"
#include "support/types.hpp"

namespace kiln::test {
namespace {

struct Format {
  int fraction_bits;
  int highest_exponent;

  int lowest_exponent() const { return 1 - highest_exponent; }
  Real overflow() const { return std::ldexp(1.0L, highest_exponent + 1); }
};

Format format_of(DType type) {
  switch (type) {
    case DType::float16: return {10, 15};
    case DType::bfloat16: return {7, 127};
    case DType::float32: return {23, 127};
    default: return {52, 1023};
  }
}

}  // namespace

Real spacing(Real x, DType type) {
  const Format format = format_of(type);
  const int exponent = std::clamp(std::ilogb(x), format.lowest_exponent(), format.highest_exponent);
  return std::ldexp(1.0L, exponent - format.fraction_bits);
}

Real nearest(Real x, DType type) {
  const Real unit = spacing(x, type);
  const Real rounded = std::nearbyint(x / unit) * unit;
  return std::abs(rounded) >= format_of(type).overflow() ? std::copysign(inf, x) : rounded;
}

double ulp_error(Real actual, Real exact, DType type) {
  if (!std::isnan(exact) && std::signbit(actual) != std::signbit(exact)) return HUGE_VAL;
  if (exact == 0 && actual != 0) return HUGE_VAL;
  return ulp_error(actual, exact, type, exact);
}

double ulp_error(Real actual, Real exact, DType type, Real size) {
  if (std::isnan(actual) || std::isnan(exact)) return identical(actual, exact) ? 0 : HUGE_VAL;
  if (std::isinf(exact)) return actual == exact ? 0 : HUGE_VAL;
  // An overflow counts as the number after the largest.
  const Real limit = format_of(type).overflow();
  const Real difference = std::clamp(actual, -limit, limit) - std::clamp(exact, -limit, limit);
  return static_cast<double>(std::abs(difference) / spacing(size, type));
}

bool identical(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

Reals special_values(DType type) {
  const Format format = format_of(type);
  const Real smallest = spacing(0, type);
  const Real smallest_normal = std::ldexp(1.0L, format.lowest_exponent());
  const Real largest = format.overflow() - spacing(inf, type);
  Reals values = {nan};
  for (const Real value : {0.0L, smallest, smallest_normal, 0.5L, 1.0L, 2.0L, 3.0L, largest, inf}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

Reals random_values(DType type, std::size_t count, unsigned seed) {
  const Format format = format_of(type);
  std::mt19937_64 random(seed);
  const auto with_exponent = [&](int lowest, int highest) {
    const auto exponent = lowest + static_cast<int>(random() % (highest - lowest + 1));
    const Real significand = 1 + std::ldexp(static_cast<Real>(random()), -64);
    return std::ldexp(random() % 2 == 0 ? significand : -significand, exponent);
  };
  Reals values(count);
  for (Real& value : values) {
    switch (random() % 8) {
      case 0:
      case 1:
        value =
            with_exponent(format.lowest_exponent() - format.fraction_bits, format.highest_exponent);
        break;
      case 2:
        value = std::copysign(1 + with_exponent(-format.fraction_bits, -2), with_exponent(0, 0));
        break;
      case 3: value = with_exponent(-30, 45); break;
      default: value = with_exponent(-6, 9);
    }
    value = nearest(value, type);
  }
  return values;
}

void append_pairs(const Reals& values, Reals& left, Reals& right) {
  for (const Real value : values) {
    left.insert(left.end(), values.size(), value);
    right.insert(right.end(), values.begin(), values.end());
  }
}

AnyArray upload(const Reals& values, DType type) {
  AnyArray array;
  with_element_type(type, [&]<class T>(T /*tag*/) {
    array = from_host(std::vector<T>(values.begin(), values.end()));
  });
  return array;
}

Reals download(const AnyArray& array) {
  Reals values;
  for (const Number& number : numbers_of(array)) values.push_back(number.real());
  return values;
}

std::string first_difference(const AnyArray& array, const Reals& expected,
                             const std::vector<Reals>& operands) {
  const Reals actual = download(array);
  if (actual.size() != expected.size()) return fmt::format("{} elements", actual.size());
  const auto found = std::ranges::mismatch(actual, expected, identical).in1;
  if (found == actual.end()) return {};
  const auto index = static_cast<std::size_t>(found - actual.begin());
  std::string text =
      fmt::format("{} {}, not {}, from", name(array.dtype()), *found, expected[index]);
  for (const Reals& operand : operands) text += fmt::format(" {}", operand[index]);
  return text;
}

void Worst::note(double candidate, Real x, Real y, Real actual, Real exact) {
  if (candidate <= error) return;
  error = candidate;
  place = fmt::format("({:.17g}, {:.17g}) gives {:.17g}, not {:.17g}", x, y, actual, exact);
}

}  // namespace kiln::test
