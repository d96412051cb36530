// Estimates how much of a kernel's code and arguments each node takes.
#pragma once

#include "schedule/draft.hpp"

namespace kiln::schedule {

struct FusionLimits {
  int code_size = 0;       ///< Per kernel, in instructions, roughly.
  int argument_bytes = 0;  ///< Per kernel, as estimated while fusing.
  /// A kernel that works row by row needs this many to keep the device busy.
  int parallel_rows = 0;
  /// Compute a write's source into memory of its own, and only then write.
  bool stages_write = false;
};

/// The arguments of a load or a store: a buffer, its offset and a stride.
inline constexpr int access_bytes = 24;

/// Whether the kernel can compute this many instances of the node.
bool has_room(const Draft& kernel, const Node& node, int copies, const FusionLimits& limits);
bool is_over_half_full(const Draft& kernel, const FusionLimits& limits);

/// Counts an instance of the node that is now computed instead of loaded, but not its operands.
void take_room(Draft& kernel, const Instance& instance, const Node& node);

}  // namespace kiln::schedule
