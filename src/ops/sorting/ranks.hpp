// Finds the elements that sorting would put at a few places of each row.
#pragma once

#include <cstdint>
#include <span>

#include "kiln/array.hpp"

namespace kiln::ops {

/// A column for each rank, and one more that is NaN in the rows that hold any. The matrix is real,
/// and not empty.
AnyArray select_ranks(AnyArray matrix, std::span<const std::int64_t> ranks);

}  // namespace kiln::ops
