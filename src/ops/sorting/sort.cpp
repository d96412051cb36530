// Sorts along any axis, and picks the first few of a sort without doing all of it.
#include "algorithms/sort.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "core/format.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/joining.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/sorting.hpp"
#include "ops/call.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/sorting/axis.hpp"

namespace kiln::ops {
namespace {

using algorithms::sort_rows;
using algorithms::Sorted;

/// Moves an operand's axis to the end, and those of the results back.
class Rows {
 public:
  Rows(const Call& call, detail::Integer axis)
      : name_(call.name()), shape_(call.shape()), axis_(resolve_axis(name_, shape_, axis.value)) {
    check_shape(name_, shape_, call.result_type());
  }

  std::int64_t length() const { return shape_.empty() ? 1 : shape_[axis_]; }

  AnyArray take(const Operand& x) const {
    return moveaxis(AnyArray(take_with_axis(name_, x)), axis_, -1);
  }

  AnyArray restore(AnyArray rows) const {
    if (shape_.empty() && rows.size() == 1) return reshape(std::move(rows), {});
    if (axis_ + 1 >= shape_.size()) return rows;
    return moveaxis(std::move(rows), -1, axis_).copy();
  }

 private:
  std::string_view name_;
  Shape shape_;
  std::size_t axis_;
};

Handle sort_along(const Signature& function, const Operand& x, detail::Integer axis,
                  algorithms::SortRequest request) {
  const Rows rows(Call(function, x), axis);
  Sorted sorted = sort_rows(rows.take(x).handle(), request);
  return rows
      .restore(AnyArray(std::move(request.wants_positions ? sorted.positions : sorted.values)))
      .handle();
}

TopK<AnyArray> first_sorted(AnyArray matrix, std::int64_t k, bool descending) {
  Sorted sorted = sort_rows(std::move(matrix).handle(), {descending, true});
  return {AnyArray(std::move(sorted.values))(slice(), slice(k)).copy(),
          Array<std::int64_t>(std::move(sorted.positions))(slice(), slice(k)).copy()};
}

/// Ascending positions in each row, among which its first `k` lie. Those are all in the `k` blocks
/// whose own best elements come first, or in what is left over after the last block.
AnyArray candidates(const AnyArray& matrix, std::int64_t k, bool descending) {
  const std::int64_t rows = matrix.shape()[0];
  const std::int64_t length = matrix.shape()[1];
  const auto balanced = static_cast<std::uint64_t>(std::sqrt(length / k));
  const auto block = static_cast<std::int64_t>(std::bit_floor(balanced));
  const std::int64_t covered = length / block * block;
  const auto count_to = [&](std::int64_t end) {
    return AnyArray(graph::iota(end, graph::place_of(matrix.handle())));
  };

  AnyArray blocks = reshape(matrix(slice(), slice(covered)), {rows, -1, block});
  AnyArray best = min(AnyArray(algorithms::sort_keys(std::move(blocks).handle(), descending)), -1);
  AnyArray chosen(sort_rows(first_sorted(std::move(best), k, false).indices.handle(), {}).values);
  AnyArray within =
      reshape(std::move(chosen)(ellipsis, newaxis) * block + count_to(block), {rows, -1});
  if (covered == length) return within;
  AnyArray rest = broadcast_to(count_to(length - covered) + covered, {rows, length - covered});
  return concat({std::move(within), std::move(rest)}, 1);
}

TopK<AnyArray> first_in_rows(AnyArray matrix, std::int64_t k, bool descending) {
  const std::int64_t length = matrix.shape()[1];
  if (k == 0 || matrix.size() < 1 << 14 || length / k < 64) {
    return first_sorted(std::move(matrix), k, descending);
  }
  AnyArray positions = candidates(matrix, k, descending);
  AnyArray values(take_along_axis_unchecked(std::move(matrix).handle(), positions.handle(), 1));
  auto [best, places] = first_sorted(std::move(values), k, descending);
  return {std::move(best), Array<std::int64_t>(take_along_axis_unchecked(
                               std::move(positions).handle(), std::move(places).handle(), 1))};
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle sort(const Operand& x, Integer axis, SortOptions options) {
  return ops::sort_along(signatures::sort, x, axis, {options.descending, false});
}

Handle argsort(const Operand& x, Integer axis, SortOptions options) {
  return ops::sort_along(signatures::argsort, x, axis, {options.descending, true});
}

TopK<Handle> top_k(const Operand& x, Integer k, Integer axis, TopKOptions options) {
  const ops::Rows rows(ops::Call(signatures::top_k, x), axis);
  if (k < 0 || k > rows.length()) {
    fail<ValueError>("top_k: k is {}, but must be from 0 to the axis's extent, {}", k.value,
                     rows.length());
  }
  check_shape("top_k", graph::shape_of(*x.array()), DType::int64);
  AnyArray moved = rows.take(x);
  Shape shape = moved.shape();
  shape[shape.size() - 1] = 1;
  const Shape matrix{element_count(shape), rows.length()};
  shape[shape.size() - 1] = k;
  auto [values, indices] =
      ops::first_in_rows(kiln::reshape(std::move(moved), matrix), k, options.largest);
  AnyArray top = rows.restore(kiln::reshape(std::move(values), shape));
  AnyArray places = rows.restore(kiln::reshape(std::move(indices), shape));
  // Left lazy, they would keep whole sorted rows alive.
  kiln::eval(top, places);
  return {std::move(top).handle(), std::move(places).as<std::int64_t>()};
}

}  // namespace kiln::detail::untyped
