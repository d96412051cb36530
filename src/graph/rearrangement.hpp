// Calls that only move elements, marked so that the scheduler can store them from the other end.
#pragma once

#include "graph/graph.hpp"

namespace kiln::graph {

/// As `call`, for one of two functions, with the bits of `axes` set for the axes that move.
///
/// With several tables, it joins them along one axis; each table keeps its own extent there. With
/// one, it rolls it, and its operands are those that `schedule::RollOperand` lists, for each axis.
Handle rearrange(Call call, std::uint32_t axes, DType type, const Shape& shape, const Place& place);

}  // namespace kiln::graph
