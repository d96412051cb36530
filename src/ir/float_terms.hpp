// The vocabulary of floating-point formulas: the formats' constants, and named operations on terms.
#pragma once

#include <cmath>
#include <limits>

#include "ir/term.hpp"

namespace kiln::ir {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The layout of float32 or float64.
struct FloatFormat {
  DType signed_bits;
  DType unsigned_bits;
  int width;
  int fraction_bits;
  int bias;

  double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }
  /// The distance from 1 to the next number.
  double epsilon() const { return std::ldexp(1.0, -fraction_bits); }
};

inline bool is_single(Term x) { return x.type() == DType::float32; }

inline FloatFormat format_of(Term x) {
  return is_single(x) ? FloatFormat{DType::int32, DType::uint32, 32, 23, 127}
                      : FloatFormat{DType::int64, DType::uint64, 64, 52, 1023};
}

inline Term abs(Term x) { return x.apply(Op::abs); }
inline Term sqrt(Term x) { return x.apply(Op::sqrt); }
inline Term is_nan(Term x) { return not_equal(x, x); }
inline Term is_infinite(Term x) { return equal(abs(x), infinity); }
inline Term is_finite(Term x) { return abs(x) < infinity; }

template <class Magnitude>
Term copysign(Magnitude magnitude, Term sign) {
  return sign.like(magnitude).apply(Op::copysign, sign);
}

/// `a * b + c`, rounded once.
template <class B, class C>
Term fma(Term a, B b, C c) {
  return a.apply(Op::fma, b, c);
}

}  // namespace kiln::ir
