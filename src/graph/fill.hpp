// Stores constants with the device's own fill, where it takes their pattern, and so with no kernel.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

/// Whether a lazy node's elements are all one constant. Needs the lock.
bool is_constant(const Node& node);

/// Ends the laziness of a constant to which the caller holds a handle, if a fill can. May give up
/// the lock.
void try_fill(Lock& lock, Node& node);

/// Does a `write` if its source is a constant and one fill can. May give up the lock.
bool try_fill(Lock& lock, const Handle& destination, const Handle& source);

}  // namespace kiln::graph
