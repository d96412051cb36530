// The vocabulary of floating-point formulas: the formats' constants, and named operations on terms.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "ir/term.hpp"

namespace kiln::ir {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The layout of float32 or float64.
struct FloatFormat {
  DType bits_type;  ///< Unsigned.
  int width;
  int fraction_bits;
  int bias;

  double smallest_normal() const { return std::ldexp(1.0, 1 - bias); }
  /// The distance from 1 to the next number.
  double epsilon() const { return std::ldexp(1.0, -fraction_bits); }
  /// The bits of a positive number.
  std::int64_t bits_of(double number) const {
    return width == 32 ? std::bit_cast<std::int32_t>(static_cast<float>(number))
                       : std::bit_cast<std::int64_t>(number);
  }
};

inline bool is_single(Term x) { return x.type() == DType::float32; }

inline FloatFormat format_of(Term x) {
  return is_single(x) ? FloatFormat{DType::uint32, 32, 23, 127}
                      : FloatFormat{DType::uint64, 64, 52, 1023};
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

/// `usual`, except where `is_rare`. Vector code calls `rare()` only if some lane needs it.
template <class Rare>
Term except_where(Term is_rare, Term usual, const Rare& rare) {
  const Values chosen =
      usual.builder().if_(is_rare, [&] { return Values{rare()}; }, [&] { return Values{usual}; });
  return usual.like(chosen.front());
}

}  // namespace kiln::ir
