// Reductions, and the statistics made of them.
#include "kiln/reduction.hpp"

#include <limits>
#include <utility>

#include "kiln/operators.hpp"
#include "ops/call.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

using graph::Reduction;
using schedule::finds_position;

Reduced reduced_by(const Call& call, const Axes& axes, KeepDims keep) {
  Reduced reduced(call.name(), call.shape(), axes, keep);
  check_shape(call.name(), reduced.shape, call.result_type());
  return reduced;
}

/// Also covers what the graph leaves out: no axes, and no elements.
AnyArray reduce(Reduction reduction, AnyArray x, const Reduced& reduced) {
  const DType type = finds_position(reduction) ? DType::int64 : x.dtype();
  if (x.size() == 0 || (reduced.mask == 0 && finds_position(reduction))) {
    const bool one = reduction == Reduction::prod || reduction == Reduction::min;
    return AnyArray(
        filled(to_constant("reduce", one, type), reduced.shape, graph::place_of(x.handle())));
  }
  if (reduced.mask == 0) return std::move(x).copy();
  return AnyArray(graph::reduce(reduction, std::move(x).handle(), reduced.mask, reduced.shape));
}

AnyArray take_widened(const Call& call, const Operand& x) {
  return AnyArray(converted(take(call.name(), x), working_type(call.type())));
}

Handle finish(const Call& call, AnyArray result) {
  return converted(std::move(result).handle(), call.result_type());
}

Handle fold(const Signature& function, Reduction reduction, const Operand& x, const Axes& axes,
            KeepDims keep) {
  const Call call(function, x);
  const Reduced reduced = reduced_by(call, axes, keep);
  return finish(call, reduce(reduction, take_widened(call, x), reduced));
}

Handle extreme(const Signature& function, Reduction reduction, const Operand& x, const Axes& axes,
               KeepDims keep) {
  const Call call(function, x);
  const Reduced reduced = reduced_by(call, axes, keep);
  reduced.check_elements(call.name(), call.shape());
  return finish(call, reduce(reduction, take_widened(call, x), reduced));
}

AnyArray average(AnyArray x, const Reduced& reduced) {
  AnyArray total = reduce(Reduction::sum, std::move(x), reduced);
  if (!is_complex(total.dtype())) return std::move(total) / reduced.count;
  // A complex division would let an infinite part spoil the other.
  return make_complex(real(total) / reduced.count, imag(total) / reduced.count);
}

/// Two passes, as the mean of squares less the squared mean cancels badly.
AnyArray variance(const Call& call, const Operand& x, const Axes& axes, VarianceOptions options,
                  KeepDims keep) {
  const Reduced reduced = reduced_by(call, axes, keep);
  AnyArray values = take_widened(call, x);
  AnyArray centre = average(values, reduced_by(call, axes, keepdims));
  AnyArray squares = squared_magnitude(std::move(values) - std::move(centre));
  const double freedom = static_cast<double>(reduced.count) - options.correction;
  return reduce(Reduction::sum, std::move(squares), reduced) /
         (freedom > 0 ? freedom : std::numeric_limits<double>::quiet_NaN());
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using graph::Reduction;
using ops::Call;

Handle sum(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::fold(signatures::sum, Reduction::sum, x, axes, keep);
}

Handle prod(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::fold(signatures::prod, Reduction::prod, x, axes, keep);
}

Handle any(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::fold(signatures::any, Reduction::max, x, axes, keep);
}

Handle all(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::fold(signatures::all, Reduction::min, x, axes, keep);
}

Handle min(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme(signatures::min, Reduction::min, x, axes, keep);
}

Handle max(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme(signatures::max, Reduction::max, x, axes, keep);
}

Handle argmin(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme(signatures::argmin, Reduction::argmin, x, axes, keep);
}

Handle argmax(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme(signatures::argmax, Reduction::argmax, x, axes, keep);
}

Handle mean(const Operand& x, const Axes& axes, KeepDims keep) {
  const Call call(signatures::mean, x);
  const ops::Reduced reduced = ops::reduced_by(call, axes, keep);
  return ops::finish(call, ops::average(ops::take_widened(call, x), reduced));
}

Handle var(const Operand& x, const Axes& axes, VarianceOptions options, KeepDims keep) {
  const Call call(signatures::var, x);
  return ops::finish(call, ops::variance(call, x, axes, options, keep));
}

Handle stddev(const Operand& x, const Axes& axes, VarianceOptions options, KeepDims keep) {
  const Call call(signatures::stddev, x);
  return ops::finish(call, kiln::sqrt(ops::variance(call, x, axes, options, keep)));
}

}  // namespace kiln::detail::untyped
