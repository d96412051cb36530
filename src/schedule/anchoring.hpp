// Finds the loop of a kernel in which a reduction runs, or a node is stored.
#pragma once

#include "schedule/cost_model.hpp"
#include "schedule/draft.hpp"

namespace kiln::schedule {

/// Up to this many elements, another launch costs more than idle cores do.
inline constexpr double small_work = 1 << 16;
/// The most passes that a kernel makes over its rows.
inline constexpr int max_passes = 4;

/// Whether a loop can end just where the instance's index is complete, so that it is computed once
/// for each of its elements, and still leave the device its `parallel_rows`.
bool can_anchor(const Draft& kernel, const Instance& subject, const Dataflow& graph,
                const CostModel& costs, int parallel_rows);

/// The loop that `can_anchor` promised.
int anchor(Draft& kernel, const Instance& subject);

/// Finds the reduction a loop, shared with its siblings if it has any, and moves `term` into it.
void enter_reduction(Draft& kernel, Instance& reduction, const Node& node, Instance& term);

}  // namespace kiln::schedule
