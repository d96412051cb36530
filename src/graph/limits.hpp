// Evaluates when the lazy graph grows too deep, or keeps too much memory alive.
#pragma once

#include "graph/node.hpp"

namespace kiln::graph {

/// The bytes that laziness may tie up in buffers of which the largest is given.
std::int64_t memory_allowance(std::int64_t largest, const runtime::Device& device);

/// To be called on each new lazy node, while the caller holds its handle. May give up the lock.
void enforce_limits(Lock& lock, Node& newest);

/// If that failed to cut a path that had grown too deep, it let the path grow, up to twice
/// `max_depth`. This tries again and throws; it is for an operand that has yet to be taken.
void make_overdue_cut(const Handle& array);

}  // namespace kiln::graph
