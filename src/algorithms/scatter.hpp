// Writes or adds rows of values at positions that may repeat.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace kiln::algorithms {

enum class Scatter : std::uint8_t {
  assign,  ///< Of rows with one position, the last wins.
  add,     ///< In order, except where a GPU has atomics for the type.
};

/// `values` is a matrix. The target, in row-major order, is taken as rows of that length, and
/// `rows` has the int64 number of one of them for each row of values. Nothing is written unless
/// both can be computed.
void scatter(Scatter how, const graph::Handle& target, const graph::Handle& rows,
             const graph::Handle& values, bool is_unique);

/// Writes where the mask, which has the target's shape, is true, and touches no other element.
/// `values` has that shape too, or else one element.
void scatter_masked(const graph::Handle& target, const graph::Handle& mask,
                    const graph::Handle& values);

}  // namespace kiln::algorithms
