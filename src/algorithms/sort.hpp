// Stable sorting along the last axis.
#pragma once

#include "graph/graph.hpp"

namespace kiln::algorithms {

using detail::Handle;

struct SortRequest {
  bool descending = false;
  bool wants_positions = false;
};

/// Row-major arrays in the operand's shape.
struct Sorted {
  Handle values;
  Handle positions;  ///< The int64 places that the values had in their rows, if they were wanted.
};

/// Takes any view of a real type, with at least one axis. NaN goes last, and -0 equals +0.
Sorted sort_rows(Handle array, SortRequest request);

/// Lazy unsigned integers that ascend as the elements sort, and are equal where those tie.
Handle sort_keys(Handle array, bool descending);

/// Undoes a sort of one row: each value goes to its position, and no two positions are the same.
Handle unsort(const Handle& values, const Handle& positions);

}  // namespace kiln::algorithms
