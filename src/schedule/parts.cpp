// Turns a roll round: instead of fetching each element, it sends each one.
#include "schedule/parts.hpp"

#include <algorithm>

namespace kiln::schedule {
namespace {

bool is_dense(const Edge& edge, std::int64_t unit) {
  return edge.outer.size() == 1 && edge.outer[0].stride == unit;
}

void add_part(Node& roll, const Dataflow& graph) {
  const Edge& table = roll.operands.back();
  const Node& source = graph[table.node];
  const int size = itemsize(roll.type);
  if (source.kind == Kind::input || source.type != roll.type || is_record(roll.type) ||
      !is_dense(table, size) || table.offset % size != 0) {
    return;
  }
  const Dimensions dense{{roll.size, 1}};
  Node part{{.kind = Kind::elementwise, .type = roll.type}, roll.extents, roll.size};
  part.operands = {
      {.node = table.node, .type = roll.type, .offset = table.offset / size, .outer = dense}};
  part.operands.insert(part.operands.end(), roll.operands.begin(), roll.operands.end() - 1);
  part.rolled_extents = roll.rolled_extents;
  part.target.outer = dense;
  roll.parts.push_back(std::move(part));
}

}  // namespace

void push_rolls(Dataflow& graph) {
  const std::vector<int> readers = count_readers(graph);
  for (Node& node : graph) {
    for (Node& part : node.parts) {
      const Edge& edge = part.operands.front();
      const Node& roll = graph[edge.node];
      if (roll.is_roll() && !roll.parts.empty() && roll.flags == 0 && readers[edge.node] == 1 &&
          roll.type == part.type && roll.extents == part.extents && is_dense(edge, 1) &&
          is_dense(part.target, 1)) {
        part.rolled_extents = roll.rolled_extents;
        part.operands = roll.parts.front().operands;
      }
    }
    if (node.is_roll()) add_part(node, graph);
  }
}

// Along the innermost axis, runs of elements stay runs, and are written as such.
void store_rolled(ir::Builder& builder, const ir::Values& operands, const ir::Values& extents,
                  const std::function<void(ir::Value distance, ir::Value predicate)>& store) {
  ir::Term distance(builder, builder.index(0));
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const auto operand = [&](RollOperand which) {
      const ir::Value value = operands[axis * roll_operands + static_cast<std::size_t>(which)];
      return ir::Term(builder, value).cast(builder.index_type());
    };
    const ir::Term stays = operand(RollOperand::position) <
                           ir::Term(builder, extents[axis]) - operand(RollOperand::shift);
    const ir::Term near = distance - operand(RollOperand::near);
    const ir::Term far = distance - operand(RollOperand::far);
    if (axis + 1 < extents.size()) {
      distance = select(stays, near, far);
    } else {
      store(near, stays);
      store(far, ~stays);
    }
  }
}

}  // namespace kiln::schedule
