// Arrays of host data, and of constants.
#include "kiln/creation.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "kiln/operators.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/records/values.hpp"
#include "ops/scalar.hpp"

namespace kiln {
namespace {

using detail::Handle;
using detail::Literal;

/// The shape that the first item at each depth implies.
Shape shape_of(const Literal& values) {
  Shape shape;
  for (const Literal* first = &values; first->is_list; first = first->items.begin()) {
    ops::check_rank("array", shape.size() + 1);
    shape.push_back(std::ssize(first->items));
    if (shape.back() == 0) break;
  }
  return shape;
}

/// The numbers in row-major order.
std::vector<const Literal*> flatten(const Literal& values, const Shape& shape) {
  const auto check = [&](bool regular, std::size_t depth) {
    if (regular) return;
    fail<ShapeError>("array: the lists are ragged: an item at depth {} does not fit shape {}",
                     depth, shape);
  };
  std::vector<const Literal*> level = {&values};
  for (std::size_t depth = 0; depth < shape.size(); ++depth) {
    std::vector<const Literal*> next;
    for (const Literal* list : level) {
      check(list->is_list && std::ssize(list->items) == shape[depth], depth);
      for (const Literal& item : list->items) next.push_back(&item);
    }
    level = std::move(next);
  }
  check(std::ranges::none_of(level, &Literal::is_list), shape.size());
  return level;
}

void append(std::vector<std::byte>& bytes, const detail::Scalar& number, DType type) {
  const Constant element = ops::to_constant("array", number, type);
  const auto* const first = std::as_bytes(std::span(element.words)).data();
  bytes.insert(bytes.end(), first, first + itemsize(type));
}

Handle constant(std::string_view operation, const Shape& shape, const detail::Scalar& value,
                DType type, const Placement& placement, const Handle& model = {}) {
  return ops::filled_with(operation, value, type, shape,
                          ops::place(operation, shape, type, placement, model));
}

}  // namespace

AnyArray array(const Literal& values, DType type, const Placement& placement) {
  ops::check_number("array", type);
  const Shape shape = shape_of(values);
  std::vector<std::byte> bytes;
  for (const Literal* number : flatten(values, shape)) append(bytes, number->value, type);
  const graph::Place place = ops::place("array", shape, type, placement);
  return AnyArray(graph::upload(bytes.data(), type, shape, place));
}

AnyArray from_scalars(std::span<const AnyScalar> values, const Shape& shape, DType type,
                      const Placement& placement) {
  ops::check_number("from_scalars", type);
  const graph::Place place = ops::place("from_scalars", shape, type, placement);
  if (std::ssize(values) != element_count(shape)) {
    fail<ShapeError>("from_scalars: shape {} takes {} elements, and the range has {}", shape,
                     element_count(shape), values.size());
  }
  std::vector<std::byte> bytes;
  bytes.reserve(values.size() * itemsize(type));
  for (const AnyScalar& number : values) append(bytes, number, type);
  return AnyArray(graph::upload(bytes.data(), type, shape, place));
}

AnyArray from_bytes(std::span<const std::byte> bytes, const Shape& shape, DType type,
                    const Placement& placement) {
  const graph::Place place = ops::place("from_bytes", shape, type, placement);
  const std::int64_t needed = element_count(shape) * itemsize(type);
  if (std::ssize(bytes) != needed) {
    fail<ShapeError>("from_bytes: shape {} of {} takes {} bytes, and the range has {}", shape, type,
                     needed, bytes.size());
  }
  return AnyArray(graph::upload(bytes.data(), type, shape, place));
}

AnyArray empty(const Shape& shape, DType type, const Placement& placement) {
  return AnyArray(graph::allocate(type, shape, ops::place("empty", shape, type, placement)));
}

AnyArray zeros(const Shape& shape, DType type, const Placement& placement) {
  return AnyArray(constant("zeros", shape, 0, type, placement));
}

AnyArray ones(const Shape& shape, DType type, const Placement& placement) {
  return AnyArray(constant("ones", shape, 1, type, placement));
}

AnyArray full(const Shape& shape, const detail::Scalar& value, DType type,
              const Placement& placement) {
  return AnyArray(constant("full", shape, value, type, placement));
}

AnyArray eye(detail::Integer rows, detail::Integer columns, detail::Integer diagonal, DType type,
             const Placement& placement) {
  ops::check_number("eye", type);
  const graph::Place place = ops::place("eye", {rows, columns}, type, placement);
  AnyArray row = AnyArray(graph::iota(rows, place.unrestricted()))(slice(), newaxis);
  AnyArray column(graph::iota(columns, place.unrestricted()));
  return ops::finished(std::move(column) - std::move(row) == diagonal.value, type, place);
}

namespace detail::untyped {

Handle from_host(const void* data, std::size_t count, DType type, const Shape& shape,
                 const Placement& placement) {
  const graph::Place place = ops::place("from_host", shape, type, placement);
  if (std::cmp_not_equal(count, element_count(shape))) {
    fail<ShapeError>("from_host: shape {} takes {} elements, and the range has {}", shape,
                     element_count(shape), count);
  }
  return graph::upload(data, type, shape, place);
}

Handle full_like(const char* operation, const Operand& model, const Scalar& value,
                 const Placement& placement, const Unlike& unlike) {
  const Handle& array = ops::peek(operation, model);
  Handle result =
      constant(operation, unlike.shape != nullptr ? *unlike.shape : graph::shape_of(array), value,
               unlike.type.value_or(graph::type_of(array)), placement, array);
  ops::release(model);
  return result;
}

Handle empty_like(const Operand& model, const Placement& placement, const Unlike& unlike) {
  const Handle& array = ops::peek("empty_like", model);
  const Shape shape = unlike.shape != nullptr ? *unlike.shape : graph::shape_of(array);
  const DType type = unlike.type.value_or(graph::type_of(array));
  const graph::Place place = ops::place("empty_like", shape, type, placement, array);
  ops::release(model);
  return graph::allocate(type, shape, place);
}

}  // namespace detail::untyped
}  // namespace kiln
