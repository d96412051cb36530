// Runs one request: surveys the graph, launches the plan's kernels, and records what they stored.
#pragma once

#include <cstdint>

#include "graph/survey.hpp"
#include "schedule/plan.hpp"

namespace kiln::graph {

enum class Outcome : std::uint8_t {
  /// Another thread was working on the same nodes. It has moved on, and nothing has been done:
  /// look at the graph again.
  waited,
  done,
  done_with_new_kernel,
};

/// Gives up the lock while it compiles and launches. If it throws, no array has changed.
Outcome try_evaluate(Lock& lock, const Request& request,
                     schedule::Grain grain = schedule::Grain::fused);

/// Evaluates nodes to which the caller holds handles.
void evaluate_held(Lock& lock, std::span<Node* const> nodes);

/// The arrays' storages, in one list for each device.
std::vector<Nodes> by_device(std::span<const detail::Handle* const> arrays);

}  // namespace kiln::graph
