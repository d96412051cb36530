// Weighs storing a node against computing it again, in this evaluation or in a later one.
#pragma once

#include <vector>

#include "schedule/dataflow.hpp"

namespace kiln::schedule {

class CostModel {
 public:
  /// Refers to the graph, which must outlive it.
  explicit CostModel(const Dataflow& graph);

  /// Whether the evaluation must leave the node in memory.
  bool must_store(int node) const { return facts_[node].must_store; }
  /// Whether it must because it looks like the state of an iteration.
  bool is_loop_state(int node) const { return facts_[node].is_loop_state; }

  /// Whether an elementwise node should be computed in each of its `uses`, where each of its
  /// elements would be computed `redundancy` times.
  bool should_recompute(int node, double redundancy, int uses) const;

  /// Whether the node is so much larger than the evaluation's inputs and results that computing
  /// each element `redundancy` times is better than storing it: distances between all pairs, say,
  /// that are used for three coordinates.
  bool is_too_large_to_store(int node, double redundancy) const;

  /// Whether an elementwise node finishes a reduction, as a mean's division does.
  bool follows_reduction(int node) const { return cone(node).has_reduction; }

 private:
  /// The elementwise work of a node's own size that computing it takes.
  struct Cone {
    int operations = 0;
    int cost = 0;
    int full_size_loads = 0;
    int shifted_loads = 0;
    bool has_reduction = false;
  };

  struct Facts {
    bool must_store = false;
    bool is_loop_state = false;
    /// It, or something that it would compute, was computed by an earlier evaluation.
    bool repeats = false;
    /// Of how many evaluations' leftovers its cone is stacked up.
    int generations = 0;
    bool is_shifted = false;  ///< It is read at several offsets.
  };

  bool is_in_cone(const Edge& edge) const;
  Cone cone(int node, bool stops_at_stencils = false) const;
  void find_shifted();
  bool is_expansion(int node) const;
  bool is_dear_variable(int node) const;
  void find_repeats(int node);
  void want(int node);

  const Dataflow* graph_;
  std::vector<Facts> facts_;
  // In elements.
  std::int64_t largest_input_ = 0;
  std::int64_t largest_result_ = 0;
};

}  // namespace kiln::schedule
