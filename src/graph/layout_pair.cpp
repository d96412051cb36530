// Reorders and merges the axes of a copy, and runs one as plain loops.
#include "graph/layout_pair.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <span>

namespace kiln::graph {
namespace {

struct Axis {
  std::int64_t extent = 1;
  std::int64_t destination = 0;
  std::int64_t source = 0;

  std::int64_t stride(Side side) const { return side == Side::destination ? destination : source; }
};

/// Those of a pair that have more than one element.
class Axes {
 public:
  explicit Axes(const LayoutPair& pair) {
    for (std::size_t axis = 0; axis < pair.source.shape.size(); ++axis) {
      if (pair.source.shape[axis] == 1) continue;
      axes_[count_++] = {pair.source.shape[axis], pair.destination.strides[axis],
                         pair.source.strides[axis]};
    }
  }

  std::span<Axis> all() { return {axes_.data(), count_}; }

  /// Widest steps first. Insertion keeps the order of equals, and there are few.
  void sort(Side side) {
    const auto is_wider = [side](const Axis& a, const Axis& b) {
      return std::abs(a.stride(side)) > std::abs(b.stride(side));
    };
    for (Axis* next = axes_.data(); next != axes_.data() + count_; ++next) {
      std::rotate(std::upper_bound(axes_.data(), next, *next, is_wider), next, next + 1);
    }
  }

 private:
  std::array<Axis, max_rank> axes_;
  std::size_t count_ = 0;
};

/// In tiles, so that a transposition uses each cache line while it has it. A `Size` of 0 stands for
/// `size`.
template <std::size_t Size>
void copy_plane(std::byte* destination, const std::byte* source, Axis rows, Axis columns,
                std::size_t size) {
  constexpr std::int64_t tile = 32;
  const bool transposes = rows.extent > 1 && std::abs(rows.source) < std::abs(columns.source);
  const std::int64_t width = transposes ? tile : columns.extent;
  for (std::int64_t top = 0; top < rows.extent; top += tile) {
    for (std::int64_t left = 0; left < columns.extent; left += width) {
      const std::int64_t right = std::min(left + width, columns.extent);
      for (std::int64_t row = top; row < std::min(top + tile, rows.extent); ++row) {
        std::byte* const to = destination + row * rows.destination;
        const std::byte* const from = source + row * rows.source;
        for (std::int64_t column = left; column < right; ++column) {
          std::memcpy(to + column * columns.destination, from + column * columns.source,
                      Size != 0 ? Size : size);
        }
      }
    }
  }
}

/// Moves `size` bytes for each index.
void copy_axes(std::byte* destination, const std::byte* source, std::span<const Axis> axes,
               std::size_t size) {
  if (axes.size() > 2) {
    for (std::int64_t i = 0; i < axes[0].extent; ++i) {
      copy_axes(destination + i * axes[0].destination, source + i * axes[0].source, axes.subspan(1),
                size);
    }
    return;
  }
  const Axis rows = axes.size() == 2 ? axes.front() : Axis{};
  const Axis columns = axes.empty() ? Axis{} : axes.back();
  switch (size) {
    case 1: copy_plane<1>(destination, source, rows, columns, size); break;
    case 2: copy_plane<2>(destination, source, rows, columns, size); break;
    case 4: copy_plane<4>(destination, source, rows, columns, size); break;
    case 8: copy_plane<8>(destination, source, rows, columns, size); break;
    case 16: copy_plane<16>(destination, source, rows, columns, size); break;
    default: copy_plane<0>(destination, source, rows, columns, size);
  }
}

}  // namespace

LayoutPair simplified(const LayoutPair& pair, Side leader) {
  LayoutPair result{{.type = pair.destination.type, .offset = pair.destination.offset},
                    {.type = pair.source.type, .offset = pair.source.offset}};
  auto& [destination, source] = result;
  Axes axes(pair);
  axes.sort(leader);
  for (Axis& axis : axes.all()) {
    if (axis.stride(leader) < 0) {
      destination.offset += (axis.extent - 1) * axis.destination;
      source.offset += (axis.extent - 1) * axis.source;
      axis = {axis.extent, -axis.destination, -axis.source};
    }
    const bool continues = !source.shape.empty() &&
                           destination.strides.back() == axis.extent * axis.destination &&
                           source.strides.back() == axis.extent * axis.source;
    if (!continues) {
      source.shape.push_back(1);
      destination.strides.push_back(0);
      source.strides.push_back(0);
    }
    const std::size_t last = source.shape.size() - 1;
    source.shape[last] *= axis.extent;
    destination.strides[last] = axis.destination;
    source.strides[last] = axis.source;
  }
  destination.shape = source.shape;
  return result;
}

void copy_on_host(std::byte* destination, const std::byte* source, const LayoutPair& pair) {
  const LayoutPair simple = simplified(pair, Side::destination);
  Axes storage(simple);
  std::span<Axis> axes = storage.all();
  std::int64_t size = itemsize(pair.source.type);
  if (!axes.empty() && axes.back().destination == size && axes.back().source == size) {
    size *= axes.back().extent;
    axes = axes.first(axes.size() - 1);
  }
  if (axes.size() > 2) {
    // The plane of the innermost loops takes the source's fastest axis too.
    const std::span<Axis> outer = axes.first(axes.size() - 1);
    const auto fastest =
        std::ranges::min_element(outer, {}, [](const Axis& axis) { return std::abs(axis.source); });
    std::rotate(fastest, fastest + 1, outer.end());
  }
  copy_axes(destination + simple.destination.offset, source + simple.source.offset, axes,
            static_cast<std::size_t>(size));
}

bool may_repeat_bytes(const Layout& layout) {
  if (element_count(layout.shape) == 0) return false;
  const Layout sorted = simplified({layout, layout}, Side::source).source;
  std::int64_t reach = itemsize(layout.type);
  for (std::size_t axis = sorted.shape.size(); axis-- > 0;) {
    if (sorted.strides[axis] < reach) return true;
    reach += (sorted.shape[axis] - 1) * sorted.strides[axis];
  }
  return false;
}

}  // namespace kiln::graph
