// Checks a copy, and converts its elements on their way.
#include "kiln/copy.hpp"

#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/foreign.hpp"
#include "graph/layout_pair.hpp"
#include "graph/transfer.hpp"
#include "ops/checks.hpp"
#include "ops/memory/blocks.hpp"

namespace kiln::ops {
namespace {

using detail::CopySide;

/// Elements of a storage, or else of the host's memory.
struct Elements {
  Handle array;
  std::byte* host = nullptr;
  Layout layout;

  Elements with(Layout part) const { return {array, host, std::move(part)}; }
  Handle view() && { return graph::view(std::move(array), layout); }
};

Layout layout_of(const CopySide& side) {
  if (side.array.array() != nullptr) return graph::layout_of(peek("copy", side.array));
  return {side.host.type, side.host.shape, side.host.strides};
}

Elements elements_of(const CopySide& side, Layout layout) {
  if (side.array.array() != nullptr) return {peek("copy", side.array), nullptr, std::move(layout)};
  return {{}, static_cast<std::byte*>(const_cast<void*>(side.host.data)), std::move(layout)};
}

/// It comes after the destination's `elements_of`, as the two may be one array.
Elements take_source(const CopySide& source, Layout layout) {
  Elements elements = elements_of(source, std::move(layout));
  release(source.array);
  return elements;
}

void check_sides(const CopySide& destination, const Layout& to, DType from, bool converts) {
  const Handle* array = destination.array.array();
  if (array != nullptr ? !graph::accepts_copies(*array) : graph::may_repeat_bytes(to)) {
    fail<ValueError>(
        "copy: the destination, of shape {} with strides {}, is read-only: it is const memory or a "
        "broadcast, or its elements overlap",
        to.shape, to.strides);
  }
  if (to.type == from) return;
  if (!converts) {
    fail<TypeError>("copy: the source holds {}, and the destination {}; pass `converting` last",
                    from, to.type);
  }
  check_conversion("copy", from, to.type);
}

/// One that has both types: a side's own if possible, and else the CPU.
runtime::Device& converter_for(const Elements& destination, const Elements& source) {
  const bool needs_float64 =
      has_float64(destination.layout.type) || has_float64(source.layout.type);
  for (const Handle* array : {&source.array, &destination.array}) {
    if (*array && (!needs_float64 || graph::device_of(*array).target().has_float64)) {
      return graph::device_of(*array);
    }
  }
  return device("cpu").internal();
}

/// Of one type and shape.
void move_elements(Elements destination, Elements source) {
  if (destination.array && source.array) {
    graph::copy_elements(std::move(destination).view(), std::move(source).view());
  } else if (destination.array) {
    graph::upload_elements(std::move(destination).view(), source.host, source.layout);
  } else if (source.array) {
    graph::download_elements(destination.host, destination.layout, std::move(source).view());
  } else {
    graph::move_elements(destination.host, destination.layout, source.host, source.layout);
  }
}

Elements scratch_on(runtime::Device& device, DType type, const Shape& shape) {
  return {graph::allocate(type, shape, device), nullptr, row_major_layout(type, shape)};
}

/// Of one shape.
void copy_elements(Elements destination, Elements source) {
  const DType type = destination.layout.type;
  if (source.layout.type != type) {
    runtime::Device& device = converter_for(destination, source);
    if (!source.array || &graph::device_of(source.array) != &device ||
        graph::state_of(source.array).access == Access::write_only) {
      Elements staged = scratch_on(device, source.layout.type, source.layout.shape);
      move_elements(staged, std::move(source));
      source = std::move(staged);
    }
    source = {graph::copy(std::move(source).view(), type), nullptr,
              row_major_layout(type, destination.layout.shape)};
  }
  move_elements(std::move(destination), std::move(source));
}

/// Room for a run of elements, on an array's device or else in the host's memory.
class Line {
 public:
  Line(const Handle& neighbour, DType type, std::int64_t count)
      : bytes_(neighbour ? 0 : static_cast<std::size_t>(count * itemsize(type))),
        elements_(neighbour ? scratch_on(graph::device_of(neighbour), type, {count})
                            : Elements{{}, bytes_.data(), row_major_layout(type, {count})}) {}

  Elements part(std::int64_t first, const Shape& shape) const {
    return elements_.with(linear_part(elements_.layout, first, shape));
  }

 private:
  std::vector<std::byte> bytes_;
  Elements elements_;
};

void copy_range(const Elements& destination, std::int64_t destination_first, Elements source,
                std::int64_t source_first, std::int64_t count) {
  const std::vector<Layout> to = blocks_of(destination.layout, destination_first, count);
  const std::vector<Layout> from = blocks_of(source.layout, source_first, count);
  if (to.size() == 1 && from.size() == 1 && (linear_stride(to[0]) || linear_stride(from[0]))) {
    const bool leads = !linear_stride(to[0]);
    source.layout = leads ? linear_part(from[0], 0, to[0].shape) : from[0];
    copy_elements(destination.with(leads ? to[0] : linear_part(to[0], 0, from[0].shape)),
                  std::move(source));
    return;
  }
  // Every block is read before any is written. They are gathered on the side that is cut up, so
  // that they cross to the other as one.
  const Handle& neighbour = linear_stride(source.layout) ? destination.array : source.array;
  Line line(neighbour, source.layout.type, count);
  std::int64_t position = 0;
  for (const Layout& block : from) {
    move_elements(line.part(position, block.shape), source.with(block));
    position += element_count(block.shape);
  }
  // Converting and crossing take memory, which must not run out between one write and the next.
  const auto device_of = [](const Handle& array) {
    return array ? &graph::device_of(array) : nullptr;
  };
  if (to.size() > 1 && (source.layout.type != destination.layout.type ||
                        device_of(neighbour) != device_of(destination.array))) {
    Line arrived(destination.array, destination.layout.type, count);
    copy_elements(arrived.part(0, {count}), line.part(0, {count}));
    line = std::move(arrived);
  }
  position = 0;
  for (const Layout& block : to) {
    copy_elements(destination.with(block), line.part(position, block.shape));
    position += element_count(block.shape);
  }
}

void check_range(std::string_view side, const Layout& layout, std::int64_t first,
                 std::int64_t count) {
  const std::int64_t size = element_count(layout.shape);
  if (first >= 0 && count >= 0 && first <= size && count <= size - first) return;
  fail<IndexError>("copy: {} elements from offset {} are out of range for the {}, which has {}",
                   count, first, side, size);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

void copy(const CopySide& destination, const CopySide& source, bool converts) {
  Layout to = ops::layout_of(destination);
  Layout from = ops::layout_of(source);
  ops::check_sides(destination, to, from.type, converts);
  if (element_count(to.shape) == element_count(from.shape)) {
    if (destination.is_range) to = row_major_layout(to.type, from.shape);
    if (source.is_range) from = row_major_layout(from.type, to.shape);
  }
  if (to.shape != from.shape) {
    fail<ShapeError>(
        "copy: the source has shape {}, and the destination {}; slice one, or give offsets and a "
        "count",
        from.shape, to.shape);
  }
  if (element_count(to.shape) == 0) return;
  ops::Elements target = ops::elements_of(destination, std::move(to));
  ops::copy_elements(std::move(target), ops::take_source(source, std::move(from)));
}

void copy(const CopySide& destination, std::int64_t destination_offset, const CopySide& source,
          std::int64_t source_offset, std::int64_t count, bool converts) {
  Layout to = ops::layout_of(destination);
  Layout from = ops::layout_of(source);
  ops::check_sides(destination, to, from.type, converts);
  ops::check_range("destination", to, destination_offset, count);
  ops::check_range("source", from, source_offset, count);
  if (count == 0) return;
  const ops::Elements target = ops::elements_of(destination, std::move(to));
  ops::copy_range(target, destination_offset, ops::take_source(source, std::move(from)),
                  source_offset, count);
}

}  // namespace kiln::detail::untyped
