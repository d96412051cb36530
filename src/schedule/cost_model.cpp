// The rules that decide which nodes are worth their memory.
#include "schedule/cost_model.hpp"

#include <algorithm>

namespace kiln::schedule {
namespace {

/// Cones are measured up to this many operations; a larger one is simply expensive.
constexpr int few_operations = 32;
/// A cone that has grown between this many evaluations is an iteration, however small it is.
constexpr int iteration_generations = 3;
/// A dear array that has been computed this often will be wanted again.
constexpr int habitual_uses = 3;
/// What storing an element and loading it again costs, in additions.
constexpr int round_trip_cost = 8;
/// The same, for an array of so many bytes that it goes to memory.
constexpr int far_trip_cost = 24;
constexpr std::int64_t far_bytes = 16 << 20;
constexpr int dear_cost = 2 * round_trip_cost;
/// A node this many times larger than all that is in memory is computed up to this often.
constexpr std::int64_t oversize_ratio = 16;
constexpr double max_redundancy = 4;
/// So cheap that it is never worth a kernel, however often it is repeated.
constexpr int trivial_cost = 2;

/// Away from the edges, a roll or a pad is a load and a branch.
constexpr int move_cost = 3;

/// Whether the node fetches from one table, at an offset that follows from its position alone.
bool only_moves(const Node& node, const Dataflow& graph) {
  constexpr int max_move_size = 100;
  if (node.kind != Kind::call || node.function->has_loops || node.function->can_fault ||
      node.function->code_size > max_move_size || node.operands.size() < 2 ||
      !node.operands.back().is_table()) {
    return false;
  }
  bool computes = false;
  ir::walk(node.function->kernel.body, [&](const ir::Instruction& instruction) {
    computes = computes || (is_scalar_op(instruction.op) && instruction.op != ir::Op::select &&
                            !is_integer(instruction.operands[0].type) &&
                            !is_bool(instruction.operands[0].type));
  });
  return !computes &&
         std::all_of(node.operands.begin(), node.operands.end() - 1, [&](const Edge& edge) {
           return edge.is_constant() ||
                  (!edge.is_table() && graph[edge.node].kind != Kind::input &&
                   std::ranges::all_of(graph[edge.node].operands, &Edge::is_constant));
         });
}

int cost_of(const Node& node) {
  if (node.kind == Kind::iota) return 1;
  if (node.kind == Kind::call) return node.function->cost;
  if (node.op == ir::Op::convert) return node.operands[0].type == node.type ? 0 : 1;
  if (!is_complex(node.operands[0].type)) return ir::info(node.op).cost;
  return node.op == ir::Op::abs ? ir::info(ir::Op::hypot).cost : 4 * ir::info(node.op).cost;
}

}  // namespace

CostModel::CostModel(const Dataflow& graph) : graph_(&graph), facts_(graph.size()) {
  const auto count = static_cast<int>(graph.size());
  for (const Node& node : graph) {
    if (node.kind == Kind::input) largest_input_ = std::max(largest_input_, node.size);
  }
  find_shifted();
  const bool is_iteration =
      std::ranges::any_of(graph, [](const Node& node) { return node.has(NodeHeader::wanted); });
  for (int node = 0; node < count; ++node) {
    facts_[node].must_store = graph[node].has(NodeHeader::requested);
    find_repeats(node);
    // An iteration's next step would compute its other variables again.
    if (graph[node].has(NodeHeader::wanted) || (is_iteration && is_dear_variable(node))) want(node);
  }
  for (int node = 0; node < count; ++node) {
    if (must_store(node)) largest_result_ = std::max(largest_result_, graph[node].size);
  }
}

void CostModel::find_shifted() {
  std::vector<const Edge*> first(graph_->size());
  for (const Node& reader : *graph_) {
    for (const Edge& edge : reader.operands) {
      if (edge.is_constant() || edge.is_table() || edge.broadcasts()) continue;
      const Edge*& known = first[edge.node];
      if (known == nullptr) known = &edge;
      if (known->offset != edge.offset) facts_[edge.node].is_shifted = true;
    }
  }
}

bool CostModel::is_in_cone(const Edge& edge) const {
  if (edge.is_constant() || edge.is_table() || edge.broadcasts() || must_store(edge.node))
    return false;
  const Node& operand = (*graph_)[edge.node];
  return operand.is_pointwise() || operand.kind == Kind::iota;
}

CostModel::Cone CostModel::cone(int node, bool stops_at_stencils) const {
  Cone cone;
  std::vector<int> members{node};
  std::vector<int> loaded;
  const auto add = [](std::vector<int>& set, int member) {
    if (std::ranges::find(set, member) == set.end()) set.push_back(member);
  };
  for (std::size_t next = 0; next < members.size() && cone.operations <= few_operations; ++next) {
    const Node& member = (*graph_)[members[next]];
    // A function with a loop is never a few operations.
    const bool has_loops = member.function != nullptr && member.function->has_loops;
    cone.operations += has_loops ? few_operations + 1 : 1;
    if (only_moves(member, *graph_)) {
      cone.cost += move_cost;
      add(loaded, member.operands.back().node);
      continue;
    }
    cone.cost += cost_of(member);
    for (const Edge& edge : member.operands) {
      if (stops_at_stencils && !edge.is_constant() && facts_[edge.node].is_shifted) {
        ++cone.shifted_loads;
      } else if (is_in_cone(edge)) {
        add(members, edge.node);
      } else if (edge.is_table()) {
        add(loaded, edge.node);
      } else if (!edge.is_constant() && !edge.broadcasts()) {
        add(loaded, edge.node);
        cone.has_reduction = cone.has_reduction || (*graph_)[edge.node].kind == Kind::reduce;
      }
    }
  }
  cone.full_size_loads = static_cast<int>(loaded.size());
  return cone;
}

// A few operations on smaller arrays, such as pairwise differences: cheaper to redo than to load.
// Not so a dear one that keeps being used, and is no larger than what is in memory anyway.
bool CostModel::is_expansion(int node) const {
  if ((*graph_)[node].kind == Kind::reduce) return false;
  const Cone work = cone(node);
  const Node& subject = (*graph_)[node];
  const bool is_dear_table = subject.times_computed >= habitual_uses && work.cost > dear_cost &&
                             subject.size <= largest_input_;
  return !is_dear_table && work.full_size_loads == 0 && work.operations <= few_operations &&
         facts_[node].generations < iteration_generations;
}

bool CostModel::is_dear_variable(int node) const {
  const Node& subject = (*graph_)[node];
  return subject.is_pointwise() && subject.has(NodeHeader::needed) && cone(node).cost > dear_cost &&
         !is_expansion(node);
}

void CostModel::find_repeats(int node) {
  const Node& subject = (*graph_)[node];
  if (!subject.is_pointwise()) return;
  Facts& facts = facts_[node];
  facts.repeats = subject.times_computed > 0;
  for (const Edge& edge : subject.operands) {
    if (!is_in_cone(edge)) continue;
    const bool is_older = (*graph_)[edge.node].times_computed > subject.times_computed;
    facts.repeats = facts.repeats || facts_[edge.node].repeats;
    facts.generations =
        std::max(facts.generations, facts_[edge.node].generations + (is_older ? 1 : 0));
  }
  const bool iterates = facts.generations >= iteration_generations;
  facts.repeats = iterates || (facts.repeats && !is_expansion(node));
  if (facts.repeats && subject.has(NodeHeader::needed))
    facts.must_store = facts.is_loop_state = true;
}

// An expansion stays lazy, but on inputs that are in memory.
void CostModel::want(int node) {
  std::vector<int> pending{node};
  std::vector<int> seen;
  while (!pending.empty()) {
    const int next = pending.back();
    pending.pop_back();
    if ((*graph_)[next].kind == Kind::input || std::ranges::count(seen, next) != 0) continue;
    seen.push_back(next);
    if (must_store(next) || !is_expansion(next)) {
      facts_[next].must_store = facts_[next].is_loop_state = true;
      continue;
    }
    for (const Edge& edge : (*graph_)[next].operands) {
      if (!edge.is_constant()) pending.push_back(edge.node);
    }
  }
}

bool CostModel::is_too_large_to_store(int node, double redundancy) const {
  return redundancy <= max_redundancy &&
         (*graph_)[node].size / oversize_ratio > std::max(largest_input_, largest_result_);
}

bool CostModel::should_recompute(int node, double redundancy, int uses) const {
  if (redundancy <= 1 || is_too_large_to_store(node, redundancy)) return true;
  const Cone work = cone(node);
  const int cost = work.cost + std::max(work.full_size_loads - 1, 0);
  if (cost <= trivial_cost || (redundancy - 1) * cost <= round_trip_cost) return true;
  // What it reads at several offsets is weighed by itself, so here that counts as loaded.
  const Node& subject = (*graph_)[node];
  if (subject.size * itemsize(subject.type) >= far_bytes) {
    const Cone own = cone(node, true);
    const int loads = own.full_size_loads + own.shifted_loads;
    if ((redundancy - 1) * (own.cost + std::max(loads - 1, 0)) <= far_trip_cost) return true;
  }
  return redundancy <= uses && is_expansion(node);
}

}  // namespace kiln::schedule
