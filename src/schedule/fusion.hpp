// Divides a graph among kernels.
#pragma once

#include <vector>

#include "schedule/cost_model.hpp"
#include "schedule/draft.hpp"
#include "schedule/room.hpp"

namespace kiln::schedule {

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
