// Chooses what to evaluate when a limit is reached, so that a repeating program repeats its cuts.
#include "graph/limits.hpp"

#include <algorithm>

#include "graph/evaluation.hpp"
#include "kiln/error.hpp"

namespace kiln::graph {
namespace {

/// Orphans may take this many times the largest of them, and always this many bytes.
constexpr std::int64_t orphan_multiple = 8;
constexpr std::int64_t orphan_allowance = 32 << 20;
/// But never more than this part of the device's memory.
constexpr std::int64_t orphan_share = 4;

/// A program that never repeats would spend its time compiling. Once enough cuts in a row have each
/// needed a new kernel, cuts of small arrays use tiny kernels, until one of them repeats a plan.
class Novelty {
 public:
  schedule::Grain grain_for(const Node& node) const {
    const bool is_tiny = streak_ >= patience && element_count(node.shape) <= small_array;
    return is_tiny ? schedule::Grain::tiny : schedule::Grain::fused;
  }

  void record(schedule::Miss miss) {
    if (miss == schedule::Miss::none) streak_ = 0;
    if (miss == schedule::Miss::kernel) streak_ = std::min(streak_ + 1, patience);
  }

 private:
  static constexpr int patience = 32;
  static constexpr std::int64_t small_array = 1 << 18;

  int streak_ = 0;
};

constinit Novelty novelty;  ///< Guarded by the graph's lock.

/// Collects the lazy nodes that this one needs, and corrects their depths.
void collect_cone(Node& node, std::uint64_t stamp, Nodes& cone) {
  if (!node.is_lazy() || std::exchange(node.walk_stamp, stamp) == stamp) return;
  node.depth = 1;
  for (const Edge& edge : node.operands()) {
    if (edge.node == nullptr) continue;
    collect_cone(*edge.node, stamp, cone);
    node.depth = std::max(node.depth, edge.node->depth + 1);
  }
  cone.push_back(&node);
}

Nodes cone_of(Node& node) {
  Nodes cone;
  collect_cone(node, new_stamp(), cone);
  return cone;
}

/// The arrays that are held, and are in the node's cone or depend on it.
Nodes variables_around(const Nodes& cone) {
  HeldReaders readers;
  for (const Node* node : cone) readers.add_those_of(*node);
  Nodes variables = readers.nodes();
  std::erase(variables, cone.back());
  return variables;
}

// The newest node is usually a temporary in the middle of a statement. Cutting at the program's
// variables instead gives the same kernels wherever in the statement the limit falls. Failing that,
// the cut is at the node, or just below it if it is a large and cheap one.
void limit_depth(Lock& lock, Node& newest) {
  const std::array itself{&newest};
  for (int attempt = 0;; ++attempt) {
    const Nodes cone = cone_of(newest);
    if (newest.depth < (attempt == 0 ? max_depth : max_depth * 3 / 4)) return;
    const Nodes variables = variables_around(cone);
    Request request{.wanted = variables};
    if (attempt > 0) (attempt == 1 ? request.wanted : request.required) = itself;
    if (const Outcome miss = try_evaluate(lock, request, novelty.grain_for(newest))) {
      novelty.record(*miss);
    }
  }
}

bool has_memory_pressure(const runtime::Device& device) {
  const Orphans& all = orphans();
  return all.bytes > std::min(std::max(orphan_allowance, orphan_multiple * all.largest),
                              device.memory_limit() / orphan_share);
}

/// Evaluates the readers of one device's orphans. Those that stay alive are not counted again.
void free_orphans(Lock& lock) {
  const runtime::Device* device = orphans().first->device;
  HeldReaders readers;
  for (Node* node = orphans().first; node != nullptr;) {
    Node& orphan = *std::exchange(node, node->next_orphan);
    if (orphan.device != device) continue;
    readers.add_those_of(orphan);
    forget_orphan(orphan);
  }
  try {
    try_evaluate(lock, {.wanted = readers.nodes()});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // They stay lazy, and the error belongs to whoever reads them.
  }
}

}  // namespace

void enforce_limits(Lock& lock, Node& newest) {
  if (orphans().first != nullptr && has_memory_pressure(*newest.device)) free_orphans(lock);
  if (newest.depth >= max_depth) limit_depth(lock, newest);
}

}  // namespace kiln::graph
