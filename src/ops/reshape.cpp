// Regroups an array's bytes, in row-major order, into another shape or another type.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/format.hpp"
#include "kiln/manipulation.hpp"
#include "ops/checks.hpp"

namespace kiln::ops {
namespace {

/// Cuts new axes, innermost first, from a layout that has elements. Its axes form runs that step
/// evenly through memory, beginning with an element's bytes; a new axis must lie within one run.
class AxisCutter {
 public:
  explicit AxisCutter(const Layout& source)
      : source_(source), axes_left_(source.shape.size()), run_(itemsize(source.type)) {}

  /// The new axis's stride, if it has one.
  std::optional<std::int64_t> cut(std::int64_t extent) {
    while (run_ % extent != 0) {
      const std::size_t axis = --axes_left_;
      if (source_.shape[axis] == 1) continue;
      if (run_ == 1) stride_ = source_.strides[axis];
      if (source_.strides[axis] != stride_ * run_) return std::nullopt;
      run_ *= source_.shape[axis];
    }
    run_ /= extent;
    return std::exchange(stride_, stride_ * extent);
  }

 private:
  const Layout& source_;
  std::size_t axes_left_;
  std::int64_t run_;  ///< The steps left in the current run.
  std::int64_t stride_ = 1;
};

/// The same bytes as `type` in `shape`, if strides can describe that.
std::optional<Layout> regroup(const Layout& source, DType type, const Shape& shape) {
  Layout view = row_major_layout(type, shape);
  view.offset = source.offset;
  if (is_row_major(source)) return view;
  AxisCutter cutter(source);
  if (cutter.cut(itemsize(type)) != 1) return std::nullopt;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::optional<std::int64_t> stride = cutter.cut(shape[axis]);
    if (!stride) return std::nullopt;
    view.strides[axis] = *stride;
  }
  return view;
}

/// `wanted` with its -1 filled in, if the source's bytes make up exactly such an array of `type`.
std::optional<Shape> fit_shape(std::string_view operation, const Layout& source, DType type,
                               const Shape& wanted) {
  if (std::ranges::count(wanted, -1) > 1) {
    fail<ShapeError>("{}: shape {} has more than one -1", operation, wanted);
  }
  Shape shape = wanted;
  auto* const unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  check_shape(operation, shape, type);
  const std::int64_t bytes = element_count(source.shape) * itemsize(source.type);
  const std::int64_t known = element_count(shape) * itemsize(type);
  if (unknown == shape.end()) return known == bytes ? std::optional(shape) : std::nullopt;
  if (known == 0 || bytes % known != 0) return std::nullopt;
  *unknown = bytes / known;
  return shape;
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle reshape(const Operand& x, const Shape& shape, ReshapeOptions options) {
  const Layout source = graph::layout_of(ops::peek("reshape", x));
  const std::optional<Shape> fitted = ops::fit_shape("reshape", source, source.type, shape);
  if (!fitted) {
    fail<ShapeError>("reshape: the {} elements of shape {} do not fit shape {}",
                     element_count(source.shape), source.shape, shape);
  }
  std::optional<Layout> view = ops::regroup(source, source.type, *fitted);
  if (view && options.copy != true) return graph::view(ops::take("reshape", x), std::move(*view));
  if (options.copy == false) {
    fail<ShapeError>("reshape: shape {} with strides {} has no view as shape {}; allow a copy",
                     source.shape, source.strides, *fitted);
  }
  return graph::view(copy(x), row_major_layout(source.type, *fitted));
}

Handle reinterpret(const Operand& x, DType type, const Shape& shape) {
  const Handle& array = ops::peek("reinterpret", x);
  ops::check_support("reinterpret", type, graph::device_of(array));
  const Layout source = graph::layout_of(array);
  const std::optional<Shape> fitted = ops::fit_shape("reinterpret", source, type, shape);
  if (!fitted) {
    fail<ShapeError>("reinterpret: the bytes of shape {} of {} do not fit shape {} of {}",
                     source.shape, source.type, shape, type);
  }
  std::optional<Layout> view = ops::regroup(source, type, *fitted);
  if (!view) {
    fail<ShapeError>(
        "reinterpret: shape {} of {} with strides {} has no view as shape {} of {}; copy() it "
        "first",
        source.shape, source.type, source.strides, *fitted, type);
  }
  return graph::view(ops::take("reinterpret", x), std::move(*view));
}

Handle reinterpret(const Operand& x, DType type) {
  const Handle& array = ops::peek("reinterpret", x);
  const DType held = graph::type_of(array);
  Shape shape = graph::shape_of(array);
  if (itemsize(type) != itemsize(held)) {
    if (shape.empty() || shape.back() * itemsize(held) % itemsize(type) != 0) {
      fail<ShapeError>(
          "reinterpret: shape {} of {} has no last axis that divides into {}; give a shape", shape,
          held, type);
    }
    shape[shape.size() - 1] = shape.back() * itemsize(held) / itemsize(type);
  }
  return reinterpret(x, type, shape);
}

}  // namespace kiln::detail::untyped
