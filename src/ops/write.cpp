// Writing to an array's elements: assignment, fills and compound assignment.
#include "ops/write.hpp"

#include <cstddef>
#include <utility>

#include "core/format.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/records/values.hpp"

namespace kiln::ops {
namespace {

/// As in NumPy, a source may have more axes than its destination, if those have extent 1.
Shape without_leading_ones(const Shape& shape, std::size_t rank) {
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!kept.empty() || shape[axis] != 1 || shape.size() - axis <= rank)
      kept.push_back(shape[axis]);
  }
  return kept;
}

}  // namespace

void check_writable(std::string_view operation, const Handle& destination) {
  if (!graph::is_read_only(checked(operation, destination))) return;
  fail<ValueError>("{}: the destination is read-only, as broadcast views are; write to a copy()",
                   operation);
}

Handle values_to_write(std::string_view operation, const Operand& source, const Handle& destination,
                       const Shape& shape) {
  const DType type = graph::type_of(destination);
  runtime::Device& device = graph::device_of(destination);
  if (source.array() == nullptr)
    return filled_with(operation, source.scalar(), type, shape, device);
  const Handle& array = peek(operation, source);
  check_same_device(operation, device, graph::device_of(array));
  check_conversion(operation, graph::type_of(array), type);
  const Shape trimmed = without_leading_ones(graph::shape_of(array), shape.size());
  check_broadcast(operation, trimmed, shape);
  if (trimmed != graph::shape_of(array)) {
    return converted(detail::untyped::reshape(source, trimmed), type);
  }
  // An array that is moved into itself must not be left empty.
  return converted(&array == &destination ? array : take(operation, source), type);
}

}  // namespace kiln::ops

namespace kiln::detail::untyped {

void assign(const char* operation, const Handle& destination, const Operand& source) {
  ops::check_writable(operation, destination);
  graph::write(destination,
               ops::values_to_write(operation, source, destination, graph::shape_of(destination)));
}

void update(const Signature& function, const Handle& destination, Handle&& result) {
  ops::check_writable(function.name, destination);
  const DType type = graph::type_of(destination);
  const DType given = graph::type_of(result);
  if (!can_convert(given, type) || !can_update(given, type)) {
    fail<TypeError>("{}: the {} result cannot be written back to {}; use assign to convert it",
                    function.name, given, type);
  }
  if (graph::shape_of(result) != graph::shape_of(destination)) {
    fail<ShapeError>("{}: the result of shape {} cannot be written back to shape {}", function.name,
                     graph::shape_of(result), graph::shape_of(destination));
  }
  graph::write(destination, ops::converted(std::move(result), type));
}

}  // namespace kiln::detail::untyped

void kiln::compound_assign(const AnyArray& x, AnyArray result, std::string_view operation) {
  ops::check_same_device(operation, graph::device_of(ops::checked(operation, x.handle())),
                         graph::device_of(ops::checked(operation, result.handle())));
  detail::untyped::update({operation, {}}, x.handle(), std::move(result).handle());
}
