// Divides a graph among kernels.
#pragma once

#include <vector>

#include "schedule/cost_model.hpp"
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

struct Fusion {
  struct Outcome {
    bool is_computed = false;
    bool is_stored = false;
    /// Something that outlives the evaluation refers to it.
    bool survives = false;
  };

  std::vector<Draft> kernels;  ///< In the order in which they run.
  std::vector<Outcome> nodes;
};

Fusion fuse(const Dataflow& graph, const CostModel& costs, const FusionLimits& limits);

}  // namespace kiln::schedule
