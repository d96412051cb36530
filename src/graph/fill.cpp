// Recognises constant nodes, and fills buffers with their bytes.
#include "graph/fill.hpp"

#include "graph/access.hpp"
#include "graph/layout_pair.hpp"
#include "graph/pressure.hpp"

namespace kiln::graph {
namespace {

std::span<const std::byte> pattern_of(const Constant& value) {
  return std::as_bytes(std::span(value.words))
      .first(static_cast<std::size_t>(itemsize(value.type)));
}

}  // namespace

bool is_constant(const Node& node) {
  const Edge& operand = node.edges.front();
  return node.header.kind == schedule::Kind::elementwise && node.header.op == ir::Op::convert &&
         operand.node == nullptr && operand.constant.type == node.header.type &&
         !is_record(node.header.type);
}

void try_fill(Lock& lock, Node& node) {
  if (!node.is_lazy() || !is_constant(node)) return;
  const Constant value = node.edges.front().constant;
  runtime::BufferPtr buffer;
  {
    const Unlocked unlocked(lock);
    runtime::Stream& stream = node.device->current_stream();
    if (!stream.fills_natively(pattern_of(value))) return;
    buffer = allocate_for(node);
    stream.fill(*buffer, 0, node.bytes(), pattern_of(value));
  }
  while (node.pins > 0) wait_for_evaluation(lock);
  if (node.is_lazy()) materialise(node, std::move(buffer));
}

bool try_fill(Lock& lock, const Handle& destination, const Handle& source) {
  const Node& node = *source.node();
  if (!node.is_lazy() || !is_constant(node) || type_of(source) != node.header.type) return false;
  const Constant value = node.edges.front().constant;
  const Unlocked unlocked(lock);
  runtime::Stream& stream = node.device->current_stream();
  const Layout given = layout_of(destination);
  const Layout layout = simplified({given, given}, Side::destination).destination;
  if (!is_row_major(layout) || !stream.fills_natively(pattern_of(value))) return false;
  overwrite(destination, nullptr, [&](runtime::BufferArgument to, runtime::BufferArgument) {
    stream.fill(*to.buffer, to.offset + layout.offset,
                element_count(layout.shape) * itemsize(layout.type), pattern_of(value));
  });
  return true;
}

}  // namespace kiln::graph
