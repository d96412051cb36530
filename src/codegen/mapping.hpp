// Binds a logical kernel's axes to a target's groups, items, lanes and serial loops.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/emit.hpp"
#include "codegen/loop_nest.hpp"

namespace kiln::codegen {

struct Mapping {
  ir::Kernel kernel;
  GroupShape shape;
  Grid grid;
  /// The values of the scalars that mapping added after the logical kernel's own.
  std::vector<std::int64_t> added_scalars;
};

/// The most terms that an accumulator of a floating-point sum takes before it is added to another.
inline constexpr std::int64_t terms_per_block = 256;

/// The order in which a reduction combines its terms depends on the problem and the target's
/// vector or group size, never on the number of threads. A floating-point sum is taken in blocks.
Mapping map_to_cpu(const Problem& problem, const Target& target);
Mapping map_to_gpu(const Problem& problem, const Target& target);

}  // namespace kiln::codegen
