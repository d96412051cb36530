// Checks what a draw asks for, and moves its numbers to the range that it wants.
#include <cmath>
#include <utility>

#include "core/format.hpp"
#include "kiln/creation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/random.hpp"
#include "kiln/sorting.hpp"
#include "kiln/type_info.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/lazy.hpp"
#include "ops/random/distributions.hpp"
#include "ops/scalar.hpp"

namespace kiln {
namespace {

using ops::Distribution;
using ops::finished;

void check_interval(DType type, double low, double high) {
  if (!std::isfinite(high - low) || low > high)
    fail<ValueError>("uniform: the range from {} to {} is not finite and ascending", low, high);
  const FloatInfo limits = finfo(type);
  if (low < limits.min || high > limits.max || high - low > finfo(ops::working_type(type)).max) {
    fail<ValueError>("uniform: the range from {} to {} overflows {}; use a wider type", low, high,
                     type);
  }
}

graph::Place place_of_draw(std::string_view operation, const Shape& shape, DType type,
                           const Placement& placement, const ops::Window* window) {
  const graph::Place place = ops::place(operation, shape, type, placement);
  if (window == nullptr) return place;
  bool fits = shape.size() == window->whole.size();
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis)
    fits = shape[axis] <= window->whole[axis] - window->origin[axis];
  if (!fits) {
    fail<ShapeError>("{}: a block of shape {} at {} does not lie within shape {}", operation, shape,
                     window->origin, window->whole);
  }
  return place;
}

}  // namespace

Rng Rng::window(const Shape& whole, const Shape& origin) const {
  if (window_) fail<ValueError>("window: this generator is a window already; use its original");
  check_shape("window", whole, DType::bool_);
  bool fits = origin.size() == whole.size();
  for (std::size_t axis = 0; fits && axis < whole.size(); ++axis)
    fits = origin[axis] >= 0 && origin[axis] <= whole[axis];
  if (!fits) fail<ShapeError>("window: the origin {} does not lie within shape {}", origin, whole);
  Rng result(*this);
  result.window_ = std::make_shared<ops::Window>(ops::Window{whole, origin});
  return result;
}

AnyArray Rng::uniform(const Shape& shape, DType type, double low, double high,
                      const Placement& placement) {
  ops::check_floating("uniform", type);
  check_interval(type, low, high);
  const graph::Place place = place_of_draw("uniform", shape, type, placement, window_.get());
  const bool is_unit = low == 0 && high == 1;
  AnyArray numbers(sample(Distribution::uniform, is_unit ? type : ops::working_type(type),
                          {seed_, draws_++, window_.get()}, shape, place.unrestricted()));
  if (is_unit) return finished(std::move(numbers), type, place);
  // Rounding could otherwise reach the end of the range.
  const AnyArray end(ops::filled(ops::to_constant("uniform", high, type), {}, *place.device));
  numbers = ops::converted(std::move(numbers) * (high - low) + low, type);
  return finished(minimum(std::move(numbers), nextafter(end, low)), type, place);
}

AnyArray Rng::normal(const Shape& shape, DType type, double mean, double deviation,
                     const Placement& placement) {
  ops::check_floating("normal", type);
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    fail<ValueError>(
        "normal: needs a finite mean and a deviation that is not negative, not {} and {}", mean,
        deviation);
  }
  const graph::Place place = place_of_draw("normal", shape, type, placement, window_.get());
  AnyArray numbers(sample(Distribution::normal, ops::working_type(type),
                          {seed_, draws_++, window_.get()}, shape, place.unrestricted()));
  if (mean != 0 || deviation != 1) numbers = std::move(numbers) * deviation + mean;
  return finished(std::move(numbers), type, place);
}

AnyArray Rng::integers(const Shape& shape, DType type, const detail::Scalar& low,
                       const detail::Scalar& high, const Placement& placement) {
  for (const DType given : {type, low.type, high.type}) {
    if (!is_integer(given)) fail<TypeError>("integers: takes and gives integers, not {}", given);
  }
  const ops::WideInteger first = ops::integer_of(low);
  const ops::WideInteger end = ops::integer_of(high);
  if (first >= end) fail<ValueError>("integers: there are none from {} up to {}", first, end);
  ops::check_range("integers", first, type);
  ops::check_range("integers", end - 1, type);
  const graph::Place place = place_of_draw("integers", shape, type, placement, window_.get());

  const DType word = itemsize(type) == 8 ? DType::uint64 : DType::uint32;
  // Only the whole of int64 has 2⁶⁴ values.
  const bool is_whole = end - first > UINT64_MAX;
  AnyArray numbers(sample(is_whole ? Distribution::bits : Distribution::below, word,
                          {seed_, draws_++, window_.get(), static_cast<std::uint64_t>(end - first)},
                          shape, place.unrestricted()));
  return finished(AnyArray(detail::untyped::add(ops::converted(std::move(numbers), type), low)),
                  type, place);
}

AnyArray Rng::bits(const Shape& shape, DType type, const Placement& placement) {
  if (type != DType::uint32 && type != DType::uint64)
    fail<TypeError>("bits: gives uint32 or uint64, not {}", type);
  const graph::Place place = place_of_draw("bits", shape, type, placement, window_.get());
  AnyArray words(sample(Distribution::bits, type, {seed_, draws_++, window_.get()}, shape,
                        place.unrestricted()));
  return finished(std::move(words), type, place);
}

Array<std::int64_t> Rng::permutation(detail::Integer count, const Placement& placement) {
  if (window_) fail<ValueError>("permutation: a window cannot shuffle; use its original");
  const graph::Place place = ops::place("permutation", {count}, DType::int64, placement);
  AnyArray keys(
      sample(Distribution::bits, DType::uint64, {seed_, draws_++}, {count}, place.unrestricted()));
  return finished(argsort(std::move(keys)), DType::int64, place).as<std::int64_t>();
}

detail::Handle Rng::shuffle(const detail::Handle& x, std::int64_t axis) {
  const Shape& shape = graph::shape_of(ops::checked("permutation", x));
  const std::size_t along = ops::resolve_axes("permutation", axis, shape.size())[0];
  const Device device = AnyArray(detail::Handle(x)).device();
  return ops::take_unchecked(
      x, permutation(shape[along], {.device = device, .memory = graph::memory_of(x)}).handle(),
      along);
}

}  // namespace kiln
