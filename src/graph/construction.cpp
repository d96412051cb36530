// Adds nodes to the graph.
#include "core/format.hpp"
#include "graph/fast_math.hpp"
#include "graph/graph.hpp"
#include "graph/limits.hpp"
#include "graph/pressure.hpp"
#include "graph/rearrangement.hpp"
#include "graph/wide.hpp"

namespace kiln::graph {
namespace {

using schedule::Kind;
using schedule::NodeHeader;

void check_operand(const NodeHeader& header, const Handle& operand) {
  const bool is_elementwise = header.kind == Kind::elementwise;
  const bool converts = is_elementwise && header.op == ir::Op::convert;
  if (converts && header.type == type_of(operand)) return;
  if (converts) check_readable("astype", operand);
  if (header.kind == Kind::reduce) check_readable("reduce", operand);
  check_readable(is_elementwise ? ir::info(header.op).name : "eval", operand);
}

Handle add_lazy(NodeHeader header, const Shape& shape, Place place, std::span<Operand> operands,
                std::uint32_t axes = 0, std::unique_ptr<Application> call = nullptr) {
  // Functions check their results by name. This also covers the steps that lead to those.
  check_shape("array", shape, header.type);
  bool has_foreign = false;
  for (const Operand& operand : operands) {
    const Node* node = operand.array.node();
    if (node == nullptr) continue;
    if (node->access == Access::write_only) check_operand(header, operand.array);
    if (place.follows_operands) place.memory = prevailing(place.memory, node->memory);
    has_foreign = has_foreign || node->is_foreign();
  }
  if (element_count(shape) == 0) return allocate(header.type, shape, place);
  header.op = scoped(header.op, header.type);
  header.operand_count = static_cast<std::uint8_t>(operands.size());
  Handle result(new Node(header, shape, place), nullptr);
  Node& node = *result.node();
  node.call = std::move(call);
  node.axes = axes;

  Lock lock = lock_graph();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Edge& edge = node.operands()[i];
    Handle& array = operands[i].array;
    if (!array) {
      edge.constant = operands[i].constant;
      continue;
    }
    Node& operand = *array.node();
    link(edge, node, operand);
    edge.view = array.view();
    array.detach();
    if (operand.is_foreign()) {
      array = Handle(&operand, nullptr);  // Dropping its last handle evaluates, so that comes last.
    } else if (operand.handles.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      settle(operand);
    }
  }
  measure_depth(node);
  enforce_limits(lock, node);
  if (has_foreign) {
    lock.unlock();
    for (Operand& operand : operands) operand.array = {};
  }
  return result;
}

std::unique_ptr<Application> apply(schedule::FunctionPtr function, std::size_t operands,
                                   std::size_t tables) {
  if (operands + tables > max_operands) {
    fail<ValueError>("eval: one operation has {} operands, but may have only {}", operands + tables,
                     max_operands);
  }
  return std::make_unique<Application>(
      Application{std::move(function), std::vector<Edge>(operands + tables), operands});
}

/// The same elements in a shape that differs only by extents of 1.
Handle with_shape(Handle array, const Shape& shape) {
  const Layout old = layout_of(array);
  Layout layout{old.type, shape, shape, old.offset};
  std::size_t from = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    while (old.shape[from] == 1) ++from;
    layout.strides[axis] = old.strides[from++];
  }
  return view(std::move(array), std::move(layout));
}

}  // namespace

Handle allocate(DType type, const Shape& shape, const Place& place) {
  check_shape("array", shape, type);
  Handle result(new Node({.type = type}, shape, place), nullptr);
  result.node()->buffer = allocate_for(*result.node());
  return result;
}

Handle upload(const void* data, DType type, const Shape& shape, const Place& place) {
  Handle result = allocate(type, shape, place);
  place.device->current_stream().upload(*result.node()->buffer, 0, data, result.node()->bytes());
  return result;
}

Handle iota(std::int64_t count, const Place& place) {
  return add_lazy({.kind = Kind::iota, .type = DType::int64}, {count}, place, {});
}

Handle elementwise(ir::Op op, DType type, const Shape& shape, const Place& place,
                   std::span<Operand> operands) {
  if (is_wide(type, shape)) return elementwise_words(op, type, shape, place, operands);
  return add_lazy({.kind = Kind::elementwise, .op = op, .type = type}, shape, place, operands);
}

Handle call(Call call, DType type, const Shape& shape, const Place& place) {
  return rearrange(std::move(call), 0, type, shape, place);
}

Handle rearrange(Call call, std::uint32_t axes, DType type, const Shape& shape,
                 const Place& place) {
  auto application = apply(std::move(call.function), call.operands.size(), call.tables.size());
  application->raise = std::move(call.raise);
  std::vector<Operand> operands;
  operands.reserve(application->edges.size());
  for (Operand& operand : call.operands) operands.push_back(std::move(operand));
  for (Handle& table : call.tables) operands.push_back({std::move(table)});
  return add_lazy({.kind = Kind::call, .type = type}, shape, place, operands, axes,
                  std::move(application));
}

Handle reduce(schedule::FunctionPtr combine, std::span<const Constant> identity, Handle operand,
              std::uint32_t axes, const Shape& shape) {
  const DType type = type_of(operand);
  const Place place = place_of(operand);
  if (element_count(shape) == 0) return allocate(type, shape, place);
  if (element_count(shape) == element_count(shape_of(operand)))
    return copy(with_shape(std::move(operand), shape), type);
  auto application = apply(std::move(combine), 1 + identity.size(), 0);
  std::vector<Operand> operands;
  operands.reserve(application->edges.size());
  operands.push_back({std::move(operand)});
  for (const Constant& leaf : identity) operands.push_back({.constant = leaf});
  return add_lazy({.kind = Kind::reduce, .reduction = Reduction::custom, .type = type}, shape,
                  place, operands, axes, std::move(application));
}

Handle reduce(Reduction reduction, Handle operand, std::uint32_t axes, const Shape& shape) {
  const Place place = place_of(operand);
  const bool finds_position = schedule::finds_position(reduction);
  const DType type = finds_position ? DType::int64 : type_of(operand);
  const std::int64_t count = element_count(shape);
  if (count == 0 || count != element_count(shape_of(operand))) {
    Operand terms{std::move(operand)};
    const bool is_relaxed =
        reduction == Reduction::sum && ir::is_relaxed(scoped(ir::Op::add, type));
    const ir::Op op = is_relaxed ? ir::Op::relaxed_add : ir::Op::convert;
    return add_lazy({.kind = Kind::reduce, .op = op, .reduction = reduction, .type = type}, shape,
                    place, {&terms, 1}, axes);
  }
  Operand only_term = finds_position ? Operand{.constant = Constant::of(std::int64_t{0})}
                                     : Operand{with_shape(std::move(operand), shape)};
  return elementwise(ir::Op::convert, type, shape, place, {&only_term, 1});
}

Handle copy(Handle array, DType type) {
  const Shape shape = shape_of(array);
  const Place place = place_of(array);
  Operand operand{std::move(array)};
  return elementwise(ir::Op::convert, type, shape, place, {&operand, 1});
}

}  // namespace kiln::graph
