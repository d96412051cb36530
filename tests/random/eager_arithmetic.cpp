// Basic operations are computed in 64 bits and narrowed, which rounds as the narrow type does. Math
// functions are the C library's in `long double`, with room for kiln's documented errors.
#include "random/eager_arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace kiln::random_programs {
namespace {

using enum Action;
__extension__ using Whole = __int128;

/// In units of epsilon: beyond the widest bounds of docs/accuracy.md.
constexpr int real_error = 20;
constexpr int complex_error = 64;

Whole whole(Number number, DType type) {
  return type == DType::uint64 ? Whole{static_cast<std::uint64_t>(number.integer)} : number.integer;
}

Whole floor_quotient(Whole a, Whole b) {
  return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Whole integer_power(Whole base, Whole exponent) {
  if (exponent < 0) return base == -1 && exponent % 2 != 0 ? -1 : (base == 1 || base == -1 ? 1 : 0);
  std::uint64_t power = 1;
  for (auto factor = static_cast<std::uint64_t>(base); exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) power *= factor;
    factor *= factor;
  }
  return power;
}

Whole compute_integer(Action action, DType type, Whole a, Whole b, Whole c) {
  const auto bits = [](Whole value) { return static_cast<std::uint64_t>(value); };
  const bool shifts_all = b < 0 || b >= 8 * itemsize(type);
  switch (action) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return bits(a) * bits(b);
    case fma: return bits(a) * bits(b) + bits(c);
    case square: return bits(a) * bits(a);
    case floor_divide: return floor_quotient(a, b);
    case remainder: return b == 0 ? 0 : a - b * floor_quotient(a, b);
    case pow: return integer_power(a, b);
    case maximum: return std::max(a, b);
    case minimum: return std::min(a, b);
    case clip: return std::min(std::max(a, b), c);
    case logical_and:
    case bitwise_and: return a & b;
    case logical_or:
    case bitwise_or: return a | b;
    case logical_xor:
    case bitwise_xor: return a ^ b;
    case logical_not:
    case bitwise_invert: return is_bool(type) ? 1 - a : ~a;
    case bitwise_left_shift: return shifts_all ? 0 : bits(a) << static_cast<int>(b);
    case bitwise_right_shift: return a >> (shifts_all ? 64 : static_cast<int>(b));
    case negative: return -a;
    case abs: return a < 0 ? -a : a;
    case sign: return std::clamp<Whole>(a, -1, 1);
    case signbit: return a < 0 ? 1 : 0;
    case isfinite: return 1;
    case imag:
    case isnan:
    case isinf: return 0;
    default: return a;
  }
}

/// The functions that real and complex numbers share.
template <class T>
T math_function(Action action, T a, T b) {
  switch (action) {
    case sqrt: return std::sqrt(a);
    case exp: return std::exp(a);
    case log: return std::log(a);
    case log2: return std::log(a) / std::numbers::ln2_v<long double>;
    case log10: return std::log10(a);
    case sin: return std::sin(a);
    case cos: return std::cos(a);
    case tan: return std::tan(a);
    case asin: return std::asin(a);
    case acos: return std::acos(a);
    case atan: return std::atan(a);
    case sinh: return std::sinh(a);
    case cosh: return std::cosh(a);
    case tanh: return std::tanh(a);
    case asinh: return std::asinh(a);
    case acosh: return std::acosh(a);
    case atanh: return std::atanh(a);
    case pow: return std::pow(a, b);
    default: throw std::logic_error("the reference lacks an elementwise function");
  }
}

double floor_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

long double real_function(Action action, long double a, long double b, long double c) {
  switch (action) {
    case expm1: return std::expm1(a);
    case log1p: return std::log1p(a);
    case erf: return std::erf(a);
    case atan2: return std::atan2(a, b);
    case hypot: return std::hypot(a, b);
    case fma: return a * b + c;
    case nextafter: return std::isnan(b) ? b : a;
    case logaddexp:
      return a == b ? a + std::log(2.0L) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
    case floor_divide: {
      if (b == 0 || !std::isfinite(a) || !std::isfinite(b)) return a / b;
      const long double rest = std::fmod(a, b);
      return std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    }
    default: return math_function(action, a, b);
  }
}

Answer approximate_real(Action action, DType type, double a, double b, double c) {
  const long double value = real_function(action, a, b, c);
  if (std::isnan(value)) return {{.real = NAN}};
  if (action == nextafter && std::isinf(a)) return anything();
  if (std::isinf(value)) return {{.real = static_cast<double>(value)}};
  const long double scale = std::abs(value) + (action == logaddexp ? 1 : 0);
  return near(value, type,
              real_error * Precision(is_half(type) ? DType::float32 : type).epsilon * scale);
}

Answer real_extreme(bool is_greatest, double a, double b) {
  if (std::isunordered(a, b)) return {{.real = NAN}};
  const Number value{.real = is_greatest ? std::max(a, b) : std::min(a, b)};
  return are_opposite_zeros(a, b) ? Answer{value, 0} : Answer{value};
}

Answer compute_real(Action action, DType type, double a, double b, double c) {
  const auto exact = [&](double value) {
    return Answer{{.real = rounded(is_half(type) ? static_cast<float>(value) : value, type)}};
  };
  const auto narrow = [](double value) { return static_cast<float>(value); };
  switch (action) {
    case add: return exact(a + b);
    case subtract: return exact(a - b);
    case multiply: return exact(a * b);
    case divide: return exact(a / b);
    case remainder: return exact(floor_remainder(a, b));
    case copysign: return exact(std::copysign(a, b));
    case maximum: return real_extreme(true, a, b);
    case minimum: return real_extreme(false, a, b);
    case clip: {
      const Answer raised = real_extreme(true, a, b);
      const Answer lowered = real_extreme(false, raised.value.real, c);
      return raised.tolerance ? Answer{lowered.value, 0} : lowered;
    }
    case negative: return exact(-a);
    case abs: return exact(std::abs(a));
    case square: return exact(a * a);
    case reciprocal: return exact(1 / a);
    case sqrt: return exact(std::sqrt(a));
    case sign: return exact(a == 0 ? 0 : std::isnan(a) ? a : std::copysign(1.0, a));
    case floor: return exact(std::floor(a));
    case ceil: return exact(std::ceil(a));
    case trunc: return exact(std::trunc(a));
    case round: return exact(std::rint(a));
    case positive:
    case conj:
    case real: return exact(a);
    case imag: return {};
    case signbit: return {truth(std::signbit(a))};
    case fma:
      if (is_half(type)) break;
      return exact(is_double(type) ? std::fma(a, b, c)
                                   : std::fmaf(narrow(a), narrow(b), narrow(c)));
    case nextafter:
      if (is_half(type)) break;
      return exact(is_double(type) ? std::nextafter(a, b) : std::nextafterf(narrow(a), narrow(b)));
    default: break;
  }
  return approximate_real(action, type, a, b, c);
}

/// The edges of the range, and special values, have tests of their own.
bool is_moderate(Number z) {
  const auto is_fine = [](double part) {
    return part == 0 || (std::abs(part) > 1e-3 && std::abs(part) < 30);
  };
  return is_fine(z.real) && is_fine(z.imag);
}

Wide complex_function(Action action, Wide a, Wide b) {
  switch (action) {
    case divide: return a / b;
    case reciprocal: return 1.0L / a;
    case abs: return std::abs(a);
    case sign: return a == 0.0L ? a : a / std::abs(a);
    case expm1: return std::exp(a) - 1.0L;
    case log1p: return std::log(Wide(1 + a.real(), a.imag()));
    default: return math_function(action, a, b);
  }
}

Answer approximate_complex(Action action, DType type, Number a, Number b) {
  if (!is_moderate(a) || !is_moderate(b) || (action == pow && !is_true(a))) return anything();
  const Wide x = widened(a, type);
  const Wide y = widened(b, type);
  const Wide value = complex_function(action, x, y);
  const long double growth = action == pow ? 1 + std::abs(y) * (1 + std::abs(std::log(x))) : 1;
  return near(value, type, complex_error * Precision(type).epsilon * growth * std::abs(value));
}

Answer compute_complex(Action action, DType type, Number a, Number b) {
  const auto times = [&](double x, double y) { return rounded(x * y, type); };
  const auto exact = [&](double x, double y) { return Answer{rounded(Wide(x, y), type)}; };
  switch (action) {
    case add: return exact(a.real + b.real, a.imag + b.imag);
    case subtract: return exact(a.real - b.real, a.imag - b.imag);
    case square: return compute_complex(multiply, type, a, a);
    case multiply:
      return exact(times(a.real, b.real) - times(a.imag, b.imag),
                   times(a.real, b.imag) + times(a.imag, b.real));
    case positive: return {a};
    case negative: return exact(-a.real, -a.imag);
    case conj: return exact(a.real, -a.imag);
    case round: return exact(std::rint(a.real), std::rint(a.imag));
    case real: return exact(a.real, 0);
    case imag: return exact(a.imag, 0);
    default: return approximate_complex(action, type, a, b);
  }
}

}  // namespace

bool compare(Action action, Wide a, Wide b) {
  switch (action) {
    case equal: return a == b;
    case not_equal: return a != b;
    case less: return a.real() < b.real();
    case less_equal: return a.real() <= b.real();
    case greater: return a.real() > b.real();
    default: return a.real() >= b.real();
  }
}

Answer compute(Action action, DType type, Number a, Number b, Number c) {
  if (action == where) return {is_true(a) ? b : c};
  if (comparisons.has(action)) return {truth(compare(action, widened(a, type), widened(b, type)))};
  if (is_exact(type)) {
    const Whole value =
        compute_integer(action, type, whole(a, type), whole(b, type), whole(c, type));
    return {wrapped(static_cast<std::uint64_t>(value), type)};
  }
  if (action == isnan) return {truth(is_nan(a))};
  if (action == isinf) return {truth(std::isinf(a.real) || std::isinf(a.imag))};
  if (action == isfinite) return {truth(is_finite(a))};
  return is_complex(type) ? compute_complex(action, type, a, b)
                          : compute_real(action, type, a.real, b.real, c.real);
}

}  // namespace kiln::random_programs
