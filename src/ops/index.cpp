// Views by integers, slices, ellipses and new axes.
#include "ops/index.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "kiln/array.hpp"
#include "ops/checks.hpp"

namespace kiln::ops {
namespace {

using detail::Index;

/// The positions that a slice picks from an axis.
struct Picked {
  std::int64_t first;
  std::int64_t count;
};

Picked pick(const Slice& range, std::int64_t extent) {
  if (range.step == 0) fail<ValueError>("index: a slice's step cannot be 0");
  const bool forward = range.step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = lowest + extent;
  const auto resolve = [&](std::optional<std::int64_t> bound, std::int64_t absent) {
    return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, highest) : absent;
  };
  const std::int64_t start = resolve(range.start, forward ? lowest : highest);
  const std::int64_t stop = resolve(range.stop, forward ? highest : lowest);
  if (forward ? stop <= start : stop >= start) return {0, 0};
  return {start, (stop - start - (forward ? 1 : -1)) / range.step + 1};
}

/// Builds a view's layout from the first axis of its source to the last.
class Indexer {
 public:
  explicit Indexer(const Layout& source)
      : source_(source), view_{source.type, {}, {}, source.offset} {}

  void keep_axes(std::size_t count) {
    for (; count > 0; --count, ++axis_) append(source_.shape[axis_], source_.strides[axis_]);
  }

  void insert_axis() { append(1, 0); }

  void select(std::int64_t position) {
    const std::int64_t extent = source_.shape[axis_];
    if (position < -extent || position >= extent) {
      fail<IndexError>("index: {} is out of range for axis {} of shape {}", position, axis_,
                       source_.shape);
    }
    view_.offset += (position < 0 ? position + extent : position) * source_.strides[axis_++];
  }

  void narrow(const Slice& range) {
    const Picked picked = pick(range, source_.shape[axis_]);
    const std::int64_t stride = source_.strides[axis_++];
    view_.offset += picked.first * stride;
    // A step that is never taken may be large enough to overflow.
    append(picked.count, picked.count > 1 ? stride * range.step : stride);
  }

  Layout finish() && {
    keep_axes(source_.shape.size() - axis_);
    if (element_count(view_.shape) == 0) view_.offset = source_.offset;
    return std::move(view_);
  }

 private:
  void append(std::int64_t extent, std::int64_t stride) {
    check_rank("index", view_.shape.size() + 1);
    view_.shape.push_back(extent);
    view_.strides.push_back(stride);
  }

  const Layout& source_;
  Layout view_;
  std::size_t axis_ = 0;
};

/// The number of axes that an ellipsis stands for.
std::size_t unindexed_axes(const Shape& shape, std::span<const Index> indices) {
  const auto count = [&](Index::Form form) {
    return static_cast<std::size_t>(std::ranges::count(indices, form, &Index::form));
  };
  if (count(Index::Form::ellipsis) > 1) fail<IndexError>("index: only one ellipsis is allowed");
  const std::size_t indexed = count(Index::Form::integer) + count(Index::Form::slice);
  if (indexed > shape.size()) {
    fail<IndexError>("index: too many indices: {} for shape {}", indexed, shape);
  }
  return shape.size() - indexed;
}

}  // namespace

Layout indexed(const Layout& source, std::span<const Index> indices) {
  const std::size_t unindexed = unindexed_axes(source.shape, indices);
  Indexer indexer(source);
  for (const Index& index : indices) {
    switch (index.form) {
      case Index::Form::integer: indexer.select(index.position); break;
      case Index::Form::slice: indexer.narrow(index.range); break;
      case Index::Form::ellipsis: indexer.keep_axes(unindexed); break;
      case Index::Form::new_axis: indexer.insert_axis(); break;
    }
  }
  return std::move(indexer).finish();
}

AnyArray sliced(AnyArray x, std::int64_t axis, const Slice& range) {
  std::vector<detail::Index> indices(axis, slice());
  indices.emplace_back(range);
  return AnyArray(detail::untyped::index(std::move(x), indices));
}

}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle index(const Operand& array, std::span<const Index> indices) {
  Layout view = ops::indexed(graph::layout_of(ops::peek("index", array)), indices);
  return graph::view(ops::take("index", array), std::move(view));
}

}  // namespace kiln::detail::untyped
