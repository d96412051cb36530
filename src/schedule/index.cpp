// Index arithmetic on the known extents and strides of one evaluation.
#include "schedule/index.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace kiln::schedule {

std::int64_t Index::stride_of(int axis) const {
  const auto term = std::ranges::find(terms, axis, &Term::axis);
  return term == terms.end() ? 0 : term->stride;
}

void Index::set_stride(int axis, std::int64_t stride) {
  std::erase_if(terms, [&](Term term) { return term.axis == axis; });
  if (stride == 0) return;
  terms.insert(std::ranges::lower_bound(terms, axis, {}, &Term::axis), {axis, stride});
}

void Index::scale(std::int64_t factor) {
  offset *= factor;
  for (Term& term : terms) term.stride *= factor;
}

Index row_major_index(std::span<const int> axes, std::span<const std::int64_t> extents) {
  Index index;
  std::int64_t stride = 1;
  for (const int axis : std::views::reverse(axes)) {
    index.set_stride(axis, stride);
    stride *= extents[axis];
  }
  return index;
}

bool covers(const Index& index, std::int64_t size, std::span<const std::int64_t> extents) {
  std::vector<Index::Term> terms = index.terms;
  std::ranges::sort(terms, {}, [](Index::Term term) { return std::abs(term.stride); });
  std::int64_t dense = 1;
  for (const Index::Term term : terms) {
    if (std::abs(term.stride) != dense) return false;
    dense *= extents[term.axis];
  }
  return dense == size;
}

// One step along an axis moves the coordinate in each dimension by some amount. The result is
// linear if repeating those steps never carries a coordinate out of its dimension.
std::variant<Index, AxisSplit, NotLinear> substitute(const Index& index,
                                                     const Dimensions& dimensions,
                                                     std::span<const std::int64_t> extents) {
  Index result;
  std::int64_t unit = 1;
  for (const Dimension dimension : std::views::reverse(dimensions)) {
    const auto coordinate = [&](std::int64_t position) {
      return position / unit % dimension.extent;
    };
    const std::int64_t first = coordinate(index.offset);
    std::int64_t lowest = first;
    std::int64_t highest = first;
    Index::Term longest_step;
    for (const auto [axis, stride] : index.terms) {
      const std::int64_t step = coordinate(index.offset + stride) - first;
      (step < 0 ? lowest : highest) += step * (extents[axis] - 1);
      if (std::abs(step) > longest_step.stride) longest_step = {axis, std::abs(step)};
      result.set_stride(axis, result.stride_of(axis) + step * dimension.stride);
    }
    if (lowest < 0 || highest >= dimension.extent) {
      const std::int64_t steps = dimension.extent / longest_step.stride;
      const std::int64_t extent = extents[longest_step.axis];
      if (steps < 2 || steps >= extent || extent % steps != 0) return NotLinear{};
      return AxisSplit{longest_step.axis, steps};
    }
    result.offset += first * dimension.stride;
    unit *= dimension.extent;
  }
  return result;
}

}  // namespace kiln::schedule
