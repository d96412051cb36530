// Lists the real math functions, and measures one on given arguments.
#include "ir/functions.hpp"

#include <cmath>
#include <random>

#include "kiln/elementwise.hpp"

namespace kiln::test {

#define UNARY(name, ...)                                             \
  {#name,                                                            \
   1,                                                                \
   [](const AnyArray& x, const AnyArray&) { return kiln::name(x); }, \
   [](Real x, Real) { return std::name(x); },                        \
   [](double x, double) { return std::name(x); },                    \
   __VA_ARGS__}
#define BINARY(name, ...)                                                 \
  {#name,                                                                 \
   2,                                                                     \
   [](const AnyArray& x, const AnyArray& y) { return kiln::name(x, y); }, \
   [](Real x, Real y) { return std::name(x, y); },                        \
   [](double x, double y) { return std::name(x, y); },                    \
   __VA_ARGS__}

std::vector<Function> real_functions() {
  return {UNARY(sqrt, 0.501, 3), UNARY(exp, 2.5, 3),    UNARY(expm1, 2.5, 3), UNARY(log, 2, 3),
          UNARY(log1p, 2.5, 3),  UNARY(log2, 2, 3),     UNARY(log10, 2, 3),   UNARY(sin, 2.5, 4),
          UNARY(cos, 2.5, 4),    UNARY(tan, 3, 5),      UNARY(asin, 3, 4),    UNARY(acos, 2, 4),
          UNARY(atan, 3, 5),     UNARY(sinh, 3, 6),     UNARY(cosh, 3, 6),    UNARY(tanh, 3, 5),
          UNARY(asinh, 2.5, 4),  UNARY(acosh, 3, 4),    UNARY(atanh, 2.5, 5), UNARY(erf, 3.5, 16),
          BINARY(atan2, 3, 6),   BINARY(hypot, 1.5, 4), BINARY(pow, 2, 16)};
}

Worst worst_error(const Function& function, const Reals& x, const Reals& y,
                  const AnyArray& result) {
  const Reals actual = download(result);
  Worst worst;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Real exact = function.exact(x[i], y[i]);
    worst.note(ulp_error(actual[i], exact, result.dtype()), x[i], y[i], actual[i], exact);
  }
  return worst;
}

void append_powers(DType type, std::size_t count, unsigned seed, Reals& bases, Reals& exponents) {
  std::mt19937_64 random(seed);
  const auto within = [&](Real limit) {
    return limit * (std::ldexp(static_cast<Real>(random()), -63) - 1);
  };
  const Real range = -std::log(spacing(0, type)) + 2;
  for (std::size_t i = 0; i < count; ++i) {
    bases.push_back(nearest(std::exp(within(i % 2 == 0 ? 0.7L : 80)), type));
    exponents.push_back(nearest(within(range) / std::log(bases.back()), type));
  }
}

}  // namespace kiln::test
