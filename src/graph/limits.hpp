// Evaluates when the lazy graph grows too deep, or keeps too much memory alive.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

/// The bytes that laziness may tie up in buffers of which the largest is given.
std::int64_t memory_allowance(std::int64_t largest, const runtime::Device& device);

/// To be called on each new lazy node, while the caller holds its handle. May give up the lock.
void enforce_limits(Lock& lock, Node& newest);

}  // namespace kiln::graph
