// The frequencies of a spectrum's terms, and the shifts that put them in order.
#include <utility>

#include "core/format.hpp"
#include "kiln/elementwise.hpp"
#include "kiln/fft.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"

namespace kiln {
namespace {

/// The first `count` terms' frequencies. The terms from `negative` on stand for those `n` lower.
AnyArray frequencies(std::string_view name, std::int64_t n, double d, std::int64_t count,
                     std::int64_t negative, DType type, const Placement& placement) {
  ops::check_floating(name, type);
  if (n < 1) fail<ValueError>("{}: the length {} is not positive", name, n);
  if (d == 0) fail<ValueError>("{}: the spacing of the samples is 0", name);
  const graph::Place place =
      ops::place(name, {count}, detail::wider(type, DType::int64), placement);
  const DType precise = ops::widest_float(*place.device);
  AnyArray terms(graph::iota(count, place.unrestricted()));
  terms = where(terms < negative, terms, terms - n);
  AnyArray values = ops::converted(std::move(terms), precise) / (static_cast<double>(n) * d);
  return ops::finished(std::move(values), type, place);
}

detail::Handle roll_by_halves(std::string_view name, const detail::Operand& x, const Axes& axes,
                              std::int64_t direction) {
  const Shape& shape = graph::shape_of(ops::peek(name, x));
  const Shape rolled = ops::resolve_axes(name, axes, shape.size());
  if (rolled.empty()) return detail::untyped::copy(x);
  Shape shifts;
  for (const std::int64_t axis : rolled) shifts.push_back(direction * (shape[axis] / 2));
  return detail::untyped::roll(x, shifts, rolled);
}

}  // namespace

AnyArray fft::fftfreq(detail::Integer n, double d, DType type, const Placement& placement) {
  return frequencies("fftfreq", n, d, n, n - (n / 2), type, placement);
}

AnyArray fft::rfftfreq(detail::Integer n, double d, DType type, const Placement& placement) {
  return frequencies("rfftfreq", n, d, (n / 2) + 1, n, type, placement);
}

namespace detail::untyped {

Handle fftshift(const Operand& x, const Axes& axes) {
  return roll_by_halves("fftshift", x, axes, 1);
}

Handle ifftshift(const Operand& x, const Axes& axes) {
  return roll_by_halves("ifftshift", x, axes, -1);
}

}  // namespace detail::untyped
}  // namespace kiln
