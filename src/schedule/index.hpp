// Positions as sums of loop axes times strides, and their substitution through views.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace kiln::schedule {

struct Dimension {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
};

using Dimensions = std::vector<Dimension>;

struct Index {
  struct Term {
    int axis = 0;
    std::int64_t stride = 0;

    friend bool operator==(const Term&, const Term&) = default;
  };

  std::int64_t offset = 0;
  std::vector<Term> terms;  ///< In order of axis, and without zero strides.

  std::int64_t stride_of(int axis) const;
  void set_stride(int axis, std::int64_t stride);
  void scale(std::int64_t factor);

  friend bool operator==(const Index&, const Index&) = default;
};

/// The row-major position among these axes. `extents` is indexed by axis, here and below.
Index row_major_index(std::span<const int> axes, std::span<const std::int64_t> extents);

/// Whether the index takes each position below `size` exactly once.
bool covers(const Index& index, std::int64_t size, std::span<const std::int64_t> extents);

/// An axis that runs across several dimensions, and would fit them if it were two.
struct AxisSplit {
  int axis = 0;
  std::int64_t inner_extent = 1;
};

struct NotLinear {};

/// Takes `index` as a row-major position in the dimensions, and applies their strides.
std::variant<Index, AxisSplit, NotLinear> substitute(const Index& index,
                                                     const Dimensions& dimensions,
                                                     std::span<const std::int64_t> extents);

}  // namespace kiln::schedule
