// Rounds and wraps with plain C++, and none of kiln's conversions.
#include "random/numbers.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "support/types.hpp"

namespace kiln::random_programs {
namespace {

Number saturated(double value, DType type) {
  if (std::isnan(value)) return {};
  const long double count = std::ldexp(1.0L, 8 * itemsize(type));
  const long double lowest = is_signed_integer(type) ? -count / 2 : 0;
  const long double whole = std::clamp<long double>(std::trunc(value), lowest, lowest + count - 1);
  return {.integer = whole < 0 ? static_cast<std::int64_t>(whole)
                               : static_cast<std::int64_t>(static_cast<std::uint64_t>(whole))};
}

bool is_within(double actual, double expected, std::optional<double> tolerance) {
  if (tolerance && (std::isinf(*tolerance) || std::abs(actual - expected) <= *tolerance))
    return true;
  if (std::isnan(expected)) return std::isnan(actual);
  return actual == expected && !are_opposite_zeros(actual, expected);
}

}  // namespace

bool is_less(Number a, Number b, DType type) {
  if (type == DType::uint64)
    return static_cast<std::uint64_t>(a.integer) < static_cast<std::uint64_t>(b.integer);
  return a.integer < b.integer || a.real < b.real || (a.real == b.real && a.imag < b.imag);
}

Wide widened(Number number, DType type) {
  if (!is_exact(type)) return {number.real, number.imag};
  return type == DType::uint64
             ? static_cast<long double>(static_cast<std::uint64_t>(number.integer))
             : static_cast<long double>(number.integer);
}

Number wrapped(std::uint64_t bits, DType type) {
  if (is_bool(type)) return truth(bits != 0);
  const int unused = 64 - 8 * itemsize(type);
  bits <<= unused;
  return {.integer = is_signed_integer(type) ? static_cast<std::int64_t>(bits) >> unused
                                             : static_cast<std::int64_t>(bits >> unused)};
}

double rounded(long double value, DType type) {
  if (is_single(type)) return static_cast<float>(value);
  if (is_double(type) || value == 0 || !std::isfinite(value)) return static_cast<double>(value);
  const Precision precision(type);
  const long double spacing =
      precision.epsilon *
      std::max<long double>(std::ldexp(1.0L, std::ilogb(value)), precision.smallest);
  const long double nearest = std::rint(value / spacing) * spacing;
  if (std::abs(nearest) > precision.largest) return value < 0 ? -INFINITY : INFINITY;
  return static_cast<double>(nearest);
}

Number rounded(Wide value, DType type) {
  return {.real = rounded(value.real(), type),
          .imag = is_complex(type) ? rounded(value.imag(), type) : 0};
}

Number converted(Number number, DType from, DType to) {
  if (from == to) return number;
  if (is_bool(to)) return truth(is_true(number));
  if (!is_integer(to)) return rounded(widened(number, from), to);
  return is_exact(from) ? wrapped(number.integer, to) : saturated(number.real, to);
}

std::vector<std::byte> to_bytes(Terms numbers, DType type) {
  std::vector<std::byte> bytes(numbers.size() * itemsize(type));
  test::with_element_type(type, [&]<class T>(T element) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if constexpr (std::is_integral_v<T>) {
        element = static_cast<T>(numbers[i].integer);
      } else if constexpr (is_complex(dtype_of<T>)) {
        element = static_cast<T>(std::complex(numbers[i].real, numbers[i].imag));
      } else {
        element = static_cast<T>(numbers[i].real);
      }
      std::memcpy(&bytes[i * sizeof(T)], &element, sizeof(T));
    }
  });
  return bytes;
}

Numbers from_bytes(std::span<const std::byte> bytes, DType type) {
  Numbers numbers(bytes.size() / itemsize(type));
  // As a byte, a bool that is neither 0 nor 1 shows as a wrong answer.
  test::with_element_type(is_bool(type) ? DType::uint8 : type, [&]<class T>(T element) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      std::memcpy(static_cast<void*>(&element), &bytes[i * sizeof(T)], sizeof(T));
      if constexpr (std::is_integral_v<T>) {
        numbers[i].integer = static_cast<std::int64_t>(+element);
      } else if constexpr (is_complex(dtype_of<T>)) {
        numbers[i] = {0, element.real(), element.imag()};
      } else {
        numbers[i].real = element;
      }
    }
  });
  return numbers;
}

Precision::Precision(DType type) : epsilon(FLT_EPSILON), smallest(FLT_MIN), largest(FLT_MAX) {
  if (is_double(type)) {
    epsilon = DBL_EPSILON;
    smallest = DBL_MIN;
    largest = DBL_MAX;
  } else if (type == DType::float16) {
    epsilon = 0x1p-10;
    smallest = 0x1p-14;
    largest = 65504;
  } else if (type == DType::bfloat16) {
    epsilon = 0x1p-7;
    largest = 0x1.FEp127;
  }
}

bool Answer::admits(Number number) const {
  return number.integer == value.integer && is_within(number.real, value.real, tolerance) &&
         is_within(number.imag, value.imag, tolerance);
}

Answer near(Wide value, DType type, long double error) {
  const Precision precision(type);
  const long double size = std::abs(value.real()) + std::abs(value.imag());
  const long double tolerance = error + 2 * precision.epsilon * size + precision.smallest;
  if (!(size + tolerance < precision.largest)) return anything();
  return {rounded(value, type), static_cast<double>(tolerance)};
}

}  // namespace kiln::random_programs
