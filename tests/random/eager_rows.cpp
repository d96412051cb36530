// Each floating-point result is computed in `long double`, with a bound on what rounding can do.
#include "random/eager_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "random/eager_arithmetic.hpp"
#include "random/eager_array.hpp"

namespace kiln::random_programs {
namespace {

using enum Action;

/// Sums of multiples of this are exact while they are small.
constexpr long double grain = 1.0 / 16;

Precision working_precision(DType type) { return Precision(is_half(type) ? DType::float32 : type); }

/// Relative to the magnitudes. No term passes through more additions, at the lengths tested here.
long double summing_error(DType type, std::int64_t count) {
  return static_cast<long double>(std::min<std::int64_t>(count, 1024) + 4) *
         working_precision(type).epsilon;
}

long double size_of_parts(Wide z) { return std::abs(z.real()) + std::abs(z.imag()); }
bool is_multiple(long double value, long double unit) {
  return std::rint(value / unit) * unit == value;
}
Answer not_a_number() { return {{.real = NAN}}; }

class Product {
 public:
  explicit Product(DType type) : type_(type) {}

  void add(Number term) {
    ++count_;
    bits_ *= static_cast<std::uint64_t>(term.integer);
    if (is_exact(type_)) return;
    const Wide factor = widened(term, type_);
    total_ = is_complex(type_) ? total_ * factor : total_.real() * factor.real();
    is_finite_ = is_finite_ && is_finite(term);
    if (!is_finite(term) || !is_true(term)) return;
    const long double size = std::abs(factor);
    (size > 1 ? growth_ : decay_) *= size;
    is_whole_ = is_whole_ && is_multiple(term.real, 1);
  }

  Answer answer() const {
    if (is_exact(type_)) return {wrapped(bits_, type_)};
    const Precision precision = working_precision(type_);
    if (growth_ > precision.largest / 4 || decay_ < precision.smallest * 4) return anything();
    if (is_complex(type_) && !is_finite_) return anything();
    const bool is_sure =
        !std::isnormal(total_.real()) || (is_whole_ && growth_ < 1 / precision.epsilon);
    if (is_sure && !is_complex(type_)) return {rounded(total_, type_)};
    return near(total_, type_, 2 * count_ * precision.epsilon * size_of_parts(total_));
  }

 private:
  DType type_;
  std::uint64_t bits_ = 1;
  Wide total_ = 1;
  long double count_ = 0;
  long double growth_ = 1;  // The extremes that some order's partial products reach.
  long double decay_ = 1;
  bool is_whole_ = true;
  bool is_finite_ = true;
};

/// Keeps the first NaN, or else the first extreme.
class Extreme {
 public:
  Extreme(DType type, bool is_greatest) : type_(type), is_greatest_(is_greatest) {}

  void add(Number term) {
    const bool is_better = is_greatest_ ? is_less(best_, term, type_) : is_less(term, best_, type_);
    if (count_ == 0 || (!is_nan(best_) && (is_better || is_nan(term)))) {
      best_ = term;
      position_ = count_;
      has_rival_ = false;
    }
    has_rival_ = has_rival_ || are_opposite_zeros(best_.real, term.real);
    ++count_;
  }

  Answer answer() const { return has_rival_ ? Answer{best_, 0} : Answer{best_}; }
  std::int64_t position() const { return position_; }

 private:
  DType type_;
  bool is_greatest_;
  Number best_;
  std::int64_t position_ = 0;
  std::int64_t count_ = 0;
  bool has_rival_ = false;
};

template <class Total>
Total folded(Total total, Terms terms) {
  for (const Number term : terms) total.add(term);
  return total;
}

template <class Total>
Answers running(Total total, Terms terms, bool includes_initial = false) {
  Answers answers;
  answers.reserve(terms.size() + 1);
  if (includes_initial) answers.push_back(total.answer());
  for (const Number term : terms) {
    total.add(term);
    answers.push_back(total.answer());
  }
  return answers;
}

/// What a formula gives if some term keeps it from having a bounded error.
std::optional<Answer> unbounded(DType type, Terms terms) {
  if (std::ranges::any_of(terms, is_nan)) return is_complex(type) ? anything() : not_a_number();
  const double limit = std::sqrt(working_precision(type).largest) / 4096;
  const auto is_huge = [&](Number x) { return std::abs(x.real) + std::abs(x.imag) > limit; };
  if (std::ranges::any_of(terms, is_huge)) return anything();
  return std::nullopt;
}

Answer moment(Action action, DType type, Terms terms) {
  if (terms.empty()) return is_complex(type) ? anything() : not_a_number();
  if (const auto answer = unbounded(type, terms)) return *answer;
  const auto count = static_cast<long double>(terms.size());
  const long double relative = summing_error(type, std::ssize(terms));
  Wide centre = 0;
  long double slack = 0;
  for (const Number term : terms) {
    centre += widened(term, type) / count;
    slack += relative * size_of_parts(widened(term, type)) / count;
  }
  if (action == mean) return near(centre, type, slack);
  long double variance = 0;
  for (const Number term : terms) variance += std::norm(widened(term, type) - centre) / count;
  const long double error =
      2 * relative * variance + 4 * slack * slack + working_precision(type).smallest;
  if (action == var) return near(variance, real_type(type), error);
  const long double spread =
      std::sqrt(variance + error) - std::sqrt(std::max(variance - error, 0.0L));
  return near(std::sqrt(variance), real_type(type), spread);
}

/// The greatest term, and the logarithm of the sum of exponentials that it leaves.
std::pair<long double, long double> log_sum(Terms terms) {
  const double top = std::ranges::max(terms, {}, &Number::real).real;
  long double total = 0;
  for (const Number term : terms) total += std::exp(static_cast<long double>(term.real) - top);
  return {top, std::log(total)};
}

Answer log_of_exponential_sum(DType type, Terms terms) {
  if (terms.empty()) return {{.real = -INFINITY}};
  if (const auto answer = unbounded(type, terms)) return *answer;
  const auto [top, rest] = log_sum(terms);
  return near(top + rest, type, summing_error(type, std::ssize(terms) + 32) * 2 * (1 + rest));
}

Answers normalised(bool is_logarithm, DType type, Terms terms) {
  if (terms.empty()) return {};
  if (const auto answer = unbounded(type, terms)) return Answers(terms.size(), *answer);
  const auto [top, rest] = log_sum(terms);
  Answers answers;
  answers.reserve(terms.size());
  for (const Number term : terms) {
    const long double logarithm = term.real - top - rest;
    const long double error = summing_error(type, std::ssize(terms) + 32) * 2 * (1 - logarithm);
    const long double value = std::exp(logarithm);
    answers.push_back(is_logarithm ? near(logarithm, type, error)
                                   : near(value, type, error * value));
  }
  return answers;
}

Answer at_fraction(long double fraction, DType type, Terms terms) {
  if (terms.empty()) return not_a_number();
  if (const auto answer = unbounded(type, terms)) return *answer;
  const Integers order = sorting_order(terms, type);
  const long double place = fraction * static_cast<long double>(terms.size() - 1);
  const long double low = terms[order[static_cast<std::size_t>(std::floor(place))]].real;
  const long double high = terms[order[static_cast<std::size_t>(std::ceil(place))]].real;
  return near(low + (high - low) * (place - std::floor(place)), type,
              4 * working_precision(type).epsilon * (std::abs(low) + std::abs(high)));
}

/// The reductions that skip NaN are listed in the order of their namesakes.
Answer reduce_numbers(const Step& step, DType type, Terms terms) {
  constexpr int distance = static_cast<int>(nansum) - static_cast<int>(sum);
  const Step plain{static_cast<Action>(static_cast<int>(step.action) - distance)};
  Numbers numbers;
  Integers positions;
  for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
    if (is_nan(terms[i])) continue;
    numbers.push_back(terms[i]);
    positions.push_back(i);
  }
  const bool finds_position = plain.action == argmin || plain.action == argmax;
  if (numbers.empty() && !terms.empty() && Actions{min, argmax}.has(plain.action))
    return finds_position ? Answer{{.integer = -1}} : not_a_number();
  Answer answer = reduce_row(plain, type, numbers);
  if (finds_position) answer.value.integer = positions[answer.value.integer];
  return answer;
}

Answers ordered(const Step& step, DType type, Terms terms) {
  Integers order = sorting_order(terms, type, step.flag);
  if (step.action >= top_k) {
    require(step.n <= std::ssize(terms));
    order.resize(step.n);
  }
  Answers answers;
  answers.reserve(order.size());
  const bool gives_values = step.action == sort || step.action == top_k;
  for (const std::int64_t i : order) answers.push_back({gives_values ? terms[i] : Number{i}});
  return answers;
}

}  // namespace

void Sum::add(Number term) {
  bits_ += static_cast<std::uint64_t>(term.integer);
  if (!is_exact(type_)) add_inexact({term.real, term.imag}, size_of_parts({term.real, term.imag}));
}

void Sum::add_product(Number a, Number b) {
  bits_ += static_cast<std::uint64_t>(a.integer) * static_cast<std::uint64_t>(b.integer);
  if (is_exact(type_)) return;
  const Wide x(a.real, a.imag);
  const Wide y(b.real, b.imag);
  for (const double part : {a.real, a.imag, b.real, b.imag})
    is_coarse_ = is_coarse_ && is_multiple(part, 0.25);
  has_negative_zero_ = true;
  add_inexact(is_complex(type_) ? x * y : x.real() * y.real(), size_of_parts(x) * size_of_parts(y));
  if (is_complex(type_) && !(is_finite(a) && is_finite(b))) magnitude_ = INFINITY;
}

void Sum::add_inexact(Wide term, long double magnitude) {
  ++count_;
  total_ += term;
  for (const long double part : {term.real(), term.imag()}) {
    has_negative_zero_ = has_negative_zero_ || (part == 0 && std::signbit(part));
    is_coarse_ = is_coarse_ && (!std::isfinite(part) || is_multiple(part, grain));
  }
  if (std::isfinite(magnitude) || is_complex(type_)) magnitude_ += magnitude;
}

Answer Sum::answer() const {
  if (is_exact(type_)) return {wrapped(bits_, type_)};
  const Precision precision = working_precision(type_);
  if (!(magnitude_ < precision.largest / 2)) return anything();
  const Number value = rounded(total_, type_);
  if (!std::isfinite(total_.real())) return {value};
  if (!is_coarse_ || magnitude_ >= grain / precision.epsilon)
    return near(total_, type_, summing_error(type_, count_) * magnitude_);
  const bool has_zero = value.real == 0 || (is_complex(type_) && value.imag == 0);
  return has_zero && has_negative_zero_ ? Answer{value, 0} : Answer{value};
}

Integers sorting_order(Terms terms, DType type, bool descending) {
  Integers order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::int64_t i, std::int64_t j) {
    if (is_nan(terms[i]) != is_nan(terms[j])) return is_nan(terms[j]);
    if (is_nan(terms[i]) || is_equal(terms[i], terms[j])) return i < j;
    return is_less(terms[i], terms[j], type) != descending;
  });
  return order;
}

Answer reduce_row(const Step& step, DType type, Terms terms) {
  const Action action = step.action;
  require(!terms.empty() || !Actions{min, argmax}.has(action));
  switch (action) {
    case sum: return folded(Sum(type), terms).answer();
    case prod: return folded(Product(type), terms).answer();
    case min:
    case max: return folded(Extreme(type, action == max), terms).answer();
    case argmin:
    case argmax: return {{folded(Extreme(type, action == argmax), terms).position()}};
    case mean:
    case var:
    case stddev: return moment(action, type, terms);
    case any: return {truth(std::ranges::any_of(terms, is_true))};
    case all: return {truth(std::ranges::all_of(terms, is_true))};
    case count_nonzero: return {{std::ranges::count_if(terms, is_true)}};
    case logsumexp: return log_of_exponential_sum(type, terms);
    case median: return at_fraction(0.5, type, terms);
    case quantile: return at_fraction(static_cast<long double>(step.n) / 8, type, terms);
    case reduce: {
      require(type == DType::int32);
      Number total;
      for (const Number term : terms) total.integer ^= term.integer;
      return {total};
    }
    default: return reduce_numbers(step, type, terms);
  }
}

Answers transform_row(const Step& step, DType type, Terms terms) {
  Answers answers;
  switch (step.action) {
    case softmax:
    case log_softmax: return normalised(step.action == log_softmax, type, terms);
    case cumulative_sum: return running(Sum(type), terms, step.flag);
    case cumulative_prod: return running(Product(type), terms, step.flag);
    case cumulative_max:
    case cumulative_min: return running(Extreme(type, step.action == cumulative_max), terms);
    case scan: {
      require(type == DType::int32);
      Number last;
      for (const Number term : terms)
        answers.push_back({last = term.integer % 2 != 0 ? term : last});
      return answers;
    }
    case diff:
      for (std::size_t i = 1; i < terms.size(); ++i)
        answers.push_back(
            compute(is_bool(type) ? not_equal : subtract, type, terms[i], terms[i - 1]));
      return answers;
    default: return ordered(step, type, terms);
  }
}

}  // namespace kiln::random_programs
