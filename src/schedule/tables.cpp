// A table can be computed where its operands are dense arrays of its own shape, or single elements.
#include "schedule/tables.hpp"

#include <algorithm>

namespace kiln::schedule {
namespace {

bool is_one_element(const Edge& edge) {
  return std::ranges::all_of(edge.outer, [](Dimension dimension) { return dimension.stride == 0; });
}

/// In the edge's own unit.
std::int64_t element_stride(const Node& operand) {
  return operand.kind == Kind::input ? itemsize(operand.type) : 1;
}

}  // namespace

void count_reads(const Node& call, std::size_t operand, const Dataflow& graph, Instance& table) {
  const std::span<const Edge> earlier = std::span(call.operands).first(operand);
  const auto buffer = static_cast<std::uint32_t>(std::ranges::count_if(earlier, &Edge::is_table));
  const DType type = graph[table.node].type;
  table.needs_memory = call.function->has_loops || call.operands[operand].type != type;
  ir::walk(call.function->kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.op != ir::Op::load || instruction.access.buffer != buffer) return;
    ++table.table_reads;
    if (instruction.results.size() != 1 || instruction.results[0].type != type)
      table.needs_memory = true;
  });
  table.table_reads = std::clamp(table.table_reads, 1, max_table_reads);
}

bool can_compute_table(const Instance& table, const Dataflow& graph) {
  const Node& node = graph[table.node];
  if (table.needs_memory || table.table_reads == max_table_reads || is_record(node.type) ||
      (node.kind != Kind::elementwise && node.kind != Kind::iota)) {
    return false;
  }
  return std::ranges::all_of(node.operands, [&](const Edge& edge) {
    if (edge.is_constant() || is_one_element(edge)) return true;
    const Node& operand = graph[edge.node];
    return edge.outer.size() == 1 && edge.outer[0].stride == element_stride(operand) &&
           !is_record(operand.type) && !operand.has(NodeHeader::misaligned);
  });
}

std::vector<bool> find_open_tables(const Dataflow& graph) {
  std::vector<bool> is_open(graph.size());
  for (int node = 0; node < std::ssize(graph); ++node) {
    const auto is_at_hand = [&](const Edge& edge) -> bool {
      return edge.is_constant() || is_one_element(edge) || is_open[edge.node];
    };
    is_open[node] = graph[node].kind == Kind::input || graph[node].has(NodeHeader::requested) ||
                    (can_compute_table({.node = node}, graph) &&
                     std::ranges::all_of(graph[node].operands, is_at_hand));
  }
  return is_open;
}

void follow_table(const Instance& table, const Edge& edge, const Dataflow& graph,
                  Instance& operand) {
  if (is_one_element(edge)) {
    operand.index.offset = edge.offset;
    return;
  }
  const int size = itemsize(graph[table.node].type);
  const int operand_size = itemsize(graph[edge.node].type);
  operand.table_reads = table.table_reads;
  operand.index = table.index;
  operand.index.offset /= size;
  for (Index::Term& term : operand.index.terms) term.stride /= size;
  operand.index.offset += edge.offset / element_stride(graph[edge.node]);
  operand.index.scale(operand_size);
}

}  // namespace kiln::schedule
