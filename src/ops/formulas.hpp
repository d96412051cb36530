// The elementwise functions that are formulas, written once for arrays and for traced values.
#pragma once

#include <limits>
#include <numbers>
#include <optional>

#include "ir/op.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops::formulas {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// Of a signed number.
template <class X>
X sign(const X& x, DType type) {
  if (!is_complex(type)) return where(x > 0, 1, where(x < 0, -1, abs(x)));
  const X length = abs(x);
  return where(length == 0, 0, make_complex(real(x) / length, imag(x) / length));
}

template <class X>
X conjugate(const X& z) {
  return make_complex(real(z), -imag(z));
}

template <class X>
X is_infinite(const X& x, DType type) {
  if (is_complex(type)) return (abs(real(x)) == infinity) | (abs(imag(x)) == infinity);
  return abs(x) == infinity;
}

template <class X>
X is_finite(const X& x, DType type) {
  if (is_complex(type)) return (abs(real(x)) < infinity) & (abs(imag(x)) < infinity);
  return abs(x) < infinity;
}

template <class X>
X log_of_exponential_sum(const X& x, const X& y) {
  // Equal infinities have no difference.
  return where(x == y, x + std::numbers::ln2, maximum(x, y) + log1p(exp(-abs(x - y))));
}

/// `pow` with a few common exponents, by a few multiplications or a root. `base()` is called only
/// for those. A 16-bit float would be rounded at each step, so it has none.
template <class Base>
auto quick_power(const Base& base, double exponent, DType type) -> std::optional<decltype(base())> {
  if (is_half(type) || is_complex(type)) return std::nullopt;
  if (exponent == 3 || exponent == 4) {
    const auto x = base();
    const auto square = x * x;
    return square * (exponent == 3 ? x : square);
  }
  if (!is_floating(type)) return std::nullopt;
  if (exponent == -2) {
    const auto inverse = 1 / base();
    return inverse * inverse;
  }
  if (exponent != 1.5 && exponent != -0.5) return std::nullopt;
  // Unlike `sqrt`, `pow` takes -infinity for infinity, and -0 for 0.
  const auto given = base();
  const auto x = where(given == -infinity, infinity, given);
  return exponent == 1.5 ? x * sqrt(x) : abs(1 / sqrt(x));
}

/// A comparison's value for operands that are known to differ.
inline bool holds_for_unequal(ir::Op op, bool left_is_smaller) {
  return op == ir::Op::not_equal || (op != ir::Op::equal && left_is_smaller);
}

}  // namespace kiln::ops::formulas
