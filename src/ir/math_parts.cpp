// Evaluates polynomials, and takes multiples of a constant out of an argument.
#include "ir/math_parts.hpp"

namespace kiln::ir::math {
namespace {

/// Horner's rule on every `stride`th coefficient.
Term horner(Term x, std::span<const double> coefficients, std::size_t stride) {
  if (coefficients.size() <= stride) return x.like(coefficients.front());
  return fma(horner(x, coefficients.subspan(stride), stride), x, coefficients.front());
}

}  // namespace

// A long polynomial's even and odd terms are summed side by side, which halves the latency.
Term evaluate(Term x, std::span<const double> coefficients) {
  if (coefficients.size() < 8) return horner(x, coefficients, 1);
  const Term square = x * x;
  const Term tail = fma(horner(square, coefficients.subspan(2), 2), x,
                        horner(square, coefficients.subspan(1), 2));
  return fma(tail, x, coefficients.front());
}

Multiple nearest_multiple(Term x, double factor, int offset) {
  const double rounder = 1.5 / format_of(x).epsilon() + offset;
  const Term shifted = fma(x, factor, rounder);
  return {shifted - rounder, shifted};
}

Term power_of_two(Term shifted) {
  return (bits_of(shifted) << format_of(shifted).fraction_bits).bitcast(shifted.type());
}

Term subtract_multiple(Term x, Term n, std::span<const double> parts) {
  for (const double part : parts) x = fma(n, -part, x);
  return x;
}

}  // namespace kiln::ir::math
