// Rolling and padding: each element comes from a position that follows from its own.
//
// Along the innermost axis that moves, the runs of elements stay runs, and are read as such.
#include <algorithm>
#include <bit>
#include <compare>
#include <utility>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/rearrangement.hpp"
#include "graph/wide.hpp"
#include "ir/element.hpp"
#include "ir/term.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/records/values.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Term;
using ir::Values;

struct Variant {
  DType type = DType::bool_;
  DType position_type = DType::int64;
  std::size_t axes = 0;  ///< Those that move.
  PadMode mode = PadMode::edge;

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// Adds the parameters, which are all int64, and reads from the one table.
class ShiftBuilder : public ir::Builder {
 public:
  explicit ShiftBuilder(const Variant& variant) : variant_(variant), table_(add_buffer({})) {}

  Term bytes() { return {*this, add_parameter(DType::int64)}; }
  Term position() { return bytes().cast(variant_.position_type); }
  Term zero() { return {*this, index(0)}; }
  Values read(Term offset, ir::Value predicate = {}) {
    return load_element(*this, table_, variant_.type, offset, true, predicate);
  }

 private:
  Variant variant_;
  std::uint32_t table_;
};

/// Takes what `schedule::RollOperand` lists, for each axis.
ir::Kernel build_roll(const Variant& variant) {
  ShiftBuilder builder(variant);
  Term offset = builder.zero();
  for (std::size_t axis = 1;; ++axis) {
    const Term position = builder.position();
    const Term wraps = position < builder.position();
    const Term far = builder.bytes();
    const Term near = builder.bytes();
    if (axis == variant.axes) {
      const Values wrapped = builder.read(offset + far, wraps);
      return builder.finish(builder.select(wraps, wrapped, builder.read(offset + near, ~wraps)));
    }
    offset = offset + select(wraps, far, near);
  }
}

/// The offset; for each axis, the position, the width before and the extent; and then the value.
ir::Kernel build_constant_pad(const Variant& variant) {
  ShiftBuilder builder(variant);
  const Term offset = builder.bytes();
  Term is_inside(builder, builder.boolean(true));
  for (std::size_t axis = 0; axis < variant.axes; ++axis) {
    const Term position = builder.position();
    const Term source = position - builder.position();
    is_inside = is_inside & is_within(source, builder.position());
  }
  const Values value = element_parameters(builder, variant.type);
  return builder.finish(builder.select(is_inside, builder.read(offset, is_inside), value));
}

Term fold_into(Term position, Term extent, PadMode mode) {
  if (mode == PadMode::edge) return position.apply(Op::maximum, 0).apply(Op::minimum, extent - 1);
  if (mode == PadMode::wrap) return position.apply(Op::remainder, extent);
  const Term period =
      mode == PadMode::reflect ? (2 * extent - 2).apply(Op::maximum, 1) : 2 * extent;
  const Term phase = position.apply(Op::remainder, period);
  return phase.apply(Op::minimum, (mode == PadMode::reflect ? period : period - 1) - phase);
}

/// For each axis: the position, the width before, the extent and the stride.
ir::Kernel build_pad(const Variant& variant) {
  ShiftBuilder builder(variant);
  Term offset = builder.zero();
  for (std::size_t axis = 1;; ++axis) {
    const Term position = builder.position();
    const Term before = builder.position();
    const Term extent = builder.position();
    const Term stride = builder.bytes();
    const auto folded = [&] {
      const Term source = fold_into(position - before, extent, variant.mode);
      return offset + (source - position).cast(DType::int64) * stride;
    };
    if (axis == variant.axes) {
      const Term is_inside = is_within(position - before, extent);
      Values inner = builder.read(offset - before.cast(DType::int64) * stride, is_inside);
      return builder.finish(
          builder.if_(is_inside, [&] { return inner; }, [&] { return builder.read(folded()); }));
    }
    offset = folded();
  }
}

using Functions = schedule::FunctionFamily<Variant>;

/// Collects a call's operands.
class Shift {
 public:
  Shift(Handle array, Shape shape)
      : array_(aligned(std::move(array))),
        source_(graph::layout_of(array_)),
        shape_(std::move(shape)) {}

  const Layout& source() const { return source_; }

  void add_axis(std::size_t axis) {
    axes_ |= 1U << axis;
    longest_ = std::max(longest_, shape_[axis]);
    add(positions_along(shape_, axis, graph::place_of(array_)));
  }
  void add(Handle operand) { operands_.push_back({std::move(operand)}); }
  void add(std::initializer_list<std::int64_t> numbers) {
    for (const std::int64_t number : numbers)
      operands_.push_back({.constant = Constant::of(number)});
  }

  Handle roll(const Functions& functions) && { return call(functions, {}, axes_); }
  Handle pad(const Functions& functions, PadMode mode = {}) && { return call(functions, mode, 0); }

 private:
  Handle call(const Functions& functions, PadMode mode, std::uint32_t rolled_axes) {
    if (axes_ == 0) return graph::copy(std::move(array_), source_.type);
    const graph::Place place = graph::place_of(array_);
    Handle table =
        graph::view(std::move(array_), {source_.type, shape_, source_.strides, source_.offset});
    const Variant variant{source_.type, position_type_for(2 * longest_),
                          static_cast<std::size_t>(std::popcount(axes_)), mode};
    return graph::rearrange({functions(variant), operands_, {&table, 1}}, rolled_axes, source_.type,
                            shape_, place);
  }

  Handle array_;
  Layout source_;
  Shape shape_;
  std::vector<graph::Operand> operands_;
  std::uint32_t axes_ = 0;
  std::int64_t longest_ = 0;
};

std::int64_t wrapped(std::int64_t shift, std::int64_t extent) {
  return shift % extent + (shift % extent < 0 ? extent : 0);
}

/// `shifts` has one for each axis, from 0 up to its extent.
Handle roll_axes(Handle array, const Shape& shifts) {
  static const schedule::FunctionFamily<Variant> functions(build_roll);
  const Shape shape = graph::shape_of(array);
  if (const DType type = graph::type_of(array); graph::is_wide(type, shape)) {
    Shape longer = shifts;
    longer.push_back(0);
    return graph::view(roll_axes(graph::as_words(std::move(array)), longer),
                       row_major_layout(type, shape));
  }
  Shift shift(std::move(array), shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shifts[axis] == 0) continue;
    const std::int64_t stride = shift.source().strides[axis];
    shift.add_axis(axis);
    shift.add({shifts[axis], (shape[axis] - shifts[axis]) * stride, -shifts[axis] * stride});
  }
  return std::move(shift).roll(functions);
}

/// A pair of widths for each axis, and the shape that they give.
struct Padding {
  Padding(const Handle& array, const PadWidths& given) : widths(given.pairs()) {
    const Shape& source = graph::shape_of(array);
    if (widths.size() == 1) widths.resize(source.size(), PadWidths::Pair(widths.front()));
    if (widths.size() != source.size()) {
      fail<ValueError>("pad: shape {} takes one pair of widths, or {}, but not {}", source,
                       source.size(), widths.size());
    }
    for (std::size_t axis = 0; axis < source.size(); ++axis) {
      const auto [before, after] = widths[axis];
      const WideInteger extent = WideInteger{source[axis]} + before + after;
      if (before < 0 || after < 0 || extent > INT64_MAX / 2)
        fail<ValueError>("pad: axis {} cannot have the widths {} and {}", axis, before, after);
      shape.push_back(static_cast<std::int64_t>(extent));
    }
    check_shape("pad", shape, graph::type_of(array));
  }

  bool widens(std::size_t axis) const { return widths[axis].before + widths[axis].after > 0; }

  std::vector<PadWidths::Pair> widths;
  Shape shape;
};

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle roll(const Operand& x, const Shape& shifts, const Axes& axes) {
  const Shape shape = graph::shape_of(ops::peek("roll", x));
  const Shape named = axes.is_all() ? Shape{0} : axes.list();
  if (shifts.size() != 1 && shifts.size() != named.size()) {
    fail<ValueError>("roll: the shifts {} need as many axes, but there are {}", shifts,
                     axes.list().size());
  }
  const Shape moving = axes.is_all() ? Shape{element_count(shape)} : shape;
  Shape totals = std::vector<std::int64_t>(moving.size());
  for (std::size_t i = 0; i < named.size(); ++i) {
    const std::size_t axis = ops::resolve_axes("roll", named[i], moving.size())[0];
    const std::int64_t shift = shifts[shifts.size() == 1 ? 0 : i];
    if (element_count(shape) > 0)
      totals[axis] = (totals[axis] + ops::wrapped(shift, moving[axis])) % moving[axis];
  }
  return reshape(ops::roll_axes(ops::take_flattened("roll", x, !axes.is_all()), totals), shape);
}

Handle pad(const Operand& x, const PadWidths& widths, PadMode mode) {
  static const schedule::FunctionFamily<ops::Variant> functions(ops::build_pad);
  const Shape shape = graph::shape_of(ops::peek("pad", x));
  const ops::Padding padding(*x.array(), widths);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && padding.widens(axis))
      fail<ValueError>("pad: axis {} of shape {} has no elements to repeat", axis, shape);
  }
  ops::Shift shift(ops::take("pad", x), padding.shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!padding.widens(axis)) continue;
    shift.add_axis(axis);
    shift.add({padding.widths[axis].before, shape[axis], shift.source().strides[axis]});
  }
  return std::move(shift).pad(functions, mode);
}

Handle pad(const Operand& x, const PadWidths& widths, const Scalar& value) {
  static const schedule::FunctionFamily<ops::Variant> functions(ops::build_constant_pad);
  const Handle& array = ops::peek("pad", x);
  const Shape shape = graph::shape_of(array);
  const DType type = graph::type_of(array);
  const ops::Padding padding(array, widths);
  Handle border = ops::filled_with("pad", value, type, padding.shape, graph::place_of(array));
  if (element_count(shape) == 0) return border;

  ops::Shift shift(ops::take("pad", x), padding.shape);
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    offset -= padding.widths[axis].before * shift.source().strides[axis];
  shift.add({offset});
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!padding.widens(axis)) continue;
    shift.add_axis(axis);
    shift.add({padding.widths[axis].before, shape[axis]});
  }
  shift.add(std::move(border));
  return std::move(shift).pad(functions);
}

}  // namespace kiln::detail::untyped
