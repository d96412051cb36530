// The elements that a list of subscripts, with arrays among them, picks from an array.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "algorithms/compact.hpp"
#include "algorithms/scatter.hpp"
#include "kiln/array.hpp"
#include "ops/indexing/gather.hpp"

namespace kiln::ops {

/// Follows NumPy: the arrays broadcast together, and their axes stand where they did, unless a
/// slice lies between two of them; then those axes come first.
class Selection {
 public:
  /// Checks all but the indices' values. It waits for the count of each mask.
  Selection(std::string_view operation, const Handle& array,
            std::span<const detail::Subscript> subscripts);

  Handle read() const;
  void write(algorithms::Scatter how, const detail::Operand& source) const;

 private:
  /// An array among the subscripts, and the axes of `view_` from which it picks.
  struct Part {
    Handle indices;
    std::size_t first_axis = 0;
    std::size_t axis_count = 1;
    std::size_t source_axis = 0;  ///< The first of them, as the caller counts.
    std::optional<algorithms::Compaction> mask = std::nullopt;

    Shape shape() const { return mask ? Shape{mask->count()} : graph::shape_of(indices); }
  };

  void check_mask(const Part& part) const;
  bool is_indexed(std::size_t axis) const;
  bool is_one_mask() const { return parts_.size() == 1 && parts_[0].mask; }

  /// The sums of the indices times these strides, which go with the axes of `view_`.
  Handle offsets(const Strides& strides) const;
  Handle mask_offsets(const Part& part, const Strides& strides) const;
  /// Writes values that are the same for every true element of the one mask.
  void write_masked(const AnyArray& values) const;

  std::string_view operation_;
  Handle view_;  ///< What the other subscripts leave.
  std::vector<Part> parts_;
  Shape index_shape_;
  std::size_t index_place_ = 0;  ///< Where that shape starts in the result's.
  Shape shape_;
};

}  // namespace kiln::ops
