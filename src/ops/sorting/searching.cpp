// Finds elements that are not zero, places in sorted arrays, and members of sets.
#include "kiln/searching.hpp"

#include <utility>

#include "algorithms/compact.hpp"
#include "algorithms/search.hpp"
#include "algorithms/sort.hpp"
#include "core/format.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/sets.hpp"
#include "ops/call.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

/// Checks two real operands that need not broadcast, and gives the type in which they are compared.
DType compared_type(const Signature& function, const Operand& a, const Operand& b) {
  const std::string_view name = function.name;
  const detail::Typing typing = detail::resolve(
      function.rule,
      {{type_of(name, a), a.array() == nullptr}, {type_of(name, b), b.array() == nullptr}});
  check_number(name, typing.common);
  if (!typing.accepted) fail<TypeError>("{}: takes real numbers, not {}", name, typing.common);
  const runtime::Device& device = graph::device_of(*(a.array() != nullptr ? a : b).array());
  if (b.array() != nullptr) check_same_device(name, device, graph::device_of(*b.array()));
  check_support(name, typing.computation, device);
  return typing.computation;
}

/// The array that is searched, through its sorter if it has one.
Handle in_order(const Handle& array, const std::optional<AnyArray>& sorter) {
  const Shape& shape = graph::shape_of(array);
  if (shape.size() != 1)
    fail<ShapeError>("searchsorted: searches a 1-D array, not shape {}", shape);
  if (!sorter) return array;
  const Handle& indices = checked("searchsorted", sorter->handle());
  check_index_type("searchsorted", indices);
  check_same_device("searchsorted", graph::device_of(array), graph::device_of(indices));
  if (graph::shape_of(indices) != shape) {
    fail<ShapeError>("searchsorted: the sorter has shape {}, but the array has shape {}",
                     graph::shape_of(indices), shape);
  }
  if (shape[0] == 0) return array;
  return take_unchecked(array, checked_offsets(indices, {"searchsorted", 0, shape[0]}, 1), 0);
}

/// Searches in `type`, but compares in the operands' own, where -1 is not the greatest uint64.
AnyArray is_member(AnyArray elements, AnyArray set, DType type) {
  if (set.size() == 0 || elements.size() == 0) {
    return AnyArray(
        filled(Constant::of(false), elements.shape(), graph::place_of(elements.handle())));
  }
  const DType set_type = set.dtype();
  const AnyArray sorted(
      algorithms::sort_rows(converted(reshape(std::move(set), {-1}), type).handle(), {}).values);
  AnyArray place(
      algorithms::count_before(sorted.handle(), converted(elements, type).handle(), false));
  place = minimum(std::move(place), sorted.size() - 1);
  AnyArray nearest(take_unchecked(sorted.handle(), std::move(place).handle(), 0));
  if (is_integer(type)) nearest = converted(std::move(nearest), set_type);
  return std::move(nearest) == std::move(elements);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle count_nonzero(const Operand& x, const Axes& axes, KeepDims keep) {
  const ops::Call call(signatures::count_nonzero, x);
  ops::axis_mask(call.name(), axes, call.shape().size());
  check_shape(call.name(), call.shape(), DType::int64);
  return kiln::sum(call.array(x), axes, keep).handle();
}

std::vector<Array<std::int64_t>> nonzero(const Operand& x) {
  const ops::Call call(signatures::nonzero, x);
  const Shape& shape = call.shape();
  if (shape.empty())
    fail<ShapeError>("nonzero: an array of shape () has no axes; reshape it to (1,)");
  Array<std::int64_t> rest(algorithms::Compaction(call.array(x).handle()).positions());
  std::vector<Array<std::int64_t>> indices(shape.size());
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    Array<std::int64_t> outer = kiln::floor_divide(rest, shape[axis]);
    indices[axis] = std::move(rest) - outer * shape[axis];
    rest = std::move(outer);
  }
  indices[0] = std::move(rest);
  return indices;
}

Handle searchsorted(const Operand& sorted, const Operand& values, const SearchOptions& options) {
  const std::string_view name = signatures::searchsorted.name;
  const DType type = ops::compared_type(signatures::searchsorted, sorted, values);
  Handle table = ops::in_order(ops::peek(name, sorted), options.sorter);
  const std::int64_t size = graph::shape_of(table)[0];
  const bool is_scalar = values.array() == nullptr;
  const graph::Place place = graph::place_of(is_scalar ? table : *values.array());
  const Shape shape = is_scalar ? Shape{} : graph::shape_of(*values.array());
  check_shape(name, shape, DType::int64);
  const int beyond = is_scalar ? ops::side_of_range(values.scalar(), type) : 0;
  if (size == 0 || element_count(shape) == 0 || beyond != 0) {
    return ops::filled(Constant::of<std::int64_t>(beyond > 0 ? size : 0), shape, place);
  }
  Handle sought = is_scalar ? ops::filled(ops::to_constant(name, values.scalar(), type), {}, place)
                            : ops::converted(ops::take(name, values), type);
  return algorithms::count_before(std::move(table), std::move(sought),
                                  options.side == SearchSide::right);
}

Handle isin(const Operand& elements, const Operand& set, MembershipOptions options) {
  const DType type = ops::compared_type(signatures::isin, elements, set);
  AnyArray found;
  if (elements.array() == nullptr) {
    found = kiln::any(AnyArray(equal(set, elements)));
  } else if (set.array() == nullptr) {
    found = AnyArray(equal(elements, set));
  } else {
    AnyArray members(Handle(*set.array()));
    found = ops::is_member(AnyArray(ops::take("isin", elements)), std::move(members), type);
  }
  return (options.invert ? kiln::logical_not(std::move(found)) : std::move(found)).handle();
}

}  // namespace kiln::detail::untyped
