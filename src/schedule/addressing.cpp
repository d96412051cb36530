// Reorders and merges a draft's axes.
#include "schedule/addressing.hpp"

#include <algorithm>
#include <cstdlib>

#include "schedule/sort.hpp"

namespace kiln::schedule {
namespace {

using Indices = std::vector<Index*>;

void order_axes(Loop& loop, const Indices& indices) {
  sort_descending(loop.axes, [&](int axis) {
    std::int64_t longest = 0;
    for (const Index* index : indices)
      longest = std::max(longest, std::abs(index->stride_of(axis)));
    return longest;
  });
}

void merge_axes(Loop& loop, std::vector<std::int64_t>& extents, const Indices& indices) {
  for (std::size_t i = loop.axes.size(); i-- > 1;) {
    const int outer = loop.axes[i - 1];
    const int inner = loop.axes[i];
    const auto walks_as_one = [&](const Index* index) {
      return index->stride_of(outer) == index->stride_of(inner) * extents[inner];
    };
    if (!std::ranges::all_of(indices, walks_as_one)) continue;
    for (Index* index : indices) index->set_stride(outer, 0);
    extents[inner] *= extents[outer];
    std::erase(loop.axes, outer);
  }
}

}  // namespace

bool uses_index(const Instance& instance, const Dataflow& graph) {
  const Kind kind = graph[instance.node].kind;
  return !instance.is_computed || kind == Kind::iota ||
         (instance.stored_in >= 0 && kind != Kind::write);
}

void settle_addressing(Draft& kernel, const Dataflow& graph) {
  Indices all;
  Indices loads;
  Indices stores;
  for (Instance& instance : kernel.instances) {
    const Node& node = node_of(instance, graph);
    if (node.kind == Kind::write) stores.push_back(&kernel.instances[instance.operands[1]].index);
    if (instance.is_computed && node.kind == Kind::reduce && finds_position(node.reduction)) {
      all.push_back(&instance.position);
    }
    if (!uses_index(instance, graph)) continue;
    all.push_back(&instance.index);
    // A computed iota keeps its position as its value, beside any address that it is stored at.
    if (instance.is_computed && node.kind == Kind::iota) {
      instance.position = instance.index;
      all.push_back(&instance.position);
    }
    if (node.kind != Kind::input && !instance.is_table()) instance.index.scale(itemsize(node.type));
    if (!instance.is_computed) loads.push_back(&instance.index);
    if (instance.stored_in >= 0) stores.push_back(&instance.index);
  }
  for (Loop& loop : kernel.loops) {
    order_axes(loop, loop.is_reduction ? loads : stores);
    merge_axes(loop, kernel.extents, all);
  }
}

}  // namespace kiln::schedule
