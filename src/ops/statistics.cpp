// Formulas over the basic reductions.
#include "kiln/statistics.hpp"

#include <limits>
#include <utility>

#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "ops/call.hpp"

namespace kiln::ops {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// One call of a function that reduces: it checks the axes, and then takes the operand.
class Reducing {
 public:
  Reducing(const Signature& function, const Operand& operand, const Axes& axes,
           bool needs_elements = false)
      : call_(function, operand) {
    const Reduced reduced(call_.name(), call_.shape(), axes, keepdims);
    if (needs_elements) reduced.check_elements(call_.name(), call_.shape());
    is_empty_ = reduced.count == 0;
    x_ = AnyArray(converted(take(call_.name(), operand), working_type(call_.type())));
  }

  const AnyArray& x() const { return x_; }
  bool is_empty() const { return is_empty_; }
  bool has_nan() const { return detail::is_inexact(x_.dtype()); }
  AnyArray x_or(double value) const { return has_nan() ? where(isnan(x_), value, x_) : x_; }
  Handle finish(AnyArray result) const {
    return converted(std::move(result).handle(), call_.result_type());
  }

 private:
  Call call_;
  bool is_empty_ = false;
  AnyArray x_;
};

AnyArray count_numbers(const AnyArray& x, const Axes& axes, KeepDims keep) {
  return astype(sum(!isnan(x), axes, keep), real_type(x.dtype()));
}

AnyArray mean_of_numbers(const Reducing& call, const Axes& axes, KeepDims keep) {
  return sum(call.x_or(0), axes, keep) / count_numbers(call.x(), axes, keep);
}

AnyArray variance_of_numbers(const Reducing& call, const Axes& axes, VarianceOptions options,
                             KeepDims keep) {
  const AnyArray& x = call.x();
  const AnyArray distance = abs(where(isnan(x), 0, x - mean_of_numbers(call, axes, keepdims)));
  const AnyArray count = count_numbers(x, axes, keep);
  const AnyArray freedom = count - options.correction;
  return sum(square(distance), axes, keep) / where((freedom > 0) & (count > 0), freedom, nan);
}

/// Takes NaN for the least extreme value there is.
AnyArray extreme_of_numbers(const Reducing& call, bool lowest, const Axes& axes, KeepDims keep) {
  return lowest ? min(call.x_or(infinity), axes, keep) : max(call.x_or(-infinity), axes, keep);
}

Handle extreme(const Reducing& call, bool lowest, const Axes& axes, KeepDims keep) {
  AnyArray found = extreme_of_numbers(call, lowest, axes, keep);
  if (call.has_nan()) found = where(all(isnan(call.x()), axes, keep), nan, std::move(found));
  return call.finish(std::move(found));
}

Handle position(const Reducing& call, bool lowest, const Axes& axes, KeepDims keep) {
  const AnyArray is_extreme = call.x() == extreme_of_numbers(call, lowest, axes, keepdims);
  return call.finish(where(any(is_extreme, axes, keep), argmax(is_extreme, axes, keep), -1));
}

/// The exponents, less the largest, so that none overflows.
AnyArray shifted(const Reducing& call, const Axes& axes) {
  return call.is_empty() ? call.x() : call.x() - max(call.x(), axes, keepdims);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ops::Reducing;

Handle nansum(const Operand& x, const Axes& axes, KeepDims keep) {
  const Reducing call(signatures::nansum, x, axes);
  return call.finish(kiln::sum(call.x_or(0), axes, keep));
}

Handle nanprod(const Operand& x, const Axes& axes, KeepDims keep) {
  const Reducing call(signatures::nanprod, x, axes);
  return call.finish(kiln::prod(call.x_or(1), axes, keep));
}

Handle nanmin(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme({signatures::nanmin, x, axes, true}, /*lowest=*/true, axes, keep);
}

Handle nanmax(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::extreme({signatures::nanmax, x, axes, true}, /*lowest=*/false, axes, keep);
}

Handle nanargmin(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::position({signatures::nanargmin, x, axes, true}, /*lowest=*/true, axes, keep);
}

Handle nanargmax(const Operand& x, const Axes& axes, KeepDims keep) {
  return ops::position({signatures::nanargmax, x, axes, true}, /*lowest=*/false, axes, keep);
}

Handle nanmean(const Operand& x, const Axes& axes, KeepDims keep) {
  const Reducing call(signatures::nanmean, x, axes);
  return call.finish(ops::mean_of_numbers(call, axes, keep));
}

Handle nanvar(const Operand& x, const Axes& axes, VarianceOptions options, KeepDims keep) {
  const Reducing call(signatures::nanvar, x, axes);
  return call.finish(ops::variance_of_numbers(call, axes, options, keep));
}

Handle nanstd(const Operand& x, const Axes& axes, VarianceOptions options, KeepDims keep) {
  const Reducing call(signatures::nanstd, x, axes);
  return call.finish(kiln::sqrt(ops::variance_of_numbers(call, axes, options, keep)));
}

Handle logsumexp(const Operand& x, const Axes& axes, KeepDims keep) {
  const Reducing call(signatures::logsumexp, x, axes);
  if (call.is_empty()) return call.finish(kiln::log(kiln::sum(call.x(), axes, keep)));
  const AnyArray largest = kiln::max(call.x(), axes, keepdims);
  const AnyArray shift = kiln::where(kiln::isfinite(largest), largest, 0);
  AnyArray logarithm = kiln::log(kiln::sum(kiln::exp(call.x() - shift), axes, keep));
  const Shape shape = logarithm.shape();
  return call.finish(std::move(logarithm) + kiln::reshape(shift, shape));
}

Handle softmax(const Operand& x, const Axes& axes) {
  const Reducing call(signatures::softmax, x, axes);
  const AnyArray e = kiln::exp(ops::shifted(call, axes));
  return call.finish(e / kiln::sum(e, axes, keepdims));
}

Handle log_softmax(const Operand& x, const Axes& axes) {
  const Reducing call(signatures::log_softmax, x, axes);
  const AnyArray exponents = ops::shifted(call, axes);
  return call.finish(exponents - kiln::log(kiln::sum(kiln::exp(exponents), axes, keepdims)));
}

Handle isclose(const Operand& x, const Operand& y, CloseOptions options) {
  const ops::Call call(signatures::isclose, x, y);
  auto [a, b] = call.arrays(x, y);
  a = ops::converted(std::move(a), ops::working_type(call.type()));
  b = ops::converted(std::move(b), ops::working_type(call.type()));
  const AnyArray is_near = kiln::abs(a - b) <= options.atol + options.rtol * kiln::abs(b);
  AnyArray is_close = (is_near & kiln::isfinite(b)) | (a == b);
  if (options.equal_nan) is_close = std::move(is_close) | (kiln::isnan(a) & kiln::isnan(b));
  return std::move(is_close).handle();
}

}  // namespace kiln::detail::untyped
