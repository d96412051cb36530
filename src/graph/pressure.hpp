// Makes room when a device's memory runs short.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

// The caller holds neither the lock nor a pin.

/// Computes the lazy arrays that alone keep at least their own size alive. True if there were any.
bool relieve_pressure(runtime::Device& device);

/// A buffer of the node's size and kind. It makes room before it throws `OutOfMemory`.
runtime::BufferPtr allocate_for(const Node& node);

}  // namespace kiln::graph
