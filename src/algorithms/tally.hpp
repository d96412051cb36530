// Counts elements, or adds up their weights, by bin number.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace kiln::algorithms {

using detail::Handle;

/// The total of each of `bins` bins as `type`, which has 32 or 64 bits. Integer numbers outside
/// `[0, bins)` are left out. `weights` is an empty handle, or a real array of the numbers' shape.
/// There is at least one number and one bin.
Handle tally(Handle numbers, Handle weights, std::int64_t bins, DType type);

}  // namespace kiln::algorithms
