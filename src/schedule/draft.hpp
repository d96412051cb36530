// One kernel while it is being put together: a tree of loops, and the nodes computed in them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/dataflow.hpp"

namespace kiln::schedule {

struct Loop {
  int parent = -1;
  std::vector<int> axes;  ///< Outermost first.
  bool is_reduction = false;
  /// Whether the axes from the root to here follow the order of the array that they run over.
  bool is_row_major = true;
  /// Of two loops with one parent, the one with the higher stage runs first.
  int stage = 0;
};

/// A node at one index. It is loaded, unless it comes to be computed here.
struct Instance {
  int node = 0;
  Index index;
  int loop = 0;   ///< The busiest of those in which it is read.
  int stage = 0;  ///< The lowest that a loop may have if it is to run before every reader.
  /// For a table, how many loads a function makes from it. Its index is then in bytes, and each
  /// load adds an offset of its own; if the node is computed here, that is done for each load.
  int table_reads = 0;
  bool needs_memory = false;  ///< Some load is not of one whole element.

  bool is_computed = false;
  std::vector<int> operands;  ///< Instances; negative for constants.
  int stored_in = -1;         ///< The loop that also stores it, if any.
  int folded_in = -1;         ///< A reduction's own loop,
  Index position;             ///< and the row-major position within that.
  int part = -1;              ///< Of the node, if it stores only that.

  bool is_table() const { return table_reads > 0; }
};

/// The instance's node, or its part of that.
inline const Node& node_of(const Instance& instance, const Dataflow& graph) {
  const Node& whole = graph[instance.node];
  return instance.part < 0 ? whole : whole.parts[instance.part];
}

struct Draft {
  /// A kernel of one parallel loop.
  Draft(const std::vector<std::int64_t>& root_extents, int kernel_level);

  /// Kernels run from the highest level to the lowest.
  int level = 0;
  int root = 0;
  std::vector<Loop> loops;
  std::vector<std::int64_t> extents;  ///< By axis.
  std::vector<Instance> instances;

  /// Whether some loop waits for a reduction beside it, so that none can be split across groups.
  bool has_passes = false;
  int code_size = 0;
  int argument_bytes = 0;

  int add_loop(Loop loop, const std::vector<std::int64_t>& loop_extents);

  /// The axes from the root down to the loop's own.
  std::vector<int> path(int loop) const;
  std::vector<std::int64_t> extents_of(const std::vector<int>& axes) const;
  /// How often the innermost of the first `depth` axes of the loop's path advances.
  double runs(int loop, std::size_t depth = SIZE_MAX) const;
  double most_runs() const;
  /// How many axes of its loop's path must be open before the instance can be computed.
  std::size_t depth_of(const Instance& instance) const;
  /// The outermost loop in which all of those are.
  int home_of(const Instance& instance) const;

  /// The loop on the path to `loop` that ends after `depth` axes, if one does.
  std::optional<int> loop_ending_at(int loop, std::size_t depth) const;
  /// Makes a new root of the root's first `depth` axes, and leaves the rest in a loop within it.
  void split_root(std::size_t depth);

  /// Where the edge leads from an instance's index, if that is linear once axes are split.
  std::optional<Index> follow(int instance, const Edge& edge);

 private:
  void split_axis(AxisSplit split);
};

}  // namespace kiln::schedule
