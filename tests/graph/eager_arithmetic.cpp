// Computes in 64 bits and then narrows, which for these operations rounds as the narrow type does.
#include "graph/eager_arithmetic.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace kiln::random_programs {
namespace {

using Terms = std::span<const Number>;

Number truth(bool value) { return {.integer = value ? 1 : 0}; }

Number wrapped(std::uint64_t bits, DType type) {
  if (type == DType::uint8) return {.integer = static_cast<std::uint8_t>(bits)};
  if (type == DType::int32) return {.integer = static_cast<std::int32_t>(bits)};
  return {.integer = static_cast<std::int64_t>(bits)};
}

Number rounded(long double value, DType type) {
  return {.real = type == DType::float32 ? static_cast<float>(value) : static_cast<double>(value)};
}

Number saturated(double value, DType type) {
  if (std::isnan(value)) return {};
  const std::int64_t highest = type == DType::uint8 ? 255 : INT64_MAX >> (64 - 8 * itemsize(type));
  const std::int64_t lowest = type == DType::uint8 ? 0 : -highest - 1;
  if (value >= static_cast<double>(highest)) return {.integer = highest};
  if (value <= static_cast<double>(lowest)) return {.integer = lowest};
  return {.integer = static_cast<std::int64_t>(value)};
}

std::uint64_t floor_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return 0 - static_cast<std::uint64_t>(a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

template <class T>
bool compare(Action action, T a, T b) {
  switch (action) {
    case Action::less: return a < b;
    case Action::less_equal: return a <= b;
    case Action::equal: return a == b;
    default: return a != b;
  }
}

std::uint64_t compute_integer(Action action, std::int64_t a, std::int64_t b) {
  const auto bits = static_cast<std::uint64_t>(a);
  switch (action) {
    case Action::negative: return 0 - bits;
    case Action::add: return bits + b;
    case Action::subtract: return bits - b;
    case Action::multiply: return bits * b;
    case Action::floor_divide: return floor_quotient(a, b);
    case Action::maximum: return std::max(a, b);
    default: return std::min(a, b);
  }
}

double compute_real(Action action, double a, double b) {
  switch (action) {
    case Action::negative: return -a;
    case Action::sqrt: return std::sqrt(a);
    case Action::add: return a + b;
    case Action::subtract: return a - b;
    case Action::multiply: return a * b;
    case Action::divide: return a / b;
    case Action::maximum: return std::isunordered(a, b) ? NAN : std::max(a, b);
    default: return std::isunordered(a, b) ? NAN : std::min(a, b);
  }
}

struct Precision {
  explicit Precision(DType type)
      : epsilon(type == DType::float32 ? FLT_EPSILON : DBL_EPSILON),
        smallest(type == DType::float32 ? FLT_MIN : DBL_MIN),
        largest(type == DType::float32 ? FLT_MAX : DBL_MAX) {}

  double epsilon;
  double smallest;
  double largest;
};

Answer real_sum(DType type, Terms terms) {
  constexpr double grain = 1.0 / 16;
  long double sum = 0;
  long double magnitude = 0;
  bool is_coarse = true;
  bool is_negative_zero = !terms.empty();
  for (const Number term : terms) {
    sum += term.real;
    is_negative_zero = is_negative_zero && term.real == 0 && std::signbit(term.real);
    if (!std::isfinite(term.real)) continue;
    magnitude += std::abs(term.real);
    is_coarse = is_coarse && std::trunc(term.real / grain) == term.real / grain;
  }
  const Precision precision(type);
  const Number value = rounded(sum, type);
  if (magnitude > precision.largest / 2) return {value, INFINITY};
  if (!std::isfinite(sum)) return {value};
  if (is_coarse && magnitude < grain / precision.epsilon && !is_negative_zero) return {value};
  // In a blocked sum no term passes through more additions than this, at the lengths tested here.
  const auto additions = static_cast<double>(std::min<std::size_t>(terms.size(), 1024));
  return {value, static_cast<double>(additions * precision.epsilon * magnitude)};
}

Answer real_product(DType type, Terms terms) {
  long double product = 1;
  long double growth = 1;  // The extremes that some order's partial products reach.
  long double decay = 1;
  bool is_whole = true;
  for (const Number term : terms) {
    product *= term.real;
    if (!std::isfinite(term.real) || term.real == 0) continue;
    (std::abs(term.real) > 1 ? growth : decay) *= std::abs(term.real);
    is_whole = is_whole && std::trunc(term.real) == term.real;
  }
  const Precision precision(type);
  const Number value = rounded(product, type);
  if (growth > precision.largest / 2 || decay < precision.smallest * 2) return {value, INFINITY};
  if (!std::isnormal(product) || (is_whole && growth < 1 / precision.epsilon)) return {value};
  return {value, static_cast<double>(terms.size()) * precision.epsilon * std::abs(value.real)};
}

Answer sum_or_product(bool is_sum, DType type, Terms terms) {
  if (is_floating(type)) return is_sum ? real_sum(type, terms) : real_product(type, terms);
  std::uint64_t total = is_sum ? 0 : 1;
  for (const Number term : terms) total = is_sum ? total + term.integer : total * term.integer;
  return {wrapped(total, DType::int64)};
}

/// Of the first NaN, or else of the first extreme.
std::int64_t position_of_extreme(bool is_greatest, Terms terms) {
  const auto less = [](Number a, Number b) { return a.integer < b.integer || a.real < b.real; };
  std::size_t best = 0;
  for (std::size_t i = 0; i < terms.size() && !std::isnan(terms[best].real); ++i) {
    const bool is_better = is_greatest ? less(terms[best], terms[i]) : less(terms[i], terms[best]);
    if (is_better || std::isnan(terms[i].real)) best = i;
  }
  return static_cast<std::int64_t>(best);
}

bool are_opposite_zeros(Number a, Number b) {
  return a.real == 0 && b.real == 0 && std::signbit(a.real) != std::signbit(b.real);
}

Answer extreme(bool is_greatest, Terms terms) {
  const Number best = terms[position_of_extreme(is_greatest, terms)];
  const auto is_rival = [&](Number term) { return are_opposite_zeros(best, term); };
  return std::ranges::any_of(terms, is_rival) ? Answer{best, 0} : Answer{best};
}

}  // namespace

bool Answer::admits(Number number) const {
  if (number.integer != value.integer) return false;
  if (tolerance && (std::isinf(*tolerance) || std::abs(number.real - value.real) <= *tolerance)) {
    return true;
  }
  if (std::isnan(value.real)) return std::isnan(number.real);
  return number.real == value.real && !are_opposite_zeros(number, value);
}

DType promoted(DType a, DType b) {
  const auto rank = [](DType type) { return (is_floating(type) ? 16 : 0) + itemsize(type); };
  if (rank(a) < rank(b) || is_bool(a)) std::swap(a, b);
  return a == DType::float32 && is_signed_integer(b) ? DType::float64 : a;
}

Number converted(Number number, DType from, DType to) {
  if (is_bool(to)) return truth(number.integer != 0 || number.real != 0);
  if (is_floating(from)) {
    return is_floating(to) ? rounded(number.real, to) : saturated(number.real, to);
  }
  if (to == DType::float32) return {.real = static_cast<float>(number.integer)};
  if (to == DType::float64) return {.real = static_cast<double>(number.integer)};
  return wrapped(number.integer, to);
}

Answer compute(Action action, DType type, Number a, Number b) {
  if (is_comparison(action)) {
    return {truth(is_floating(type) ? compare(action, a.real, b.real)
                                    : compare(action, a.integer, b.integer))};
  }
  if (!is_floating(type)) return {wrapped(compute_integer(action, a.integer, b.integer), type)};
  const Number value = rounded(compute_real(action, a.real, b.real), type);
  const bool is_extreme = action == Action::maximum || action == Action::minimum;
  return is_extreme && are_opposite_zeros(a, b) ? Answer{value, 0} : Answer{value};
}

DType reduced_type(Action action, DType type) {
  switch (action) {
    case Action::sum:
    case Action::prod: return is_floating(type) ? type : DType::int64;
    case Action::min:
    case Action::max: return type;
    case Action::any:
    case Action::all: return DType::bool_;
    default: return DType::int64;
  }
}

Answer reduce(Action action, DType type, Terms terms) {
  const auto is_true = [](Number term) { return term.integer != 0 || term.real != 0; };
  switch (action) {
    case Action::sum:
    case Action::prod: return sum_or_product(action == Action::sum, type, terms);
    case Action::min:
    case Action::max: return extreme(action == Action::max, terms);
    case Action::any: return {truth(std::ranges::any_of(terms, is_true))};
    case Action::all: return {truth(std::ranges::all_of(terms, is_true))};
    default: return {{.integer = position_of_extreme(action == Action::argmax, terms)}};
  }
}

}  // namespace kiln::random_programs
