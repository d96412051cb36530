// Binary search, as a lazy function of the values that are looked for.
#pragma once

#include "graph/graph.hpp"

namespace kiln::algorithms {

using detail::Handle;

/// For each value, the int64 number of elements of a 1-D array that sort before it; or that do not
/// sort after it. The elements are converted to the values' real type, and there is at least one.
Handle count_before(Handle sorted, Handle values, bool includes_equal);

}  // namespace kiln::algorithms
