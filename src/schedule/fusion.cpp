// Visits each node after all of its readers, when every kernel and index that wants it is known,
// and either computes it in those places or stores it in a kernel that runs before them.
#include "schedule/fusion.hpp"

#include <algorithm>

#include "schedule/anchoring.hpp"
#include "schedule/sort.hpp"
#include "schedule/tables.hpp"

namespace kiln::schedule {
namespace {

/// An instance in a kernel.
struct Use {
  int kernel = 0;
  int instance = 0;
};

/// Each node after its readers. Smaller results come first, each with all that only it needs, so
/// that a map finds the loop of a reduction over the same elements, and can join it.
std::vector<int> readers_first(const Dataflow& graph) {
  std::vector<int> readers = count_readers(graph);
  std::vector<int> ready;
  for (int node = 0; node < std::ssize(graph); ++node) {
    if (readers[node] == 0) ready.push_back(node);
  }
  sort_descending(ready, [&](int node) { return graph[node].size; });

  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const Edge& edge : graph[order.back()].operands) {
      if (!edge.is_constant() && --readers[edge.node] == 0) ready.push_back(edge.node);
    }
  }
  return order;
}

class Fuser {
 public:
  Fuser(const Dataflow& graph, const CostModel& costs, const FusionLimits& limits)
      : graph_(graph),
        costs_(costs),
        limits_(limits),
        is_open_table_(find_open_tables(graph)),
        uses_(graph.size()),
        nodes_(graph.size()) {}

  Fusion run() {
    for (const int node : readers_first(graph_)) {
      Fusion::Outcome& outcome = nodes_[node];
      outcome.survives = outcome.survives || graph_[node].has(NodeHeader::needed);
      if (graph_[node].kind != Kind::input) place(node);
      for (const Edge& edge : graph_[node].operands) {
        if (!edge.is_constant() && outcome.survives && !outcome.is_stored) {
          nodes_[edge.node].survives = true;
        }
      }
    }
    sort_descending(kernels_, &Draft::level);
    return {std::move(kernels_), std::move(nodes_)};
  }

 private:
  Instance& instance(Use use) { return kernels_[use.kernel].instances[use.instance]; }

  void place(int node) {
    const std::vector<Use> uses = uses_[node];
    const bool is_staged = limits_.stages_write && node + 2 == std::ssize(graph_);
    const bool must_store = costs_.must_store(node) || is_staged;
    if (uses.empty() && !must_store) return;
    nodes_[node].is_computed = true;

    // Computing a reduction again could add its terms in another order, and give another value.
    // A function with a loop may cost anything.
    const Function* function = graph_[node].function;
    const bool is_dear =
        graph_[node].kind == Kind::reduce || (function != nullptr && function->has_loops);
    const bool is_needed_again = is_dear && nodes_[node].survives;
    // Either such a join is stored, or its pieces are.
    const bool has_closed_piece = !graph_[node].is_roll() && has_closed_part(graph_[node]);
    if (!must_store && !is_needed_again && !has_closed_piece && can_compute(node, uses)) {
      for (const Use use : uses) compute(use);
      return;
    }
    nodes_[node].is_stored = true;
    if (is_better_in_parts(graph_[node])) {
      for (int part = 0; part < std::ssize(graph_[node].parts); ++part)
        store_ahead({.node = node, .part = part}, uses);
    } else if (is_staged || !store_in_first_reader(node, uses)) {
      store_ahead({.node = node}, uses);
    }
  }

  bool has_closed_part(const Node& node) const {
    return std::ranges::any_of(node.parts, [&](const Node& part) -> bool {
      return !is_open_table_[part.operands.front().node];
    });
  }

  /// Parts of different shapes take a launch each, but no element has to ask where it lies.
  bool is_better_in_parts(const Node& node) const {
    if (node.parts.empty() || node.is_roll()) return has_closed_part(node);
    const auto is_alike = [&](const Node& part) { return part.extents == node.parts[0].extents; };
    return has_closed_part(node) || std::ranges::all_of(node.parts, is_alike) ||
           static_cast<double>(node.size) > small_work * static_cast<double>(node.parts.size()) ||
           !has_room(Draft({}, 0), node, 1, limits_);
  }

  bool can_compute(int node, const std::vector<Use>& uses) {
    const bool is_worthwhile =
        graph_[node].kind == Kind::reduce ? uses.size() == 1 : is_worth_recomputing(node, uses);
    return is_worthwhile && std::ranges::all_of(uses, [&](Use use) { return fits(use, uses); });
  }

  bool is_worth_recomputing(int node, const std::vector<Use>& uses) {
    const Function* function = graph_[node].function;
    const bool has_control = function != nullptr && function->has_control;
    double evaluations = 0;
    std::vector<int> loops;
    for (const Use use : uses) {
      const Draft& kernel = kernels_[use.kernel];
      const Instance& subject = instance(use);
      if (subject.is_table()) {
        evaluations += kernel.runs(subject.loop) * subject.table_reads;
      } else {
        evaluations += has_control ? kernel.runs(kernel.home_of(subject))
                                   : kernel.runs(subject.loop, kernel.depth_of(subject));
      }
      const bool is_new_pass =
          use.kernel == uses.front().kernel && std::ranges::count(loops, instance(use).loop) == 0;
      if (is_new_pass) loops.push_back(instance(use).loop);
    }
    const double redundancy = evaluations / static_cast<double>(graph_[node].size);
    const auto count = static_cast<int>(uses.size());
    // Passes over one row find it in the cache, and mapping keeps what is dear to compute again.
    if (!has_control && loops.size() == uses.size() && count <= max_passes && redundancy <= count)
      return true;
    return costs_.should_recompute(node, redundancy, count);
  }

  /// Whether the instance can be computed where it is read, along with the node's other `uses`.
  bool fits(Use use, const std::vector<Use>& uses) {
    Draft& kernel = kernels_[use.kernel];
    const Node& node = graph_[instance(use).node];
    const auto copies = static_cast<int>(std::ranges::count(uses, use.kernel, &Use::kernel));
    if (!has_room(kernel, node, copies, limits_)) return false;
    if (instance(use).is_table()) return can_compute_table(instance(use), graph_);
    for (const Edge& edge : node.operands) {
      if (!edge.is_constant() && !kernel.follow(use.instance, edge)) return false;
    }
    return node.kind != Kind::reduce || can_anchor(kernel, instance(use));
  }

  bool can_anchor(const Draft& kernel, const Instance& subject) const {
    return schedule::can_anchor(kernel, subject, graph_, costs_, limits_.parallel_rows);
  }

  /// Stores the node from the kernel that needs it first, if that computes all of it anyway.
  bool store_in_first_reader(int node, const std::vector<Use>& uses) {
    std::vector<Use> first;
    const int level = level_before(uses) - 1;
    std::ranges::copy_if(uses, std::back_inserter(first),
                         [&](Use use) { return kernels_[use.kernel].level == level; });
    const auto is_elsewhere = [&](Use use) { return use.kernel != first.front().kernel; };
    if (first.empty() || std::ranges::any_of(first, is_elsewhere) || !can_compute(node, first)) {
      return false;
    }

    Draft& kernel = kernels_[first.front().kernel];
    const bool may_end_rows = graph_[node].kind == Kind::reduce || costs_.follows_reduction(node);
    const auto storing = std::ranges::find_if(first, [&](Use use) {
      const Instance& subject = instance(use);
      const bool has_home =
          kernel.loop_ending_at(subject.loop, kernel.depth_of(subject)).has_value();
      return !subject.is_table() && subject.index.terms.size() == kernel.depth_of(subject) &&
             covers(subject.index, graph_[node].size, kernel.extents) &&
             (has_home || may_end_rows) && can_anchor(kernel, subject);
    });
    if (storing == first.end()) return false;
    instance(*storing).stored_in = anchor(kernel, instance(*storing));
    for (const Use use : first) compute(use);
    return true;
  }

  /// Stores a node or a part from a kernel that runs before all the node's uses: one that already
  /// loops over its shape, or else a new one.
  void store_ahead(const Instance& subject, const std::vector<Use>& uses) {
    const Node& node = node_of(subject, graph_);
    const int level = level_before(uses);
    std::optional<std::pair<int, int>> host = find_host(subject, level);
    if (!host) {
      host = {static_cast<int>(kernels_.size()), 0};
      kernels_.emplace_back(node.extents, level);
    }
    const auto [number, loop] = *host;
    const Use use = add_use(number, whole_instance(kernels_[number], subject, loop));
    instance(use).stored_in = loop;
    compute(use);
    if (subject.part >= 0)
      instance(use).index = kernels_[number].follow(use.instance, node.target).value();
  }

  static Instance whole_instance(const Draft& kernel, Instance subject, int loop) {
    subject.index = row_major_index(kernel.path(loop), kernel.extents);
    subject.loop = loop;
    subject.stage = kernel.loops[loop].stage + 1;
    return subject;
  }

  /// The kernel and the loop, as late as possible.
  std::optional<std::pair<int, int>> find_host(const Instance& subject, int level) const {
    std::optional<std::pair<int, int>> best;
    for (int number = 0; number < std::ssize(kernels_); ++number) {
      const Draft& kernel = kernels_[number];
      if (kernel.level < level || (best && kernel.level >= kernels_[best->first].level)) continue;
      // A kernel that is nearly full would take the node, but not its operands.
      if (is_over_half_full(kernel, limits_)) continue;
      for (int loop = 0; loop < std::ssize(kernel.loops); ++loop) {
        if (kernel.loops[loop].is_row_major &&
            kernel.extents_of(kernel.path(loop)) == node_of(subject, graph_).extents &&
            can_anchor(kernel, whole_instance(kernel, subject, loop))) {
          best = {number, loop};
          break;
        }
      }
    }
    return best;
  }

  int level_before(const std::vector<Use>& uses) const {
    int level = 0;
    for (const Use use : uses) level = std::max(level, kernels_[use.kernel].level + 1);
    return level;
  }

  /// Turns a load into a computation, whose operands are loads until their own turn comes.
  void compute(Use use) {
    Draft& kernel = kernels_[use.kernel];
    const Node& node = node_of(instance(use), graph_);
    instance(use).is_computed = true;
    instance(use).operands.assign(node.operands.size(), -1);
    take_room(kernel, instance(use), node);
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Edge& edge = node.operands[i];
      if (edge.is_constant()) continue;
      Instance operand{.node = edge.node, .loop = instance(use).loop, .stage = instance(use).stage};
      if (instance(use).is_table()) {
        follow_table(instance(use), edge, graph_, operand);
      } else {
        operand.index = kernel.follow(use.instance, edge).value();
        if (edge.is_table()) count_reads(node, i, graph_, operand);
      }
      if (node.kind == Kind::reduce) enter_reduction(kernel, instance(use), node, operand);
      const int added = add_use(use.kernel, std::move(operand)).instance;
      instance(use).operands.at(i) = added;
    }
  }

  Use add_use(int number, Instance wanted) {
    Draft& kernel = kernels_[number];
    std::vector<Use>& uses = uses_[wanted.node];
    for (const Use use : uses) {
      if (use.kernel != number || instance(use).index != wanted.index ||
          instance(use).part != wanted.part || instance(use).is_table() != wanted.is_table())
        continue;
      Instance& known = instance(use);
      known.table_reads = std::min(known.table_reads + wanted.table_reads, max_table_reads);
      known.needs_memory = known.needs_memory || wanted.needs_memory;
      known.stage = std::max(known.stage, wanted.stage);
      if (kernel.runs(wanted.loop) > kernel.runs(known.loop)) known.loop = wanted.loop;
      return use;
    }
    uses.push_back({number, static_cast<int>(kernel.instances.size())});
    kernel.instances.push_back(std::move(wanted));
    kernel.argument_bytes += access_bytes;
    return uses.back();
  }

  const Dataflow& graph_;
  const CostModel& costs_;
  FusionLimits limits_;
  std::vector<bool> is_open_table_;
  std::vector<Draft> kernels_;
  std::vector<std::vector<Use>> uses_;
  std::vector<Fusion::Outcome> nodes_;
};

}  // namespace

Fusion fuse(const Dataflow& graph, const CostModel& costs, const FusionLimits& limits) {
  return Fuser(graph, costs, limits).run();
}

}  // namespace kiln::schedule
