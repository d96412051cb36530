// Every elementwise function, on every element type, against the standard library.
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "ops/reference.hpp"

namespace kiln::test {
namespace {

using Real = long double;

// The result's type for each type of `type_letters`; a dash is a TypeError.
constexpr std::string_view same = "tbhilBHILeEfdFD";
constexpr std::string_view numeric = "-bhilBHILeEfdFD";
constexpr std::string_view ordered = "tbhilBHILeEfd--";
constexpr std::string_view parts = "tbhilBHILeEfdfd";
constexpr std::string_view powers = "bbhilBHILeEfdFD";
constexpr std::string_view quotients = "dddddddddeEfdFD";
constexpr std::string_view floored = "bbhilBHILeEfd--";
constexpr std::string_view inexact = "eefddefddeEfdFD";
constexpr std::string_view floating = "eefddefddeEfd--";
constexpr std::string_view bits = "tbhilBHIL------";
constexpr std::string_view shifts = "bbhilBHIL------";
constexpr std::string_view tests = "ttttttttttttttt";
constexpr std::string_view real_tests = "ttttttttttttt--";

struct Function {
  std::string name;
  std::string_view results;
  bool exact;  ///< On real numbers.
  AnyArray (*call)(const AnyArray& x, const AnyArray& y);
  Real (*on_reals)(Real x, Real y);
  Number (*on_complex)(Number x, Number y);
};

#define UNARY(name, results, exact) \
  #name, results, exact, [](const AnyArray& x, const AnyArray&) { return name(x); }
#define BINARY(name, results, exact) \
  #name, results, exact, [](const AnyArray& x, const AnyArray& y) { return name(x, y); }
#define REAL(...) [](Real x, [[maybe_unused]] Real y) -> Real { return __VA_ARGS__; }
#define COMPLEX(...) \
  [](Number x, [[maybe_unused]] Number y) -> Number { return Number(__VA_ARGS__); }
#define BOTH(...) REAL(__VA_ARGS__), COMPLEX(__VA_ARGS__)
#define MATH(name) UNARY(name, inexact, false), BOTH(std::name(x))

long long whole(Real x) { return static_cast<long long>(x); }
bool truth(Number x) { return x != Number(0); }

const std::vector<Function>& functions() {
  static const std::vector<Function> table = {
      {BINARY(add, same, true), BOTH(x + y)},
      {BINARY(subtract, numeric, true), BOTH(x - y)},
      {BINARY(multiply, same, true), BOTH(x * y)},
      {BINARY(divide, quotients, false), BOTH(x / y)},
      {BINARY(floor_divide, floored, true), REAL(std::floor(x / y))},
      {BINARY(remainder, floored, true), REAL(x - y * std::floor(x / y))},
      {BINARY(pow, powers, false), BOTH(std::pow(x, y))},
      {"fma", "-bhilBHILeEfd--", true,
       [](const AnyArray& x, const AnyArray& y) { return fma(x, y, y); }, REAL(x * y + y)},
      {UNARY(negative, numeric, true), BOTH(-x)},
      {UNARY(positive, numeric, true), BOTH(x)},
      {UNARY(abs, parts, true), BOTH(std::abs(x))},
      {UNARY(square, powers, true), BOTH(x * x)},
      {UNARY(reciprocal, quotients, false), BOTH(1.L / x)},
      {UNARY(sign, numeric, true), REAL(std::isnan(x) ? x : (x > 0) - (x < 0)),
       COMPLEX(x / std::abs(x))},
      {UNARY(floor, ordered, true), REAL(std::floor(x))},
      {UNARY(ceil, ordered, true), REAL(std::ceil(x))},
      {UNARY(trunc, ordered, true), REAL(std::trunc(x))},
      {UNARY(round, same, true), REAL(std::rint(x)),
       COMPLEX(std::rint(x.real()), std::rint(x.imag()))},
      {UNARY(real, parts, true), BOTH(std::real(x))},
      {UNARY(imag, parts, true), BOTH(std::imag(x))},
      {UNARY(conj, same, true), REAL(x), COMPLEX(std::conj(x))},
      {MATH(sqrt)},
      {MATH(exp)},
      {MATH(log)},
      {MATH(log10)},
      {MATH(sin)},
      {MATH(cos)},
      {MATH(tan)},
      {MATH(asin)},
      {MATH(acos)},
      {MATH(atan)},
      {MATH(sinh)},
      {MATH(cosh)},
      {MATH(tanh)},
      {MATH(asinh)},
      {MATH(acosh)},
      {MATH(atanh)},
      {UNARY(expm1, inexact, false), BOTH(std::exp(x) - 1.L)},
      {UNARY(log1p, inexact, false), BOTH(std::log(x + 1.L))},
      {UNARY(log2, inexact, false), BOTH(std::log(x) / std::numbers::ln2_v<Real>)},
      {UNARY(erf, floating, false), REAL(std::erf(x))},
      {BINARY(atan2, floating, false), REAL(std::atan2(x, y))},
      {BINARY(hypot, floating, false), REAL(std::hypot(x, y))},
      {BINARY(logaddexp, floating, false), REAL(std::log(std::exp(x) + std::exp(y)))},
      {BINARY(copysign, floating, true), REAL(std::copysign(x, y))},
      {BINARY(equal, tests, true), BOTH(x == y)},
      {BINARY(not_equal, tests, true), BOTH(x != y)},
      {BINARY(less, real_tests, true), REAL(x < y)},
      {BINARY(less_equal, real_tests, true), REAL(x <= y)},
      {BINARY(greater, real_tests, true), REAL(x > y)},
      {BINARY(greater_equal, real_tests, true), REAL(x >= y)},
      {UNARY(isnan, tests, true), BOTH(std::isnan(std::abs(x)))},
      {UNARY(isinf, tests, true), BOTH(std::isinf(std::abs(x)))},
      {UNARY(isfinite, tests, true), BOTH(std::isfinite(std::abs(x)))},
      {UNARY(signbit, real_tests, true), REAL(std::signbit(x))},
      {BINARY(maximum, ordered, true), REAL(x < y ? y : x)},
      {BINARY(minimum, ordered, true), REAL(x > y ? y : x)},
      {"clip", ordered, true, [](const AnyArray& x, const AnyArray& y) { return clip(x, true, y); },
       REAL(std::min(std::max(x, 1.L), y))},
      {"where", same, true, [](const AnyArray& x, const AnyArray& y) { return where(x, y, x); },
       BOTH(truth(x) ? y : x)},
      {BINARY(logical_and, tests, true), BOTH(truth(x) && truth(y))},
      {BINARY(logical_or, tests, true), BOTH(truth(x) || truth(y))},
      {BINARY(logical_xor, tests, true), BOTH(truth(x) != truth(y))},
      {UNARY(logical_not, tests, true), BOTH(!truth(x))},
      {BINARY(bitwise_and, bits, true), REAL(whole(x) & whole(y))},
      {BINARY(bitwise_or, bits, true), REAL(whole(x) | whole(y))},
      {BINARY(bitwise_xor, bits, true), REAL(whole(x) ^ whole(y))},
      {UNARY(bitwise_invert, bits, true), REAL(~whole(x))},
      {BINARY(bitwise_left_shift, shifts, true), REAL(whole(x) << whole(y))},
      {BINARY(bitwise_right_shift, shifts, true), REAL(whole(x) >> whole(y))},
  };
  return table;
}

struct Operands {
  std::vector<Number> x;
  std::vector<Number> y;
};

/// Pairs that the type holds exactly. No `y` is 0, and no complex number lies on a branch cut.
Operands operands_for(DType type) {
  if (is_bool(type)) return {{0, 1}, {1, 1}};
  if (is_unsigned_integer(type)) return {{0, 1, 2, 3, 7}, {2, 1, 5, 3, 2}};
  if (is_signed_integer(type)) return {{0, 1, 2, 3, 7, -1, -7}, {2, 1, 5, 3, 2, 3, 2}};
  if (is_complex(type)) {
    return {{{0.5, 0.25}, {-1.5, 2.5}, {2, -0.75}, {-0.25, -1}},
            {{0.5, 0.25}, {1, -0.5}, {2, 0.75}, {-1, -1}}};
  }
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  return {{0, -0.0, 1, 0.5, -0.75, 2.5, 3.5, -7, 3, infinity, -infinity, NAN},
          {2, 1, 1, -2, 3, 0.5, -1.5, 2, 3, 2, 3, 1}};
}

std::vector<Number> expected_of(const Function& function, DType type, const Operands& operands) {
  std::vector<Number> expected;
  for (std::size_t index = 0; index < operands.x.size(); ++index) {
    const Number x = operands.x[index];
    const Number y = operands.y[index];
    if (is_bool(type) && function.name == "bitwise_invert") {
      expected.emplace_back(!truth(x));
    } else {
      expected.push_back(is_complex(type) ? function.on_complex(x, y)
                                          : function.on_reals(x.real(), y.real()));
    }
  }
  return expected;
}

void check_every_function(DType type) {
  const Operands operands = operands_for(type);
  const Shape shape = {operands.x.size()};
  const AnyArray x = upload(type, shape, operands.x);
  const AnyArray y = upload(type, shape, operands.y);
  std::vector<AnyArray> results;
  for (const Function& function : functions()) {
    if (function.results[static_cast<int>(type)] != '-') {
      results.push_back(function.call(x, y));
    } else {
      KILN_EXPECT_ERROR(function.call(x, y), TypeError, function.name + ": takes");
    }
  }
  eval(results);
  auto result = results.begin();
  for (const Function& function : functions()) {
    const char letter = function.results[static_cast<int>(type)];
    if (letter == '-') continue;
    EXPECT_THAT(*result++,
                HasNumbers(type_of_letter(letter), shape, expected_of(function, type, operands),
                           function.exact && !is_complex(type)))
        << function.name << " of " << type;
  }
}

KILN_DEVICE_SUITE(FunctionTable);

TEST_P(FunctionTable, EveryFunctionMatchesTheStandardLibrary) {
  const std::string_view letters = on_cpu() ? type_letters : "tbIefdF";
  for (const char letter : letters) check_every_function(type_of_letter(letter));
}

}  // namespace
}  // namespace kiln::test
