// Turns indices into byte offsets, and records loads, stores and atomics.
#include "trace/view.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/foreign.hpp"
#include "trace/geometry.hpp"

namespace kiln::trace {
namespace {

bool exists(Traced traced) { return traced.tape != 0; }

Value as_index(Value index) {
  if (!is_integer(index.type())) {
    fail<TypeError>("{}: an index must be an integer, not {}; convert with astype",
                    Tape::current().operation(), index.type());
  }
  return index.cast(DType::int64);
}

Value offset_of(const Geometry& geometry, std::span<const Value> indices) {
  Value offset = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis)
    offset = offset + indices[axis] * Value(geometry.strides[axis]);
  return offset;
}

std::vector<Value> unravel(const Geometry& geometry, Value position) {
  std::vector<Value> indices(geometry.extents.size());
  for (std::size_t axis = indices.size() - 1; axis > 0; --axis) {
    // An empty array has no valid position, but an access that is switched off still divides.
    const Value extent = maximum(Value(geometry.extents[axis]), 1);
    const Value rest = position / extent;
    indices[axis] = position - rest * extent;
    position = rest;
  }
  indices.front() = position;
  return indices;
}

Location location_in(Traced view, const Geometry& geometry, Value offset) {
  if (exists(geometry.origin)) offset = offset + Value(geometry.origin);
  return {.view = view, .offset = offset.traced(), .type = view.type};
}

/// A part of a packed struct may be misaligned although the struct is not.
bool is_aligned(const Location& location) {
  return location.is_aligned && Tape::current().geometry(location.view).is_aligned;
}

Value access(Kind kind, const Location& location, std::uint8_t code, Traced first = {},
             Traced second = {}) {
  Tape& tape = Tape::current();
  const std::uint32_t buffer = tape.geometry(location.view).buffer;
  if (kind != Kind::load && !tape.buffers[buffer].written) {
    const ArrayName& name = tape.array_names()[location.view.index];
    fail<ValueError>("{}: {} {} is only for reading", tape.operation(), name.kind, name.number);
  }
  return Value(tape.append(kind, location.type,
                           {location.offset, location.predicate, location.fault, first, second},
                           buffer, code));
}

void check_atomic(ir::Atomic kind, const Location& location) {
  const Tape& tape = Tape::current();
  const DType type = location.type;
  const bool is_bitwise =
      kind == ir::Atomic::bit_and || kind == ir::Atomic::bit_or || kind == ir::Atomic::bit_xor;
  if (itemsize(type) < 4 || !(is_integer(type) || (is_floating(type) && !is_bitwise))) {
    fail<TypeError>("{}: this atomic takes {} of 32 or 64 bits, not {}", tape.operation(),
                    is_bitwise ? "integers" : "integers and floats", type);
  }
  if (tape.buffers[tape.geometry(location.view).buffer].space == ir::Space::item) {
    fail<ValueError>("{}: a private array takes no atomics, as no other item sees it; assign to it",
                     tape.operation());
  }
  if (!is_aligned(location)) {
    fail<ValueError>("{}: an atomic needs elements at multiples of their size; copy the array",
                     tape.operation());
  }
}

int count_of(const Tape& tape, std::string_view kind) {
  return static_cast<int>(std::ranges::count(tape.array_names(), kind, &ArrayName::kind));
}

View scratch_array(ir::Space space, std::string_view kind, DType type, const Shape& shape) {
  Tape& tape = Tape::current();
  if (tape.grid.target == nullptr) {
    fail<ValueError>("{}: a {} belongs in a kernel", tape.operation(), kind);
  }
  check_shape(tape.operation(), shape, type);
  const std::int64_t bytes = std::max<std::int64_t>(element_count(shape), 1) * itemsize(type);
  Geometry geometry = fixed_geometry(type, shape, tape.add_buffer({space, true, bytes}));
  geometry.is_checked = tape.grid.is_checked;
  return View(tape.add_view(type, std::move(geometry), {kind, count_of(tape, kind), shape}));
}

}  // namespace

Element::Element(const Location& location) : Value(load(location)), location_(location) {}

void Element::set(Value value) const { store(location_, value); }

int View::rank() const { return static_cast<int>(Tape::current().geometry(view_).extents.size()); }

Value View::size() const { return Value(Tape::current().geometry(view_).size); }

Value View::extent(int axis) const {
  const Tape& tape = Tape::current();
  if (axis < -rank() || axis >= rank()) {
    const ArrayName& name = tape.array_names()[view_.index];
    fail<IndexError>("{}: {} {} has {} axes, and so no axis {}", tape.operation(), name.kind,
                     name.number, rank(), axis);
  }
  return Value(tape.geometry(view_).extents[axis < 0 ? axis + rank() : axis]);
}

Location View::locate(Value position) const {
  const Geometry& geometry = Tape::current().geometry(view_);
  position = as_index(position);
  const Value offset = geometry.is_dense ? position * itemsize(type())
                                         : offset_of(geometry, unravel(geometry, position));
  Location location = location_in(view_, geometry, offset);
  if (geometry.is_checked)
    location.fault = fault_code(view_.index, all_positions, position, size()).traced();
  return location;
}

Location View::locate(std::span<const Value> indices) const {
  const Tape& tape = Tape::current();
  const Geometry& geometry = tape.geometry(view_);
  if (indices.size() != geometry.extents.size()) {
    const ArrayName& name = tape.array_names()[view_.index];
    fail<ShapeError>("{}: {} {} has {} axes, and is given {} indices; [] takes one for any rank",
                     tape.operation(), name.kind, name.number, rank(), indices.size());
  }
  std::vector<Value> wide(indices.size());
  std::ranges::transform(indices, wide.begin(), as_index);
  Location location = location_in(view_, geometry, offset_of(geometry, wide));
  if (!geometry.is_checked) return location;
  Value fault = 0;
  for (int axis = 0; axis < rank(); ++axis)
    fault = select(fault != 0, fault, fault_code(view_.index, axis, wide[axis], extent(axis)));
  location.fault = fault.traced();
  return location;
}

Element only_if(Value condition, const Element& element) {
  Location location = element.location();
  if (exists(location.predicate)) condition = condition && Value(location.predicate);
  location.predicate = condition.cast(DType::bool_).traced();
  return Element(location);
}

Location part_of(const Location& location, DType type, int offset) {
  Location part = location;
  part.offset = (Value(location.offset) + offset).traced();
  part.type = type;
  part.is_aligned = location.is_aligned && offset % alignment_of(type) == 0 &&
                    alignment_of(type) <= alignment_of(location.type);
  return part;
}

Value load(const Location& location) {
  return access(Kind::load, location, is_aligned(location) ? 0 : 1);
}

void store(const Location& location, Value value) {
  access(Kind::store, location, is_aligned(location) ? 0 : 1, value.cast(location.type).traced());
}

Value atomic(ir::Atomic kind, const Location& location, Value operand) {
  check_atomic(kind, location);
  return access(Kind::atomic, location, static_cast<std::uint8_t>(kind),
                operand.cast(location.type).traced());
}

Value compare_exchange(const Location& location, Value expected, Value desired) {
  constexpr ir::Atomic kind = ir::Atomic::compare_exchange;
  check_atomic(kind, location);
  const Traced first = expected.cast(location.type).traced();
  return access(Kind::atomic, location, static_cast<std::uint8_t>(kind), first,
                desired.cast(location.type).traced());
}

View local_array(DType type, const Shape& shape) {
  return scratch_array(ir::Space::local, "local array", type, shape);
}

View item_array(DType type, const Shape& shape) {
  return scratch_array(ir::Space::item, "private array", type, shape);
}

View table(graph::Handle array, bool is_trusted) {
  constexpr std::string_view kind = "captured array";
  Tape& tape = Tape::current();
  graph::check_readable(tape.operation(), array);
  const Layout layout = graph::layout_of(array);
  const bool is_checked = tape.grid.target != nullptr ? tape.grid.is_checked : !is_trusted;
  // Each table costs arguments, and a filter may ask for one at each of its taps.
  for (std::size_t i = 0; i < tape.tables.size(); ++i) {
    if (tape.tables[i].node() == array.node() && graph::layout_of(tape.tables[i]) == layout &&
        tape.geometry(tape.table_views[i]).is_checked == is_checked) {
      return View(tape.table_views[i]);
    }
  }
  const LayoutClass known = classify(layout, graph::start_alignment(array));
  Geometry geometry = declare_geometry(layout, known, tape.add_buffer({}));
  geometry.is_checked = is_checked;
  if (element_count(layout.shape) == 0) {
    array = graph::allocate(layout.type, {1}, graph::device_of(array));
  }
  tape.tables.push_back(std::move(array));
  tape.table_views.push_back(
      tape.add_view(layout.type, std::move(geometry), {kind, count_of(tape, kind), layout.shape}));
  return View(tape.table_views.back());
}

}  // namespace kiln::trace
