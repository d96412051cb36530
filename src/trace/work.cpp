// Derives a grid of up to three axes from the IR's one row of groups of items.
#include "trace/work.hpp"

#include "core/format.hpp"
#include "trace/tape.hpp"

namespace kiln::trace {
namespace {

Tape& kernel_tape() {
  Tape& tape = Tape::current();
  if (tape.grid.target == nullptr) {
    fail<ValueError>("{}: Work has escaped from its kernel", tape.operation());
  }
  return tape;
}

bool has_axis(int axis) {
  const Tape& tape = kernel_tape();
  if (axis < 0 || axis >= grid_axis_limit) {
    fail<IndexError>("{}: a grid has the axes 0, 1 and 2, and no axis {}", tape.operation(), axis);
  }
  return axis < std::ssize(tape.grid.group_size);
}

/// The CPU recognises this form, and runs along rows of the last axis.
template <class Extent>
Value coordinate(Value position, int axis, const Extent& extent) {
  const int last = static_cast<int>(kernel_tape().grid.group_size.size()) - 1;
  for (int faster = last; faster > axis; --faster) position = position / extent(faster);
  return axis == 0 ? position : position % extent(axis);
}

Value across_group(Kind kind, ir::Op op, Value value) {
  return Value(
      kernel_tape().append(kind, value.type(), {value.traced()}, 0, static_cast<std::uint8_t>(op)));
}

}  // namespace

Value Work::global_id(int axis) const {
  const Value first = group_id(axis) * group_size(axis);
  return first + local_id(axis);
}

Value Work::local_id(int axis) const {
  if (group_size(axis) == 1) return zero(DType::int64);
  return coordinate(item(), axis, [&](int each) { return group_size(each); });
}

Value Work::group_id(int axis) const {
  if (!has_axis(axis)) return zero(DType::int64);
  const Value group(kernel_tape().append(Kind::group_id, DType::int64));
  return coordinate(group, axis, [&](int each) { return group_count(each); });
}

Value Work::group_count(int axis) const {
  return Value(has_axis(axis) ? kernel_tape().grid.group_counts[axis] : Value(1).traced());
}

std::int64_t Work::group_size(int axis) const {
  return has_axis(axis) ? kernel_tape().grid.group_size[axis] : 1;
}

Value Work::item() const { return Value(kernel_tape().append(Kind::item_id, DType::int64)); }

const codegen::Target& Work::target() const { return *kernel_tape().grid.target; }

void Work::barrier() const { kernel_tape().append(Kind::barrier, DType::bool_); }

Value Work::group_reduce(ir::Op op, Value value) const {
  return across_group(Kind::group_reduce, op, value);
}

Value Work::group_scan(ir::Op op, Value value) const {
  return across_group(Kind::group_scan, op, value);
}

Value Work::group_broadcast(Value value, Value item) const {
  return Value(kernel_tape().append(Kind::group_broadcast, value.type(),
                                    {value.traced(), item.cast(DType::int64).traced()}));
}

}  // namespace kiln::trace
