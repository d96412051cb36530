// The steps that the inline math functions share.
#pragma once

#include <cstddef>
#include <span>

#include "ir/float_terms.hpp"
#include "ir/polynomials.hpp"

namespace kiln::ir::math {

/// The coefficients run from the constant term up.
Term evaluate(Term x, std::span<const double> coefficients);

template <std::size_t Singles, std::size_t Doubles>
Term evaluate(Term x, const polynomials::Fit<Singles, Doubles>& fit) {
  return is_single(x) ? evaluate(x, std::span(fit.float32)) : evaluate(x, std::span(fit.float64));
}

/// `x + x³ P(x²)`.
template <class Fit>
Term odd_series(Term x, const Fit& fit) {
  const Term square = x * x;
  return fma(x * square, evaluate(square, fit), x);
}

/// `1 + x² P(x²)`.
template <class Fit>
Term even_series(Term x, const Fit& fit) {
  const Term square = x * x;
  return fma(square, evaluate(square, fit), 1);
}

/// Whichever constant suits the type of `x`.
inline double by_type(Term x, double for_float32, double for_float64) {
  return is_single(x) ? for_float32 : for_float64;
}

// Each of these is one instruction, and gives `x` if either operand is NaN.
template <class Limit>
Term at_most(Term x, Limit limit) {
  return select(x > limit, limit, x);
}
template <class Limit>
Term at_least(Term x, Limit limit) {
  return select(x < limit, limit, x);
}

inline Term within(Term x, double limit) { return at_most(at_least(x, -limit), limit); }

inline Term bits_of(Term x) { return x.bitcast(format_of(x).bits_type); }

/// The bits of `x`, without any but its sign.
inline Term sign_of(Term x) { return bits_of(x) ^ bits_of(abs(x)); }

/// `x`, negated where `sign` has its highest bit, which is the only one that it may have.
inline Term flipped(Term x, Term sign) { return (bits_of(x) ^ sign).bitcast(x.type()); }

inline Term nan_where(Term condition, Term x) {
  return select(condition, -1, bits_of(x)).bitcast(x.type());  // All ones cost only an `or`.
}

/// The integer that is nearest to a product, in two forms.
struct Multiple {
  Term count;
  /// A large number whose lowest bits are the count plus an offset, in two's complement.
  Term shifted;
};

/// Rounds `x * factor` by adding a number whose last place is 1.
Multiple nearest_multiple(Term x, double factor, int offset);

/// 2 to the power of the integer in the lowest bits of `shifted`, less the exponent's bias.
Term power_of_two(Term shifted);

/// `x - n * constant`, where the parts add up to the constant and the first difference is exact.
Term subtract_multiple(Term x, Term n, std::span<const double> parts);

/// A logarithm as the sum of two numbers, with about 12 bits more than one would have.
struct PreciseLog {
  Term high;
  Term low;
  Term estimate;  ///< Of their sum, to 18 bits. Only this is right for 0, infinity and NaN.
};

/// Of a number that is not negative.
PreciseLog precise_log(Term x);

/// The leading bits of ln 2, so few that a product with any exponent is exact; and the rest.
inline double short_ln2(Term x) { return by_type(x, 0x1.62e4p-1, 0x1.62e42fefa38p-1); }
inline double short_ln2_rest(Term x) { return by_type(x, 0x1.7f7d1cp-20, 0x1.ef35793c7673p-45); }

}  // namespace kiln::ir::math
