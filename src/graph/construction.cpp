// Adds nodes to the graph.
#include "graph/graph.hpp"
#include "graph/limits.hpp"

namespace kiln::graph {
namespace {

using schedule::Kind;
using schedule::NodeHeader;

Handle add_lazy(NodeHeader header, const Shape& shape, runtime::Device& device,
                std::span<Operand> operands, std::uint32_t folded_axes = 0) {
  if (element_count(shape) == 0) return allocate(header.type, shape, device);
  header.operand_count = static_cast<std::uint8_t>(operands.size());
  Handle result(new Node(header, shape, device), nullptr);
  Node& node = *result.node();
  node.folded_axes = folded_axes;

  Lock lock = lock_graph();
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Edge& edge = node.edges[i];
    Handle& array = operands[i].array;
    if (!array) {
      edge.constant = operands[i].constant;
      continue;
    }
    Node& operand = *array.node();
    link(edge, node, operand);
    edge.view = array.view();
    array.detach();
    if (operand.handles.fetch_sub(1, std::memory_order_acq_rel) == 1) settle(operand);
  }
  measure_depth(node);
  enforce_limits(lock, node);
  return result;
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

Handle allocate(DType type, const Shape& shape, runtime::Device& device) {
  runtime::BufferPtr buffer =
      device.current_stream().allocate(element_count(shape) * itemsize(type));
  Handle result(new Node({.type = type}, shape, device), nullptr);
  result.node()->buffer = std::move(buffer);
  return result;
}

Handle upload(const void* data, DType type, const Shape& shape, runtime::Device& device) {
  Handle result = allocate(type, shape, device);
  device.current_stream().upload(*result.node()->buffer, 0, data, result.node()->bytes());
  return result;
}

Handle iota(std::int64_t count, runtime::Device& device) {
  return add_lazy({.kind = Kind::iota, .type = DType::int64}, {count}, device, {});
}

Handle elementwise(ir::Op op, DType type, const Shape& shape, runtime::Device& device,
                   std::span<Operand> operands) {
  return add_lazy({.kind = Kind::elementwise, .op = op, .type = type}, shape, device, operands);
}

Handle reduce(Reduction reduction, Handle operand, std::uint32_t axes, const Shape& shape) {
  runtime::Device& device = device_of(operand);
  const bool finds_position = schedule::finds_position(reduction);
  const DType type = finds_position ? DType::int64 : type_of(operand);
  const std::int64_t count = element_count(shape);
  if (count == 0 || count != element_count(shape_of(operand))) {
    Operand terms{std::move(operand)};
    return add_lazy({.kind = Kind::reduce, .reduction = reduction, .type = type}, shape, device,
                    {&terms, 1}, axes);
  }
  Operand only_term = finds_position ? Operand{.constant = Constant::of(std::int64_t{0})}
                                     : Operand{with_shape(std::move(operand), shape)};
  return elementwise(ir::Op::convert, type, shape, device, {&only_term, 1});
}

Handle copy(Handle array, DType type) {
  const Shape shape = shape_of(array);
  runtime::Device& device = device_of(array);
  Operand operand{std::move(array)};
  return elementwise(ir::Op::convert, type, shape, device, {&operand, 1});
}

}  // namespace kiln::graph
