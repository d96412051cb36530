// Chooses what to evaluate when a limit is reached, so that a repeating program repeats its cuts.
#include "graph/limits.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <ranges>

#include "graph/evaluation.hpp"
#include "kiln/error.hpp"

namespace kiln::graph {
namespace {

/// Laziness may tie up this many times its largest buffer, and always this many bytes.
constexpr std::int64_t allowed_multiple = 8;
constexpr std::int64_t allowed_bytes = 32 << 20;
/// But never more than this part of the device's memory.
constexpr std::int64_t allowed_share = 4;

/// Each cut leaves its own reduction lazy, so the next comes six later. In a loop with one, two or
/// three reductions to a step, that is in the same statement, and needs no new kernels.
constexpr int max_reduction_depth = 7;
constexpr std::size_t most_variables = 128;
constexpr std::int64_t scratch_ratio = 4;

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
constinit std::atomic<bool> has_put_off_a_cut = false;

bool is_too_deep(const Node& node, int limit) {
  return node.depth >= limit || node.reduction_depth >= max_reduction_depth;
}

/// Collects the lazy nodes that this one needs, and corrects their depths.
void collect_cone(Node& node, std::uint64_t stamp, Nodes& cone) {
  if (!node.is_lazy() || std::exchange(node.walk_stamp, stamp) == stamp) return;
  for (const Edge& edge : node.operands()) {
    if (edge.node != nullptr) collect_cone(*edge.node, stamp, cone);
  }
  measure_depth(node);
  cone.push_back(&node);
}

Nodes cone_of(Node& node) {
  Nodes cone;
  collect_cone(node, new_stamp(), cone);
  return cone;
}

/// In elements: the largest buffer that the cone reads, or its smallest deep variable.
std::int64_t scale_of(const Nodes& cone) {
  std::int64_t input = 0;
  std::optional<std::int64_t> variable;
  for (Node* node : cone) {
    for (const Edge& edge : node->operands()) {
      if (edge.node != nullptr && !edge.node->is_lazy())
        input = std::max(input, element_count(edge.node->shape));
    }
    if (node->is_held() && node->depth > cone.back()->depth / 2) {
      variable = std::min(variable.value_or(INT64_MAX), element_count(node->shape));
    }
  }
  return std::max(input, variable.value_or(0));
}

/// The arrays that are held, and are in the cone or depend on it. One that is far larger than the
/// others is a step's scratch, and probably feeds a reduction that has yet to be written.
Nodes variables_around(const Nodes& cone) {
  HeldReaders readers(nullptr, most_variables);
  for (const Node* node : std::views::reverse(cone)) readers.add_those_of(*node);
  Nodes variables = readers.nodes();
  const std::int64_t scale = scale_of(cone);
  std::erase_if(variables, [&](const Node* node) {
    return node == cone.back() || element_count(node->shape) / scratch_ratio > scale;
  });
  return variables;
}

// The newest node is usually a temporary in the middle of a statement. Cutting at the program's
// variables instead gives the same kernels wherever in the statement the limit falls. Failing that,
// the cut is at the node, or just below it if it is a large and cheap one.
void limit_depth(Lock& lock, Node& newest) {
  const std::array itself{&newest};
  for (int attempt = 0;;) {
    const Nodes cone = cone_of(newest);
    if (!is_too_deep(newest, attempt == 0 ? max_depth : max_depth * 3 / 4)) return;
    const Nodes variables = attempt == 0 ? variables_around(cone) : Nodes{};
    Request request{.wanted = variables};
    if (attempt > 0) (attempt == 1 ? request.wanted : request.required) = itself;
    try {
      const Outcome miss = try_evaluate(lock, request, novelty.grain_for(newest));
      if (!miss) continue;
      novelty.record(*miss);
    } catch (const OutOfMemory&) {
      if (attempt > 0) throw;  // Otherwise the variable that does not fit may never be read.
    }
    ++attempt;
  }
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

std::int64_t memory_allowance(std::int64_t largest, const runtime::Device& device) {
  return std::min(std::max(allowed_bytes, allowed_multiple * largest),
                  device.memory_limit() / allowed_share);
}

void enforce_limits(Lock& lock, Node& newest) {
  if (orphans().bytes > 0 && orphans().bytes > memory_allowance(orphans().largest, *newest.device))
    free_orphans(lock);
  if (!is_too_deep(newest, max_depth)) return;
  try {
    limit_depth(lock, newest);
  } catch (const std::exception&) {
    // The node has taken its operands, so an error now would lose `x` in `x = std::move(x) + 1`.
    if (newest.depth >= 2 * max_depth) throw;
    has_put_off_a_cut = true;
  }
}

void make_overdue_cut(const Handle& array) {
  if (!has_put_off_a_cut.load(std::memory_order_relaxed)) return;
  Lock lock = lock_graph();
  if (is_too_deep(*array.node(), max_depth)) limit_depth(lock, *array.node());
}

}  // namespace kiln::graph
