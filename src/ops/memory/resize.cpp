// Changes an array's size. One with room to grow is a view of the start of a larger storage.
#include <algorithm>

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "graph/transfer.hpp"
#include "kiln/array.hpp"
#include "kiln/copy.hpp"
#include "ops/checks.hpp"
#include "ops/index.hpp"
#include "ops/records/values.hpp"

namespace kiln::detail {
namespace {

using ops::checked;

/// The elements that fit where the array is; -1 if it must move to change at all.
std::int64_t room_of(const Handle& array) {
  const graph::StorageState state = graph::state_of(array);
  const Layout layout = graph::layout_of(array);
  if (!state.is_private || !graph::accepts_copies(array) || !is_row_major(layout)) return -1;
  return (state.bytes - layout.offset) / itemsize(layout.type);
}

/// Row-major elements of the storage, from a position counted from the array's first element.
Handle part_of(const Handle& array, const Shape& shape, std::int64_t first = 0) {
  Layout layout = row_major_layout(graph::type_of(array), shape);
  layout.offset = graph::layout_of(array).offset + first * itemsize(layout.type);
  return graph::view(array, std::move(layout));
}

Handle allocate_like(const Handle& array, std::int64_t count) {
  const graph::Place place(graph::device_of(array), graph::memory_of(array),
                           graph::state_of(array).access);
  return graph::allocate(graph::type_of(array), {count}, place);
}

/// A new storage for at least `count` elements, which starts with as many of the array's as fit.
Handle moved(const Handle& array, std::int64_t count, std::int64_t spare = 0) {
  Handle storage;
  try {
    storage = allocate_like(array, count + spare);
  } catch (const OutOfMemory&) {
    if (spare == 0) throw;
    storage = allocate_like(array, count);
  }
  const std::int64_t kept = std::min(count, element_count(graph::shape_of(array)));
  untyped::copy(AnyArray(Handle(storage)), 0, AnyArray(Handle(array)), 0, kept, false);
  return storage;
}

/// The array's first elements in a storage that is theirs alone; the rest are uninitialised.
Handle with_room(std::string_view operation, const Handle& array, const Shape& shape) {
  check_shape(operation, shape, graph::type_of(array));
  const std::int64_t count = element_count(shape);
  if (count <= room_of(array)) return part_of(array, shape);
  // Growing by half keeps appends linear, and leaves at most a third unused.
  const std::int64_t old_count = element_count(graph::shape_of(array));
  const std::int64_t spare = count > old_count ? old_count / 2 - (count - old_count) : 0;
  return part_of(moved(array, count, std::max<std::int64_t>(spare, 0)), shape);
}

Shape with_length(std::string_view operation, const Handle& array, std::int64_t length) {
  Shape shape = graph::shape_of(checked(operation, array));
  if (shape.empty()) {
    fail<ShapeError>("{}: an array of rank 0 has no first axis; reshape it first", operation);
  }
  shape[0] = length;
  check_shape(operation, shape, graph::type_of(array));
  return shape;
}

/// Checks what `append` was given, and gives it the array's type and rank.
Handle take_rows(const Handle& array, const Operand& rows) {
  const Shape one_row = with_length("append", array, 1);
  const DType type = graph::type_of(array);
  const Shape given =
      rows.array() != nullptr ? graph::shape_of(ops::peek("append", rows)) : Shape{};
  const bool has_several = given.size() == one_row.size();
  if (!std::equal(given.begin() + (has_several ? 1 : 0), given.end(), one_row.begin() + 1,
                  one_row.end())) {
    fail<ShapeError>("append: shape {} is neither a row nor rows of shape {}", given,
                     graph::shape_of(array));
  }
  if (rows.array() == nullptr)
    return ops::filled_with("append", rows.scalar(), type, one_row, graph::place_of(array));
  ops::check_same_device("append", graph::device_of(array), graph::device_of(*rows.array()));
  ops::check_conversion("append", graph::type_of(*rows.array()), type);
  // An array that is moved into itself must not be left empty.
  Handle source = rows.array() == &array ? array : ops::take("append", rows);
  // A handle to the array's own storage would make that look shared.
  if (source.node() == array.node() || graph::type_of(source) != type) {
    source = graph::copy(std::move(source), type);
  }
  if (has_several) return source;
  Layout row = ops::indexed(graph::layout_of(source), std::array{Index(newaxis)});
  return graph::view(std::move(source), std::move(row));
}

}  // namespace

void ArrayBase::resize(const Shape& shape) {
  Handle resized = with_room("resize", checked("resize", handle_), shape);
  const std::int64_t added = element_count(shape) - size();
  if (added > 0) graph::clear_elements(part_of(resized, {added}, size()));
  handle_ = std::move(resized);
}

void ArrayBase::resize_first_axis(Integer length) {
  resize(with_length("resize", handle_, length));
}

std::int64_t ArrayBase::capacity() const {
  const std::int64_t row = element_count(with_length("capacity", handle_, 1));
  return row == 0 ? INT64_MAX : std::max(shape()[0], room_of(handle_) / row);
}

void ArrayBase::reserve(Integer length) {
  const Shape largest = with_length("reserve", handle_, length);
  if (length > capacity()) handle_ = part_of(moved(handle_, element_count(largest)), shape());
}

void ArrayBase::append_rows(const Operand& rows) {
  Handle source = take_rows(handle_, rows);
  const Shape added = graph::shape_of(source);
  std::int64_t length = 0;
  if (__builtin_add_overflow(shape()[0], added[0], &length)) length = INT64_MAX;
  Handle grown = with_room("append", handle_, with_length("append", handle_, length));
  graph::copy_elements(part_of(grown, added, size()), std::move(source));
  handle_ = std::move(grown);
}

}  // namespace kiln::detail
