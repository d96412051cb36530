// Memory in traced code: array arguments, captured tables, local and per-item arrays, and atomics.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "graph/graph.hpp"
#include "trace/value.hpp"

namespace kiln::trace {

using detail::Location;

/// An element of a view. As a `Value` it is what the element held when it was named, which costs
/// nothing unless that is used. Assigning to it stores, with a cast.
class Element : public Value {
 public:
  explicit Element(const Location& location);
  Element(const Element&) = default;
  ~Element() = default;

  // NOLINTBEGIN(bugprone-unhandled-self-assignment)
  void operator=(Value value) && { set(value); }
  void operator=(const Element& other) && { set(other); }
  // NOLINTEND(bugprone-unhandled-self-assignment)
  KILN_TRACE_UPDATES(&&)

  const Location& location() const { return location_; }

 private:
  Value get() const { return *this; }
  void set(Value value) const;

  Location location_;
};

/// An array of any type and layout. Indices are integers of any type, from 0 up to the extent.
class View {
 public:
  explicit View(Traced view) : view_(view) {}

  DType type() const { return view_.type; }
  Traced traced() const { return view_; }
  int rank() const;
  /// These are int64, and are not compiled in. Negative axes count from the last.
  Value size() const;
  Value extent(int axis) const;

  /// By position in row-major order. Unless the view is dense or 1-D, that takes divisions.
  Element operator[](Value position) const { return Element(locate(position)); }
  /// By one index for each axis.
  template <class... Indices>
  Element operator()(const Indices&... indices) const {
    return Element(locate(std::array<Value, sizeof...(Indices)>{Value(indices)...}));
  }

  Location locate(Value position) const;
  Location locate(std::span<const Value> indices) const;

 private:
  Traced view_;
};

/// The same element, which is not touched unless the condition holds, and otherwise reads as zero:
/// `x = only_if(i < n, a[i])` or `only_if(i < n, a[i]) = x`. It needs no branch.
Element only_if(Value condition, const Element& element);

/// A field of an element, or any other number or record that starts at that byte of it.
Location part_of(const Location& location, DType type, int offset);
Value load(const Location& location);
void store(const Location& location, Value value);

/// Uninitialised memory that a group's items share.
View local_array(DType type, const Shape& shape);
/// Uninitialised memory of one item, for indices that are computed. With indices that are known
/// while tracing, a `std::vector<Variable>` is faster.
View item_array(DType type, const Shape& shape);

/// An array that the traced code reads without having it as an argument. Its address, extents and
/// strides are not compiled in. A function of `map` reports an index out of range, unless
/// `is_trusted`; a kernel keeps the array, and reads what it holds at each launch.
View table(graph::Handle array, bool is_trusted = false);

/// Each returns what the element held. See `ir::Builder::atomic` for the types.
Value atomic(ir::Atomic kind, const Location& location, Value operand);
Value compare_exchange(const Location& location, Value expected, Value desired);
inline Value atomic(ir::Atomic kind, const Element& element, Value operand) {
  return atomic(kind, element.location(), operand);
}
inline Value atomic_add(const Element& element, Value addend) {
  return atomic(ir::Atomic::add, element, addend);
}

}  // namespace kiln::trace
