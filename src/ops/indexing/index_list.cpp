// Reads and writes through a list of indices that is made at run time.
#include <algorithm>
#include <vector>

#include "kiln/indexing.hpp"
#include "ops/indexing/selection.hpp"

namespace kiln {
namespace {

bool has_arrays(std::span<const AnyIndex> indices) {
  return std::ranges::any_of(
      indices, [](const AnyIndex& index) { return index.internal().array.has_value(); });
}

detail::Handle view_at(const AnyArray& x, std::span<const AnyIndex> indices) {
  std::vector<detail::Index> plain;
  plain.reserve(indices.size());
  for (const AnyIndex& index : indices) plain.push_back(index.internal().index.value());
  return detail::untyped::index(x, plain);
}

ops::Selection selection_at(const AnyArray& x, std::span<const AnyIndex> indices) {
  std::vector<detail::Subscript> subscripts;
  subscripts.reserve(indices.size());
  for (const AnyIndex& index : indices) subscripts.push_back(index.internal());
  return {"index", x.handle(), subscripts};
}

}  // namespace

AnyArray get_at(const AnyArray& x, std::span<const AnyIndex> indices) {
  return AnyArray(has_arrays(indices) ? selection_at(x, indices).read() : view_at(x, indices));
}

void set_at(const AnyArray& x, std::span<const AnyIndex> indices, const detail::Operand& values) {
  if (has_arrays(indices)) {
    selection_at(x, indices).write(algorithms::Scatter::assign, values);
  } else {
    detail::untyped::assign("assign", view_at(x, indices), values);
  }
}

}  // namespace kiln
