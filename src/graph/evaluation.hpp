// Runs one request: surveys the graph, launches the plan's kernels, and records what they stored.
#pragma once

#include <optional>

#include "graph/survey.hpp"
#include "schedule/plan_cache.hpp"

namespace kiln::graph {

using Outcome = std::optional<schedule::Miss>;

/// Gives up the lock while it compiles and launches. If it throws, no array has changed.
///
/// It returns nothing if it has only waited for another thread that was working on the same nodes,
/// has only computed a part, because the whole would take too much memory at once, or has only made
/// room. The graph has then moved on, so the caller must look at it again.
Outcome try_evaluate(Lock& lock, const Request& request,
                     schedule::Grain grain = schedule::Grain::fused);

/// Evaluates nodes to which the caller holds handles.
void evaluate_held(Lock& lock, std::span<Node* const> nodes);

/// The arrays' storages, in one list for each device.
std::vector<Nodes> by_device(std::span<const detail::Handle* const> arrays);

}  // namespace kiln::graph
