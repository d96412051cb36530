// Elements of every type, their conversions, and the ranges in which right answers lie.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kiln/dtype.hpp"

namespace kiln::random_programs {

/// Bools and integers use `integer`, in which uint64 wraps; the other types use the rest.
struct Number {
  std::int64_t integer = 0;
  double real = 0;
  double imag = 0;
};

using Numbers = std::vector<Number>;
using Terms = std::span<const Number>;
/// Holds every element's value exactly.
using Wide = std::complex<long double>;

constexpr bool is_exact(DType type) { return is_bool(type) || is_integer(type); }

inline Number truth(bool value) { return {.integer = value ? 1 : 0}; }
inline bool is_true(Number x) { return x.integer != 0 || x.real != 0 || x.imag != 0; }
inline bool is_nan(Number x) { return std::isnan(x.real) || std::isnan(x.imag); }
inline bool is_finite(Number x) { return std::isfinite(x.real) && std::isfinite(x.imag); }
inline bool are_opposite_zeros(double a, double b) {
  return a == 0 && b == 0 && std::signbit(a) != std::signbit(b);
}

/// False for NaN; complex numbers go by their real parts first.
bool is_less(Number a, Number b, DType type);
inline bool is_equal(Number a, Number b) {
  return a.integer == b.integer && a.real == b.real && a.imag == b.imag;
}

Wide widened(Number number, DType type);
Number wrapped(std::uint64_t bits, DType type);
double rounded(long double value, DType type);
Number rounded(Wide value, DType type);
Number converted(Number number, DType from, DType to);

std::vector<std::byte> to_bytes(Terms numbers, DType type);
Numbers from_bytes(std::span<const std::byte> bytes, DType type);

struct Precision {
  explicit Precision(DType type);

  double epsilon = 0;
  double smallest = 0;  ///< Of the normal numbers.
  double largest = 0;
};

/// The right answer, or the middle of the range of right answers.
struct Answer {
  Number value;
  /// For each part. Empty if only these bits are right. Zero allows either sign of zero; infinity,
  /// anything.
  std::optional<double> tolerance;

  /// Any NaN stands for any other.
  bool admits(Number number) const;
};

using Answers = std::vector<Answer>;

/// Allows the error, and then rounding to the type. Near overflow, it allows anything.
Answer near(Wide value, DType type, long double error);
/// For inputs whose result depends on the order of operations, or on the platform.
inline Answer anything() { return {{}, INFINITY}; }

}  // namespace kiln::random_programs
