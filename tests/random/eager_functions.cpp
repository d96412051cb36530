// Sources, conversions, searches, products, and the functions of rows. The types of results follow
// kiln's own rules, which tests/ops checks against NumPy's.
#include "random/eager_functions.hpp"

#include <algorithm>
#include <cmath>

#include "kiln/searching.hpp"
#include "kiln/sorting.hpp"
#include "kiln/statistics.hpp"
#include "random/eager_arithmetic.hpp"
#include "random/eager_rows.hpp"

namespace kiln::random_programs {
namespace {

using enum Action;

detail::Rule rule_of(Action action) {
  switch (action) {
#define KILN_ROW(name, rule, ...) \
  case name: return detail::rules::rule;
    // NOLINTBEGIN(bugprone-branch-clone)
    KILN_REDUCTIONS(KILN_ROW)
    KILN_ROW_FUNCTIONS(KILN_ROW)
    // NOLINTEND(bugprone-branch-clone)
#undef KILN_ROW
    default: return {};
  }
}

detail::Typing typing_of(const Step& step, const EagerArray& x) {
  const detail::Typing typing = detail::resolve(rule_of(step.action), {{x.type, false}});
  require(typing.accepted);
  return typing;
}

Expectation integers(const Integers& values, const Integers& shape) {
  Expectation result{DType::int64, shape};
  result.answers.reserve(values.size());
  for (const std::int64_t value : values) result.answers.push_back({{value}});
  return result;
}

Expectation integers(const Integers& values) { return integers(values, {std::ssize(values)}); }

Expectation distinct(Action action, const EagerArray& x) {
  const Numbers elements = x.elements();
  require(is_real(x.type) || std::ranges::none_of(elements, is_nan));
  Numbers values;
  Integers firsts;
  Integers counts;
  Integers inverse(elements.size());
  for (const std::int64_t i : sorting_order(elements, x.type)) {
    if (values.empty() || !is_equal(values.back(), elements[i])) {
      values.push_back(elements[i]);
      firsts.push_back(i);
      counts.push_back(0);
    }
    ++counts.back();
    inverse[i] = std::ssize(values) - 1;
  }
  if (action == unique_values) return Expectation::exactly(x.type, {std::ssize(values)}, values);
  if (action == unique_inverse) return integers(inverse, x.shape);
  return integers(action == unique_counts ? counts : firsts);
}

Expectation nonzero_along(const EagerArray& x, std::int64_t axis) {
  const std::int64_t length = x.extent(axis);
  const std::int64_t inner = size_of(std::span(x.shape).subspan(axis + 1));
  const Numbers elements = x.elements();
  Integers positions;
  for (std::int64_t i = 0; i < std::ssize(elements); ++i) {
    if (is_true(elements[i])) positions.push_back(i / inner % length);
  }
  return integers(positions);
}

Expectation binned(Action action, const EagerArray& x) {
  require(action == histogram ? is_real(x.type) : is_integer(x.type) && x.ndim() == 1);
  Integers counts(action == histogram ? 8 : 0);
  for (const Number element : x.elements()) {
    const long double value = widened(element, x.type).real();
    if (action == bincount) {
      require(value >= 0 && value < 70'000);
      if (element.integer >= std::ssize(counts)) counts.resize(element.integer + 1);
      ++counts[element.integer];
    } else if (value >= -4 && value <= 4) {
      ++counts[static_cast<std::size_t>(std::min(std::floor(value), 3.0L) + 4)];
    }
  }
  return integers(counts);
}

Expectation looked_up(const Step& step, const EagerArray& x, const EagerArray& set) {
  require(x.type == set.type && is_real(x.type));
  const auto precedes = [&](Number a, Number b) {
    return is_nan(b) ? !is_nan(a) : is_less(a, b, x.type);
  };
  Numbers sorted = set.elements();
  std::ranges::sort(sorted, precedes);
  Expectation result = Expectation::of(x);
  result.type = step.action == isin ? DType::bool_ : DType::int64;
  for (Answer& answer : result.answers) {
    const auto [first, last] = std::ranges::equal_range(sorted, answer.value, precedes);
    answer.value = step.action == isin
                       ? truth((first != last && !is_nan(answer.value)) != step.flag)
                       : Number{(step.flag ? last : first) - sorted.begin()};
  }
  return result;
}

/// Which NaN an operation gives is left open, so no program may look at the bits of one.
Expectation reinterpreted(const Step& step, const EagerArray& x) {
  const Numbers elements = x.elements();
  Integers shape = x.shape;
  require(!is_bool(step.type) && (is_exact(x.type) || !x.storage->is_uncertain));
  require(!elements.empty() && (is_exact(step.type) || !x.storage->is_uncertain));
  if (itemsize(step.type) != itemsize(x.type)) {
    const std::int64_t row_bytes = x.extent(x.ndim() - 1) * itemsize(x.type);
    require(step.action == regroup_bytes && row_bytes % itemsize(step.type) == 0);
    shape.back() = row_bytes / itemsize(step.type);
  }
  const Numbers values = from_bytes(to_bytes(elements, x.type), step.type);
  require(std::ranges::none_of(elements, is_nan) && std::ranges::none_of(values, is_nan));
  return Expectation::exactly(step.type, shape, values);
}

bool is_close(DType type, Number a, Number b) {
  const auto apply = [&](Action action, Number x, Number y = {}) {
    return compute(action, type, x, y).value;
  };
  const Number slack = apply(multiply, rounded(Wide(1e-5), type), apply(abs, b));
  const double distance = apply(abs, apply(subtract, a, b)).real;
  return is_equal(a, b) ||
         (is_finite(b) && distance <= apply(add, rounded(Wide(1e-8), type), slack).real);
}

/// These are the functions of custom_functions.hpp.
Expectation paired(const Step& step, const EagerArray& x, const EagerArray& y) {
  const DType type = x.type;
  require(y.type == type &&
          (type == DType::float32 || (step.action == isclose && type == DType::float64)));
  Expectation result{type, common_shape(x.shape, y.shape)};
  if (step.action == isclose) result.type = DType::bool_;
  if (step.action == map_to_struct && step.flag) result.type = DType::int16;
  const Numbers a = x.elements_as(type, result.shape);
  const Numbers b = y.elements_as(type, result.shape);
  result.answers.resize(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    Number& value = result.answers[i].value;
    if (step.action == isclose) {
      value = truth(is_close(type, a[i], b[i]));
    } else if (step.action == map_to_struct && step.flag) {
      value = converted(b[i], type, DType::int16);
    } else {
      value = compute(step.flag ? multiply : subtract, type, a[i], b[i]).value;
    }
  }
  return result;
}

Expectation traced(const Step& step, const EagerArray& x) {
  require(x.type == DType::int32);
  const Numbers elements = x.elements();
  const std::int64_t count = std::ssize(elements);
  Expectation result = Expectation::of(x);
  for (std::int64_t i = 0; i < count; ++i) {
    Number& value = result.answers[i].value;
    if (step.action == kernel) {
      const std::int64_t mirrored = i / 16 * 16 + 15 - i % 16;
      value = mirrored < count ? elements[mirrored] : Number{-1};
      continue;
    }
    for (std::int64_t turn = 0; turn < step.n && value.integer > 1; ++turn)
      value = wrapped(value.integer % 2 == 0 ? value.integer / 2 : value.integer * 3 + 1, x.type);
  }
  return result;
}

}  // namespace

Expectation eager_source(const Step& step) {
  const DType type = step.type;
  check_size(step.list);
  const std::int64_t count = size_of(step.list);
  if (step.action == upload || step.action == wrap)
    return Expectation::exactly(type, step.list, random_elements(type, count, step.n));
  require(step.action != arange || (itemsize(type) >= 4 && is_real(type)));
  require(step.action != eye || step.list.size() == 2);
  require(step.action != linspace || (step.list.size() == 1 && count > 1));
  require(step.action < linspace || is_floating(type));
  Expectation result{type, step.list, Answers(count)};
  for (std::int64_t i = 0; i < count; ++i) {
    Answer& answer = result.answers[i];
    const auto whole = [&](std::int64_t value) { return converted({value}, DType::int64, type); };
    if (step.action == full) answer.value = whole(step.n);
    if (step.action == arange) answer.value = whole(i);
    if (step.action == eye)
      answer.value = whole(i % step.list[1] - i / step.list[1] == step.n ? 1 : 0);
    if (step.action == uniform) answer = {{.real = 0.5}, 0.5};
    if (step.action == linspace) {
      const auto span = static_cast<long double>(step.n + 2);
      answer = near(span * i / (count - 1) - 2, type, 4 * span * Precision(type).epsilon);
    }
  }
  return result;
}

Expectation eager_reduction(const Step& step, const EagerArray& x) {
  const detail::Typing typing = typing_of(step, x);
  require(step.axes.empty() || step.axes.back() < x.ndim());
  Expectation result{typing.result};
  Integers order;
  std::int64_t length = 1;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    const bool is_kept = std::ranges::count(step.axes, axis) == 0;
    if (is_kept) order.push_back(axis);
    if (is_kept || step.flag) result.shape.push_back(is_kept ? x.shape[axis] : 1);
    if (!is_kept) length *= x.shape[axis];
  }
  order.insert(order.end(), step.axes.begin(), step.axes.end());
  const EagerArray rows = x.permuted(order);
  const Numbers terms = rows.elements_as(typing.computation, rows.shape);
  if (terms.empty()) reduce_row(step, typing.computation, Numbers(length));  // It may throw.
  for (std::int64_t row = 0; row < size_of(result.shape); ++row) {
    result.answers.push_back(
        reduce_row(step, typing.computation, std::span(terms).subspan(row * length, length)));
  }
  return result;
}

Expectation eager_row_function(const Step& step, const EagerArray& x) {
  const detail::Typing typing = typing_of(step, x);
  const std::int64_t length = x.extent(step.axis());
  const std::int64_t inner = size_of(std::span(x.shape).subspan(step.axis() + 1));
  const std::int64_t outer = size_of(std::span(x.shape).first(step.axis()));
  const EagerArray rows = x.with_axis_moved(step.axis(), x.ndim() - 1);
  const Numbers terms = rows.elements_as(typing.computation, rows.shape);

  Expectation result{typing.result, x.shape};
  const std::int64_t new_length =
      std::ssize(transform_row(step, typing.computation, Numbers(length)));
  result.shape[step.axis()] = new_length;
  result.answers.resize(size_of(result.shape));
  for (std::int64_t row = 0; row < outer * inner; ++row) {
    const Answers answers =
        transform_row(step, typing.computation, std::span(terms).subspan(row * length, length));
    for (std::int64_t i = 0; i < new_length; ++i)
      result.answers[(row / inner * new_length + i) * inner + row % inner] = answers[i];
  }
  return result;
}

Expectation eager_search(const Step& step, const Arrays& operands) {
  const EagerArray& x = operands.front();
  if (step.action >= isin) return looked_up(step, x, operands[1]);
  // The shape of a result must not depend on which right answer kiln chose earlier.
  require(step.action == histogram || !x.storage->is_uncertain);
  if (step.action == nonzero) return nonzero_along(x, step.axis());
  return step.action > nonzero ? binned(step.action, x) : distinct(step.action, x);
}

// Each product is a `vecdot` of views, without the conjugate.
Expectation eager_product(const Step& step, EagerArray a, EagerArray b) {
  require(a.ndim() > 0 && b.ndim() > 0 &&
          (step.action != einsum || (a.ndim() > 1 && b.ndim() > 1)));
  if (step.action == tensordot) {
    b = b.with_axis_moved(0, b.ndim() - 1);
    for (std::int64_t i = 1; i < b.ndim(); ++i) a = a.with_new_axis(a.ndim() - 1);
  } else if (step.action != vecdot && b.ndim() > 1) {
    if (step.action == matmul) b = b.with_axis_moved(b.ndim() - 2, b.ndim() - 1);
    if (a.ndim() > 1) {
      a = a.with_new_axis(a.ndim() - 1);
      b = b.with_new_axis(b.ndim() - 2);
    }
  }
  const std::int64_t length = a.shape.back();
  require(b.shape.back() == length);
  const DType type = result_type(a.type, b.type);
  const Numbers x = a.elements_as(type, a.shape);
  const Numbers y = b.elements_as(type, b.shape);
  const Integers a_rows(a.shape.begin(), a.shape.end() - 1);
  const Integers b_rows(b.shape.begin(), b.shape.end() - 1);
  Expectation result{type, common_shape(a_rows, b_rows)};
  require(size_of(result.shape) * length <= 4 * max_elements);
  const auto rows_in = [&](const Integers& shape) {
    return EagerArray::holding(type, shape, Numbers(size_of(shape))).broadcast(result.shape).places;
  };
  const Integers left = rows_in(a_rows);
  const Integers right = rows_in(b_rows);
  for (std::size_t i = 0; i < left.size(); ++i) {
    Sum total(type);
    for (std::int64_t k = 0; k < length; ++k) {
      Number factor = x[left[i] * length + k];
      if (step.action == vecdot && is_complex(type)) factor.imag = -factor.imag;
      total.add_product(factor, y[right[i] * length + k]);
    }
    result.answers.push_back(total.answer());
  }
  return result;
}

Expectation eager_conversion(const Step& step, const Arrays& operands) {
  const EagerArray& x = operands.front();
  switch (step.action) {
    case copy: return Expectation::of(x);
    case astype: return Expectation::exactly(step.type, x.shape, x.elements_as(step.type, x.shape));
    case reinterpret:
    case regroup_bytes: return reinterpreted(step, x);
    case map_with_loop:
    case kernel: return traced(step, x);
    default: return paired(step, x, operands[1]);
  }
}

}  // namespace kiln::random_programs
