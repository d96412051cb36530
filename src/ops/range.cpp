// Lazy arithmetic progressions: `arange` and `linspace`.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/format.hpp"
#include "kiln/creation.hpp"
#include "kiln/operators.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/scalar.hpp"

namespace kiln {
namespace {

using detail::Scalar;
using ops::converted;
using ops::real_of;
using ops::WideInteger;

/// Beyond the range of every integer type, and safe to subtract.
WideInteger truncated(double value) {
  return static_cast<WideInteger>(std::clamp(value, -0x1p65, 0x1p65));
}

/// The arguments of `arange`, which are handled exactly if all are integers.
class Steps {
 public:
  Steps(const Scalar& start, const Scalar& stop, const Scalar& step)
      : start_(start), stop_(stop), step_(step) {
    for (const Scalar& value : {start, stop, step}) {
      if (is_complex(value.type)) fail<TypeError>("arange: takes real bounds, not {}", value.type);
      if (!std::isfinite(value.real)) fail<ValueError>("arange: {} is not finite", value.real);
      exact_ = exact_ && !is_floating(value.type);
    }
    if (real_of(step) == 0) fail<ValueError>("arange: the step cannot be 0");
  }

  /// Saturates, so that too many are refused as too large a shape.
  std::int64_t count() const {
    const auto [start, stop, step] = std::array{real_of(start_), real_of(stop_), real_of(step_)};
    const WideInteger count = exact_ ? exact_count() : truncated(std::ceil((stop - start) / step));
    return static_cast<std::int64_t>(
        std::clamp<WideInteger>(count, 0, ops::range_of(DType::int64).highest));
  }

  /// As in NumPy, the first two values are converted to the type, and their difference is the step.
  AnyArray integers(AnyArray positions, DType type) const {
    const std::int64_t count = positions.size();
    const WideInteger first = exact_ ? ops::integer_of(start_) : truncated(real_of(start_));
    const WideInteger step = exact_ ? ops::integer_of(step_) : truncated(second()) - first;
    if (count > 0) {
      ops::check_range("arange", first, type);
      ops::check_range("arange", first + (count - 1) * step, type);
    }
    // Wrapping is harmless, since the type holds every result.
    if (step != 1) positions = std::move(positions) * static_cast<std::int64_t>(step);
    if (first != 0) positions = std::move(positions) + static_cast<std::int64_t>(first);
    return converted(std::move(positions), type);
  }

  template <class Float>
  AnyArray floats(AnyArray positions, DType type) const {
    const auto first = static_cast<Float>(real_of(start_));
    const Float step = positions.size() > 1 ? static_cast<Float>(second()) - first : 0;
    return converted(converted(std::move(positions), dtype_of<Float>) * step + first, type);
  }

 private:
  double second() const { return real_of(start_) + real_of(step_); }

  WideInteger exact_count() const {
    const WideInteger step = ops::integer_of(step_);
    return (ops::integer_of(stop_) - ops::integer_of(start_) + step - (step > 0 ? 1 : -1)) / step;
  }

  Scalar start_;
  Scalar stop_;
  Scalar step_;
  bool exact_ = true;
};

AnyArray spaced(double start, double stop, std::int64_t count, Endpoint endpoint,
                const graph::Place& place) {
  const DType type = ops::widest_float(*place.device);
  const std::int64_t intervals = endpoint == Endpoint::included ? count - 1 : count;
  const double step = intervals > 0 ? (stop - start) / static_cast<double>(intervals) : 0;
  const AnyArray positions(graph::iota(count, place.unrestricted()));
  AnyArray values = converted(positions, type) * step + start;
  if (endpoint == Endpoint::excluded || count < 2) return values;
  return where(positions == intervals, stop, std::move(values));
}

}  // namespace

AnyArray arange(const Scalar& start, const Scalar& stop, const Scalar& step, DType type,
                const Placement& placement) {
  ops::check_number("arange", type);
  if (is_bool(type)) fail<TypeError>("arange: gives numbers, not bool");
  const Steps steps(start, stop, step);
  const std::int64_t count = steps.count();
  const graph::Place place =
      ops::place("arange", {count}, detail::wider(type, DType::int64), placement);
  AnyArray values(graph::iota(count, place.unrestricted()));
  if (is_integer(type)) {
    values = steps.integers(std::move(values), type);
  } else if (real_type(type) == DType::float64) {
    values = steps.floats<double>(std::move(values), type);
  } else {
    values = steps.floats<float>(std::move(values), type);
  }
  return ops::finished(std::move(values), type, place);
}

AnyArray linspace(const Scalar& start, const Scalar& stop, detail::Integer count, Endpoint endpoint,
                  DType type, const Placement& placement) {
  ops::check_number("linspace", type);
  if (is_bool(type)) fail<TypeError>("linspace: gives numbers, not bool");
  if (count < 0) fail<ValueError>("linspace: the count {} is negative", count.value);
  ops::check_conversion("linspace", start.type, type);
  ops::check_conversion("linspace", stop.type, type);
  const graph::Place place =
      ops::place("linspace", {count}, detail::wider(type, DType::int64), placement);
  AnyArray values = spaced(real_of(start), real_of(stop), count, endpoint, place);
  if (is_integer(type)) values = floor(std::move(values));
  if (is_complex(type)) {
    values =
        ops::make_complex(std::move(values), spaced(start.imag, stop.imag, count, endpoint, place));
  }
  return ops::finished(std::move(values), type, place);
}

}  // namespace kiln
