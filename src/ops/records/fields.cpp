// Views of structs' fields, and structs made of arrays of fields.
#include <algorithm>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "graph/wide.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/structs.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/records/functions.hpp"
#include "ops/records/values.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

constexpr std::string_view building = "from_fields";

Shape joined(Shape front, const Shape& back) {
  for (const std::int64_t extent : back) front.push_back(extent);
  return front;
}

Shape leading(const Shape& shape, std::size_t count) { return std::span(shape.begin(), count); }

Layout field_layout(const Layout& whole, const Field& field) {
  return {field.type, joined(whole.shape, field.shape),
          joined(whole.strides, row_major_strides(field.shape, itemsize(field.type))),
          whole.offset + (element_count(whole.shape) > 0 ? field.offset : 0)};
}

Handle field_view(const Operand& x, const Field& field) {
  const Handle& array = peek("field", x);
  check_rank("field", graph::shape_of(array).size() + field.shape.size());
  check_support("field", field.type, graph::device_of(array));
  Layout layout = field_layout(graph::layout_of(array), field);
  return graph::view(take("field", x), std::move(layout));
}

/// The axes of a source that are the struct array's; the rest must broadcast to the field's own.
Shape outer_shape(const Shape& source, const Field& field) {
  Shape outer = leading(source, source.size() - std::min(source.size(), field.shape.size()));
  check_rank(building, outer.size() + field.shape.size());
  check_broadcast(building, source, joined(outer, field.shape));
  return outer;
}

/// Adds an operand for each item of the field, in row-major order.
void add_items(std::vector<graph::Operand>& items, graph::Operand source, const Field& field) {
  if (field.shape.empty()) return items.push_back(std::move(source));
  const std::int64_t count = element_count(field.shape);
  if (!source.array) {
    items.insert(items.end(), count, source);
    return;
  }
  const Shape outer = outer_shape(graph::shape_of(source.array), field);
  const Handle all = detail::untyped::broadcast_to(source.array, joined(outer, field.shape));
  const Layout whole = graph::layout_of(all);
  for (std::int64_t item = 0; item < count; ++item) {
    Layout layout{field.type, outer, leading(whole.strides, outer.size()), whole.offset};
    std::int64_t rest = item;
    for (std::size_t axis = whole.shape.size(); axis-- > outer.size(); rest /= whole.shape[axis])
      layout.offset += rest % whole.shape[axis] * whole.strides[axis];
    items.push_back({graph::view(all, std::move(layout))});
  }
}

Handle join_lazily(DType type, const Shape& shape, runtime::Device& device,
                   std::span<graph::Operand> sources) {
  std::vector<graph::Operand> items;
  for (std::size_t i = 0; i < sources.size(); ++i)
    add_items(items, std::move(sources[i]), record_of(type).fields[i]);
  return graph::call({record_function(RecordFunction::from_fields, type), items}, type, shape,
                     device);
}

Handle join_by_writing(DType type, const Shape& shape, const graph::Place& place,
                       std::span<graph::Operand> sources) {
  Handle result = filled_with(building, 0, type, shape, place);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    graph::write(field_view(result, record_of(type).fields[i]),
                 sources[i].array ? std::move(sources[i].array)
                                  : filled(sources[i].constant, {}, *place.device));
  }
  return result;
}

graph::Operand take_source(const Operand& source, DType type, runtime::Device& device) {
  if (source.array() != nullptr) return {converted(take(building, source), type)};
  if (is_record(type)) return {filled_with(building, source.scalar(), type, {}, device)};
  return {{}, to_constant(building, source.scalar(), type)};
}

}  // namespace
}  // namespace kiln::ops

namespace kiln {

std::vector<std::string> field_names(DType type) {
  std::vector<std::string> names;
  if (!is_record(type)) return names;
  for (const Field& field : record_of(type).fields) {
    if (!field.name.empty()) names.push_back(field.name);
  }
  return names;
}

namespace detail::untyped {

Handle field(const Operand& x, const Part& member) {
  return ops::field_view(x, {{}, member.type, member.offset, member.shape});
}

Handle field(const Operand& x, std::string_view name) {
  const DType type = graph::type_of(ops::peek("field", x));
  const std::vector<std::string> names = field_names(type);
  if (names.empty()) {
    fail<TypeError>("field: {} has no named fields; KILN_STRUCT gives a struct's their names",
                    type);
  }
  const std::vector<Field>& fields = record_of(type).fields;
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    fail<ValueError>("field: {} has no field '{}'; it has {}", type, name, fmt::join(names, ", "));
  }
  return ops::field_view(x, *found);
}

Handle from_fields(DType type, std::initializer_list<Operand> fields) {
  using ops::building;
  const std::vector<Field>& members = record_of(type).fields;
  const std::span<const Operand> sources = fields;
  const Handle& first = ops::peek(building, *std::ranges::find_if(sources, &Operand::array));
  const graph::Place place = graph::place_of(first);
  Shape shape;
  std::int64_t item_count = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    item_count += element_count(members[i].shape);
    ops::check_conversion(building, ops::type_of(building, sources[i]), members[i].type);
    if (const Handle* array = sources[i].array()) {
      ops::check_same_device(building, *place.device, graph::device_of(*array));
      shape =
          broadcast_shapes(building, shape, ops::outer_shape(graph::shape_of(*array), members[i]));
    }
  }
  check_shape(building, shape, type);
  ops::check_support(building, type, *place.device);
  if (element_count(shape) == 0) return graph::allocate(type, shape, place);

  std::vector<graph::Operand> taken(sources.size());
  ops::take_in_order(sources, [&](std::size_t i) {
    taken[i] = ops::take_source(sources[i], members[i].type, *place.device);
  });
  if (std::cmp_greater(item_count, ops::most_record_operands) || graph::is_wide(type, shape))
    return ops::join_by_writing(type, shape, place, taken);
  return ops::join_lazily(type, shape, *place.device, taken);
}

Handle as_record(const Operand& array, DType type) {
  Layout layout = graph::layout_of(ops::peek("as", array));
  if (layout.type == type) return ops::take("as", array);
  const bool is_stored = is_record(layout.type) && record_of(layout.type).form == Form::stored;
  if (!is_stored || !same_layout(layout.type, type)) {
    fail<TypeError>("as: the array holds {}, not {}; {}", layout.type, type,
                    is_stored ? "load<T> can convert a file's layout"
                              : "reinterpret gives its bytes another type");
  }
  layout.type = type;
  return graph::view(ops::take("as", array), std::move(layout));
}

}  // namespace detail::untyped
}  // namespace kiln
