// Cuts a range at the ends of rows, along one axis after another.
#include "ops/memory/blocks.hpp"

#include <algorithm>
#include <span>

namespace kiln::ops {
namespace {

Layout row_of(const Layout& layout, std::int64_t row) {
  return {layout.type, std::span(layout.shape.begin() + 1, layout.shape.end()),
          std::span(layout.strides.begin() + 1, layout.strides.end()),
          layout.offset + row * layout.strides[0]};
}

/// Adds views that together show a range of positions, in order: the end of a row, whole rows, and
/// the start of a row.
void add_blocks(const Layout& layout, std::int64_t first, std::int64_t end,
                std::vector<Layout>& blocks) {
  if (linear_stride(layout)) {
    blocks.push_back(linear_part(layout, first, {end - first}));
    return;
  }
  const std::int64_t row_size = element_count(layout.shape) / layout.shape[0];
  while (first < end) {
    const std::int64_t row = first / row_size;
    const std::int64_t start = row * row_size;
    if (first == start && end - first >= row_size) {
      Layout& rows = blocks.emplace_back(layout);
      rows.shape[0] = (end - first) / row_size;
      rows.offset += row * layout.strides[0];
      first += rows.shape[0] * row_size;
    } else {
      add_blocks(row_of(layout, row), first - start, std::min(end - start, row_size), blocks);
      first = start + row_size;
    }
  }
}

}  // namespace

std::optional<std::int64_t> linear_stride(const Layout& layout) {
  std::int64_t stride = itemsize(layout.type);
  std::int64_t passed = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    if (layout.shape[axis] == 1) continue;
    if (passed == 1) stride = layout.strides[axis];
    if (layout.strides[axis] != stride * passed) return std::nullopt;
    passed *= layout.shape[axis];
  }
  return stride;
}

Layout linear_part(const Layout& layout, std::int64_t first, const Shape& shape) {
  const std::int64_t stride = *linear_stride(layout);
  return {layout.type, shape, row_major_strides(shape, stride), layout.offset + first * stride};
}

std::vector<Layout> blocks_of(const Layout& layout, std::int64_t first, std::int64_t count) {
  std::vector<Layout> blocks;
  add_blocks(layout, first, first + count, blocks);
  return blocks;
}

}  // namespace kiln::ops
