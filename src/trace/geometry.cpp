// Classes layouts, and puts their extents and strides on the tape.
#include "trace/geometry.hpp"

#include <vector>

#include "core/record.hpp"
#include "trace/value.hpp"

namespace kiln::trace {

LayoutClass classify(const Layout& layout, int start_alignment) {
  const int alignment = alignment_of(layout.type);
  bool is_aligned = start_alignment >= alignment && layout.offset % alignment == 0;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] % alignment != 0) is_aligned = false;
  }
  if (is_row_major(layout)) return {true, true, is_aligned};
  const bool is_unit = layout.shape.back() <= 1 || layout.strides.back() == itemsize(layout.type);
  return {false, is_unit, is_aligned};
}

Geometry declare_geometry(const Layout& layout, LayoutClass known, std::uint32_t buffer) {
  std::vector<Traced> inputs;
  for_each_input(
      layout, [&](std::int64_t number) { inputs.push_back(input(Constant::of(number)).traced()); });
  const auto strides = inputs.end() - std::ssize(layout.shape);
  Geometry geometry{.buffer = buffer,
                    .size = inputs.front(),
                    .extents = {inputs.begin() + 1, strides},
                    .strides = {strides, inputs.end()},
                    .is_dense = known.is_dense,
                    .is_aligned = known.is_aligned};
  if (known.has_unit_stride && !layout.shape.empty())
    geometry.strides.back() = Value(itemsize(layout.type)).traced();
  return geometry;
}

Geometry fixed_geometry(DType type, const Shape& shape, std::uint32_t buffer) {
  Geometry geometry{.buffer = buffer, .size = Value(element_count(shape)).traced()};
  for (const std::int64_t extent : shape) geometry.extents.push_back(Value(extent).traced());
  for (const std::int64_t stride : row_major_strides(shape, itemsize(type)))
    geometry.strides.push_back(Value(stride).traced());
  return geometry;
}

}  // namespace kiln::trace
