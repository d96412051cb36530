// Moves a struct's neighbouring fields in one access.
#pragma once

#include <optional>

#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"

namespace kiln::codegen {

/// Merges successive loads, or stores, of adjacent values of one size. A GPU takes aligned pieces
/// of up to 16 bytes; a CPU takes whole structs of a few fields, which it shuffles out of vectors.
/// Nothing, if there are none.
std::optional<Problem> merge_fields(const Problem& problem, const LoopNest& nest,
                                    const Target& target);

}  // namespace kiln::codegen
