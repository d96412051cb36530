// Arrays that show another's elements several times: tiles, repeats and windows.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/cumulative.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "kiln/reduction.hpp"
#include "kiln/searching.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"

namespace kiln::ops {
namespace {

std::int64_t repeated(std::string_view operation, std::int64_t extent, std::int64_t times) {
  std::int64_t product = 0;
  if (times < 0 || __builtin_mul_overflow(extent, times, &product))
    fail<ValueError>("{}: {} elements cannot be repeated {} times", operation, extent, times);
  return product;
}

/// A view that visits the result's elements in row-major order, with whatever axes that takes.
class Walk {
 public:
  void add(std::int64_t extent, std::int64_t stride) {
    if (extent == 1) return;
    extents_.push_back(extent);
    strides_.push_back(stride);
  }

  Handle copy_of(std::string_view operation, const Operand& x, const Shape& shape) const {
    const Layout source = graph::layout_of(peek(operation, x));
    // An empty result has nothing to visit, however many axes that would take.
    if (element_count(shape) == 0)
      return graph::allocate(source.type, shape, graph::place_of(take(operation, x)));
    check_rank(operation, extents_.size());
    Handle visited =
        graph::view(take(operation, x), {source.type, extents_, strides_, source.offset},
                    /*read_only=*/true);
    return detail::untyped::reshape(detail::untyped::copy(std::move(visited)), shape);
  }

 private:
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> strides_;
};

std::size_t repeated_axis(const Handle& array, detail::OptionalInteger axis) {
  const std::size_t rank = axis.value ? graph::shape_of(array).size() : 1;
  return resolve_axes("repeat", axis.value.value_or(0), rank)[0];
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle tile(const Operand& x, const Shape& repetitions) {
  const Layout source = graph::layout_of(ops::peek("tile", x));
  ops::Walk walk;
  Shape shape;
  for (std::size_t left = std::max(source.shape.size(), repetitions.size()); left > 0; --left) {
    const auto at = [&](const Shape& list) {
      return left > list.size() ? 1 : *(list.end() - left);
    };
    shape.push_back(ops::repeated("tile", at(source.shape), at(repetitions)));
    walk.add(at(repetitions), 0);
    walk.add(at(source.shape), at(source.strides));
  }
  check_shape("tile", shape, source.type);
  return walk.copy_of("tile", x, shape);
}

Handle repeat(const Operand& x, Integer times, OptionalInteger axis) {
  const Layout source = graph::layout_of(ops::peek("repeat", x));
  const std::size_t along = ops::repeated_axis(*x.array(), axis);
  Shape shape = axis.value ? source.shape : Shape{element_count(source.shape)};
  shape[along] = ops::repeated("repeat", shape[along], times.value);
  check_shape("repeat", shape, source.type);
  ops::Walk walk;
  for (std::size_t i = 0; i < source.shape.size(); ++i) {
    walk.add(source.shape[i], source.strides[i]);
    if (axis.value && i == along) walk.add(times.value, 0);
  }
  if (!axis.value) walk.add(times.value, 0);
  return walk.copy_of("repeat", x, shape);
}

Handle repeat(const Operand& x, const Operand& times, OptionalInteger axis) {
  const Handle& given = ops::peek("repeat", x);
  const AnyArray counts{Handle(ops::peek("repeat", times))};
  if (!is_integer(counts.dtype()))
    fail<TypeError>("repeat: counts are integers, not {}", counts.dtype());
  ops::check_same_device("repeat", graph::device_of(given), graph::device_of(counts.handle()));
  const std::size_t along = ops::repeated_axis(given, axis);
  Handle array = ops::take_flattened("repeat", given, axis.value.has_value());
  const std::int64_t extent = graph::shape_of(array)[along];
  ops::check_broadcast("repeat", counts.shape(), {extent});

  const auto each = kiln::broadcast_to(kiln::astype<std::int64_t>(counts), {extent});
  // Bounding each count keeps their total from wrapping.
  if (extent > 0 && kiln::any((each < 0) | (each > INT64_MAX / extent))) {
    fail<ValueError>("repeat: the counts range from {} to {}, and must be small and not negative",
                     kiln::min(each).item(), kiln::max(each).item());
  }
  const auto ends = kiln::cumulative_sum(each);
  const std::int64_t total = extent > 0 ? ends(-1).item() : 0;
  check_shape("repeat", {total}, DType::int64);
  const Array<std::int64_t> positions(graph::iota(total, graph::device_of(array)));
  return ops::take_unchecked(
      std::move(array), kiln::searchsorted(ends, positions, {.side = SearchSide::right}).handle(),
      along);
}

Handle sliding_window_view(const Operand& x, const Shape& window, const Axes& axes) {
  constexpr std::string_view name = "sliding_window_view";
  Layout view = graph::layout_of(ops::peek(name, x));
  const Shape along = ops::resolve_axes(name, axes, view.shape.size());
  if (window.size() != along.size())
    fail<ValueError>("{}: the window {} needs one extent for each of the axes {}", name, window,
                     along);
  ops::check_rank(name, view.shape.size() + window.size());
  for (std::size_t i = 0; i < window.size(); ++i) {
    if (window[i] < 0 || window[i] > view.shape[along[i]]) {
      fail<ShapeError>("{}: the window {} does not fit the axes {} of shape {}", name, window,
                       along, graph::shape_of(*x.array()));
    }
    view.shape[along[i]] -= window[i] - 1;
    view.shape.push_back(window[i]);
    view.strides.push_back(view.strides[along[i]]);
  }
  check_shape(name, view.shape, view.type);
  return graph::view(ops::take(name, x), std::move(view), /*read_only=*/true);
}

}  // namespace kiln::detail::untyped
