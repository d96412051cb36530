// Counts handles, answers questions about them, and makes views.
#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/foreign.hpp"
#include "graph/graph.hpp"
#include "graph/node.hpp"

namespace kiln {

void detail::Handle::retain() const noexcept {
  node_->handles.fetch_add(1, std::memory_order_relaxed);
  if (view_ != nullptr) view_->references.fetch_add(1, std::memory_order_relaxed);
}

void detail::Handle::release() noexcept {
  graph::release(view_);
  int count = node_->handles.load(std::memory_order_relaxed);
  while (count > 1) {
    if (node_->handles.compare_exchange_weak(count, count - 1, std::memory_order_release)) return;
  }
  if (node_->is_foreign()) {
    graph::release_foreign(*node_);
    return;
  }
  const graph::Lock lock = graph::lock_graph();
  node_->handles.fetch_sub(1, std::memory_order_acq_rel);
  graph::settle(*node_);
}

namespace graph {
namespace {

/// Whether a kernel can get the view's elements from the node's without going through memory: as
/// they are, as the same bits, or as a field.
bool can_stay_lazy(DType type, const Layout& layout) {
  if (layout.type == type && !is_record(type)) return true;
  const int size = itemsize(type);
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] % size != 0) return false;
  }
  return find_leaves(type, layout.type, static_cast<int>(layout.offset % size)) >= 0;
}

}  // namespace

DType type_of(const Handle& array) {
  return array.view() != nullptr ? array.view()->layout.type : array.node()->header.type;
}

const Shape& shape_of(const Handle& array) {
  return array.view() != nullptr ? array.view()->layout.shape : array.node()->shape;
}

Layout layout_of(const Handle& array) {
  if (array.view() != nullptr) return array.view()->layout;
  return row_major_layout(array.node()->header.type, array.node()->shape);
}

std::int64_t bytes_of(const Handle& array) {
  return element_count(shape_of(array)) * itemsize(type_of(array));
}

runtime::Device& device_of(const Handle& array) { return *array.node()->device; }

Place place_of(const Handle& array) {
  Place place(device_of(array), array.node()->memory);
  place.follows_operands = true;
  return place;
}

Memory memory_of(const Handle& array) { return array.node()->kind(); }

bool is_read_only(const Handle& array) {
  return is_frozen(array) || array.node()->access == Access::read_only;
}

void check_readable(std::string_view operation, const Handle& array) {
  if (array.node()->access != Access::write_only) return;
  fail<ValueError>("{}: the array of shape {} is write-only for kernels; read a copy() of it",
                   operation, shape_of(array));
}

void check_writable(std::string_view operation, const Handle& array) {
  if (!is_read_only(array)) return;
  fail<ValueError>("{}: the array of shape {} is read-only; write to a copy() of it", operation,
                   shape_of(array));
}

Handle with_access(Handle array, Access access) {
  array.node()->access = access;
  return array;
}

bool is_ready(const Handle& array) {
  const Lock lock = lock_graph();
  return !array.node()->is_lazy();
}

Handle view(Handle array, Layout layout, bool read_only) {
  Node* node = array.node();
  if (!can_stay_lazy(node->header.type, layout)) evaluate(std::array{&std::as_const(array)});
  read_only = read_only || is_frozen(array);
  const bool is_whole = !read_only && layout.type == node->header.type && layout.offset == 0 &&
                        layout.shape == node->shape && is_row_major(layout);
  const View* made = is_whole ? nullptr : new View{std::move(layout), read_only};
  release(array.view());
  array.detach();
  return {node, made};
}

}  // namespace graph
}  // namespace kiln
