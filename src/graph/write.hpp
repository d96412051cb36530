// Writes and copies for kiln's own use, to which access modes do not apply.
#pragma once

#include "graph/graph.hpp"

namespace kiln::graph {

/// As `write`, whatever the access modes.
void write_unchecked(const Handle& destination, Handle source);

/// A lazy copy in device memory, for kiln's own use.
Handle scratch_copy(Handle array);

}  // namespace kiln::graph
