// Medians and quantiles, from the elements on either side of them.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/sorting.hpp"
#include "ops/call.hpp"
#include "ops/scalar.hpp"
#include "ops/sorting/ranks.hpp"

namespace kiln::ops {
namespace {

/// An operand as a matrix, with one row for each result.
class Samples {
 public:
  Samples(const Call& call, const Axes& axes, KeepDims keep)
      : call_(call), reduced_(call.name(), call.shape(), axes, keep) {
    for (const bool is_reduced : {false, true}) {
      for (std::size_t axis = 0; axis < call.shape().size(); ++axis) {
        if (has_axis(reduced_.mask, axis) == is_reduced)
          order_.push_back(static_cast<std::int64_t>(axis));
      }
    }
  }

  /// Of a row's elements.
  std::int64_t count() const { return reduced_.count; }
  /// Of the results.
  const Shape& shape() const { return reduced_.shape; }

  /// As `select_ranks`, in the type that is computed with.
  AnyArray select(const Operand& x, std::span<const std::int64_t> ranks) const {
    AnyArray moved = permute_dims(AnyArray(take(call_.name(), x)), order_);
    AnyArray matrix = reshape(std::move(moved), {element_count(shape()), count()});
    return converted(select_ranks(std::move(matrix), ranks), working_type(call_.type()));
  }

  /// From `values`, which has a column of results for each statistic of the selected elements.
  Handle finish(AnyArray values, const AnyArray& selected, const Shape& shape) const {
    const AnyArray last = selected(slice(), slice(-1, {}));
    values = where(isnan(last), last, std::move(values));
    AnyArray result = astype(transpose(std::move(values)), call_.type());
    // Left lazy, it would keep the sorted rows alive.
    eval(result);
    return reshape(std::move(result), shape).handle();
  }

  Handle undefined(const Operand& x, const Shape& shape) const {
    const double nan = std::numeric_limits<double>::quiet_NaN();
    return filled(to_constant(call_.name(), nan, call_.type()), shape,
                  graph::place_of(peek(call_.name(), x)));
  }

 private:
  const Call& call_;
  Reduced reduced_;
  Shape order_;  ///< Of the axes, with the reduced ones last.
};

/// For each quantile, the two elements that it lies between, and how far it is from the first.
struct Neighbours {
  Neighbours(const Fractions& fractions, std::int64_t count, QuantileMethod method) {
    for (const double fraction : fractions.list()) {
      const double place = moved(fraction * static_cast<double>(count - 1), method);
      ranks.push_back(static_cast<std::int64_t>(std::floor(place)));
      ranks.push_back(static_cast<std::int64_t>(std::ceil(place)));
      weights.push_back(place - std::floor(place));
    }
  }

  static double moved(double place, QuantileMethod method) {
    switch (method) {
      case QuantileMethod::lower: return std::floor(place);
      case QuantileMethod::higher: return std::ceil(place);
      case QuantileMethod::nearest: return place - std::remainder(place, 1.0);  // Halves to even.
      case QuantileMethod::midpoint: return (std::floor(place) + std::ceil(place)) / 2;
      default: return place;
    }
  }

  std::vector<std::int64_t> ranks;  ///< In pairs.
  std::vector<double> weights;
};

template <class T>
AnyArray uploaded(const std::vector<T>& values, const Handle& beside) {
  return AnyArray(
      graph::upload(values.data(), dtype_of<T>, {values.size()}, graph::place_of(beside)));
}

/// Measuring from the nearer end keeps it monotonic, and exact at both.
AnyArray interpolate(const AnyArray& a, const AnyArray& b, const AnyArray& weight) {
  const AnyArray gap = b - a;
  AnyArray between = where(weight < 0.5, a + gap * weight, b - gap * (1 - weight));
  AnyArray unbounded = where(a == b, a, a * (1 - weight) + b * weight);
  return where(isfinite(gap), std::move(between), std::move(unbounded));
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle median(const Operand& x, const Axes& axes, KeepDims keep) {
  const ops::Call call(signatures::median, x);
  const ops::Samples samples(call, axes, keep);
  if (element_count(call.shape()) == 0) return samples.undefined(x, samples.shape());
  const std::int64_t count = samples.count();
  const AnyArray selected = samples.select(x, std::array{(count - 1) / 2, count / 2});
  const auto column = [&](int k) { return selected(slice(), k, newaxis); };
  AnyArray middle = count % 2 == 1 ? column(0) : (column(0) + column(1)) / 2;
  return samples.finish(std::move(middle), selected, samples.shape());
}

Handle quantile(const Operand& x, const Fractions& fractions, const Axes& axes,
                QuantileOptions options, KeepDims keep) {
  const ops::Call call(signatures::quantile, x);
  const ops::Samples samples(call, axes, keep);
  for (const double fraction : fractions.list()) {
    if (std::isnan(fraction) || fraction < 0 || fraction > 1)
      fail<ValueError>("quantile: the fraction {} is not from 0 to 1", fraction);
  }
  Shape shape;
  if (!fractions.is_single()) shape.push_back(std::ssize(fractions.list()));
  ops::check_rank(call.name(), shape.size() + samples.shape().size());
  for (const std::int64_t extent : samples.shape()) shape.push_back(extent);
  check_shape(call.name(), shape, call.result_type());
  if (samples.count() == 0 || element_count(shape) == 0) return samples.undefined(x, shape);

  const ops::Neighbours neighbours(fractions, samples.count(), options.method);
  const AnyArray selected = samples.select(x, neighbours.ranks);
  const Handle& rows = selected.handle();
  const std::vector<double>& weights = neighbours.weights;
  AnyArray values = ops::interpolate(
      selected(slice(), slice(0, -1, 2)), selected(slice(), slice(1, -1, 2)),
      call.type() == DType::float64
          ? ops::uploaded(weights, rows)
          : ops::uploaded(std::vector<float>(weights.begin(), weights.end()), rows));
  return samples.finish(std::move(values), selected, shape);
}

}  // namespace kiln::detail::untyped
