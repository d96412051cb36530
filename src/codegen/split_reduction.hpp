// Gives a kernel with few rows and long reductions enough parallel work, by making two of it.
#pragma once

#include <cstdint>
#include <optional>

#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"

namespace kiln::codegen {

/// Both kernels take the original's arguments, with one more buffer and more scalars after them.
struct SplitReduction {
  Problem first;   ///< Reduces chunks into the new buffer.
  Problem second;  ///< Combines those parts, and does all that followed the reductions.
  std::int64_t parts_bytes = 0;
};

/// Nothing, if the kernel is better left whole. Chunks do not depend on the number of threads.
std::optional<SplitReduction> split_reduction(const Problem& problem, const Target& target);

}  // namespace kiln::codegen
