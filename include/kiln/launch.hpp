// The grid of work-items on which a kernel runs.
#pragma once

#include <initializer_list>
#include <utility>

#include "kiln/detail/integer.hpp"
#include "kiln/shape.hpp"

namespace kiln {

/// A count along each of one to three axes: `256` or `{16, 16}`. As in an array, neighbours along
/// the last axis are the closest.
class GridSize {
 public:
  GridSize() = default;
  template <detail::Integral T>
  GridSize(T count) : counts_{count} {}
  GridSize(std::initializer_list<detail::Integer> counts) : counts_(counts) {}
  GridSize(Shape counts) : counts_(std::move(counts)) {}

  const Shape& counts() const { return counts_; }

 private:
  Shape counts_;
};

/// Written with designators, as `{.groups = 4, .group_size = 256}`.
struct Launch {
  /// With no groups along an axis, nothing runs.
  GridSize groups;
  /// The items of one group. Each size compiles a kernel of its own.
  GridSize group_size;
  /// Tests every index, skips the accesses that are out of range, waits for the kernel, and throws
  /// `IndexError` for one of them. `KILN_CHECKED=1` turns this on for every launch.
  bool checked = false;
};

}  // namespace kiln
