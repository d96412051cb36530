// Splits and adds a draft's loops, as far as that leaves it enough parallel work.
#include "schedule/anchoring.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace kiln::schedule {
namespace {

/// A reduction this long can be split among groups.
constexpr double many_runs = 4096;
/// Neighbouring columns share vectors and cache lines, so it takes this many to make one task.
constexpr int columns_per_task = 64;

std::vector<std::int64_t> folded_extents(const Node& reduction) {
  std::vector<std::int64_t> extents;
  for (const Dimension dimension : reduction.operands[0].folded) {
    extents.push_back(dimension.extent);
  }
  return extents;
}

double folded_size(const Node& node) {
  if (node.kind != Kind::reduce) return 1;
  const std::vector<std::int64_t> extents = folded_extents(node);
  return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies<double>());
}

/// Whether a reduction's terms lie further apart than its results' do.
bool folds_columns(const Node& node) {
  if (node.kind != Kind::reduce) return false;
  const auto shortest_stride = [](const Dimensions& dimensions) {
    std::int64_t shortest = INT64_MAX;
    for (const Dimension dimension : dimensions) {
      if (dimension.stride != 0) shortest = std::min(shortest, std::abs(dimension.stride));
    }
    return shortest;
  };
  return shortest_stride(node.operands[0].outer) < shortest_stride(node.operands[0].folded);
}

}  // namespace

bool can_anchor(const Draft& kernel, const Instance& subject, const Dataflow& graph,
                const CostModel& costs, int parallel_rows) {
  const Node& node = graph[subject.node];
  const std::size_t depth = kernel.depth_of(subject);
  const double rows = kernel.runs(subject.loop, depth);
  if (subject.index.terms.size() != depth &&
      !costs.is_too_large_to_store(subject.node, rows / static_cast<double>(node.size))) {
    return false;
  }
  const std::optional<int> home = kernel.loop_ending_at(subject.loop, depth);
  if (!home && depth >= kernel.loops[kernel.root].axes.size()) return false;

  const bool is_a_pass = home != subject.loop;
  if (is_a_pass && subject.stage > max_passes) return false;
  const double length = folded_size(node);
  if (std::max(kernel.most_runs(), rows * length) <= small_work) return true;
  if (home && home != kernel.root) {
    // Only the loops around it run in parallel. If they are short, so is its result: store that.
    return rows >= length && (rows >= many_runs || kernel.runs(kernel.root) >= parallel_rows);
  }
  const int rows_per_task = folds_columns(node) ? columns_per_task : 1;
  return rows >= parallel_rows * rows_per_task || (!is_a_pass && !kernel.has_passes);
}

int anchor(Draft& kernel, const Instance& subject) {
  const std::size_t depth = kernel.depth_of(subject);
  std::optional<int> home = kernel.loop_ending_at(subject.loop, depth);
  kernel.has_passes = kernel.has_passes || home != subject.loop;
  if (home) return *home;
  kernel.split_root(depth);
  return kernel.root;
}

void enter_reduction(Draft& kernel, Instance& reduction, const Node& node, Instance& term) {
  const Edge& edge = node.operands[0];
  const int parent = anchor(kernel, reduction);
  const std::vector<std::int64_t> extents = folded_extents(node);

  const auto sibling = std::ranges::find_if(kernel.loops, [&](const Loop& loop) {
    return loop.is_reduction && loop.parent == parent && loop.stage >= reduction.stage &&
           kernel.extents_of(loop.axes) == extents;
  });
  term.loop = static_cast<int>(sibling - kernel.loops.begin());
  if (sibling == kernel.loops.end()) {
    kernel.add_loop({.parent = parent,
                     .is_reduction = true,
                     .is_row_major = edge.folds_rows && kernel.loops[parent].is_row_major,
                     .stage = reduction.stage},
                    extents);
  }
  const Loop& loop = kernel.loops[term.loop];
  term.stage = loop.stage + 1;
  for (std::size_t i = 0; i < loop.axes.size(); ++i) {
    term.index.set_stride(loop.axes[i], edge.folded[i].stride);
  }
  reduction.folded_in = term.loop;
  reduction.position = row_major_index(loop.axes, kernel.extents);
}

}  // namespace kiln::schedule
