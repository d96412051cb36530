// Queries and reshapes a draft's loops.
#include "schedule/draft.hpp"

#include <algorithm>

namespace kiln::schedule {

Draft::Draft(const std::vector<std::int64_t>& root_extents, int kernel_level)
    : level(kernel_level) {
  add_loop({}, root_extents);
}

int Draft::add_loop(Loop loop, const std::vector<std::int64_t>& loop_extents) {
  for (const std::int64_t extent : loop_extents) {
    loop.axes.push_back(static_cast<int>(extents.size()));
    extents.push_back(extent);
  }
  loops.push_back(std::move(loop));
  return static_cast<int>(loops.size()) - 1;
}

std::vector<int> Draft::path(int loop) const {
  std::vector<int> axes;
  for (; loop >= 0; loop = loops[loop].parent) {
    axes.insert(axes.begin(), loops[loop].axes.begin(), loops[loop].axes.end());
  }
  return axes;
}

std::vector<std::int64_t> Draft::extents_of(const std::vector<int>& axes) const {
  std::vector<std::int64_t> result;
  result.reserve(axes.size());
  for (const int axis : axes) result.push_back(extents[axis]);
  return result;
}

double Draft::runs(int loop, std::size_t depth) const {
  const std::vector<int> axes = path(loop);
  double product = 1;
  for (std::size_t i = 0; i < std::min(depth, axes.size()); ++i) {
    product *= static_cast<double>(extents[axes[i]]);
  }
  return product;
}

double Draft::most_runs() const {
  double most = 1;
  for (int loop = 0; loop < std::ssize(loops); ++loop) most = std::max(most, runs(loop));
  return most;
}

std::size_t Draft::depth_of(const Instance& instance) const {
  const std::vector<int> axes = path(instance.loop);
  std::size_t depth = axes.size();
  while (depth > 0 && instance.index.stride_of(axes[depth - 1]) == 0) --depth;
  return depth;
}

int Draft::home_of(const Instance& instance) const {
  const std::size_t depth = depth_of(instance);
  int loop = instance.loop;
  while (loops[loop].parent >= 0 && path(loops[loop].parent).size() >= depth)
    loop = loops[loop].parent;
  return loop;
}

std::optional<int> Draft::loop_ending_at(int loop, std::size_t depth) const {
  std::size_t end = path(loop).size();
  for (; loop >= 0 && end > depth; loop = loops[loop].parent) end -= loops[loop].axes.size();
  if (loop < 0 || end != depth) return std::nullopt;
  return loop;
}

void Draft::split_root(std::size_t depth) {
  std::vector<int>& axes = loops[root].axes;
  const auto middle = axes.begin() + static_cast<std::ptrdiff_t>(depth);
  Loop outer{.axes = {axes.begin(), middle}};
  axes.erase(axes.begin(), middle);
  root = loops[root].parent = static_cast<int>(loops.size());
  loops.push_back(std::move(outer));
}

std::optional<Index> Draft::follow(int instance, const Edge& edge) {
  for (;;) {
    auto outcome = substitute(instances[instance].index, edge.outer, extents);
    if (auto* index = std::get_if<Index>(&outcome)) {
      index->offset += edge.offset;
      return std::move(*index);
    }
    const auto* split = std::get_if<AxisSplit>(&outcome);
    if (split == nullptr) return std::nullopt;
    split_axis(*split);
  }
}

void Draft::split_axis(AxisSplit split) {
  const auto outer = static_cast<int>(extents.size());
  extents.push_back(extents[split.axis] / split.inner_extent);
  extents[split.axis] = split.inner_extent;
  for (Loop& loop : loops) {
    const auto inner = std::ranges::find(loop.axes, split.axis);
    if (inner != loop.axes.end()) loop.axes.insert(inner, outer);
  }
  for (Instance& instance : instances) {
    for (Index* index : {&instance.index, &instance.position}) {
      index->set_stride(outer, index->stride_of(split.axis) * split.inner_extent);
    }
  }
}

}  // namespace kiln::schedule
