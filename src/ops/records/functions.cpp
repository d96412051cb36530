// The scalar functions that take records apart and put them together, each built once.
#include "ops/records/functions.hpp"

#include <tuple>

#include "core/record.hpp"
#include "ir/element.hpp"
#include "ir/record_parts.hpp"

namespace kiln::ops {
namespace {

using ir::element_parameters;

ir::Values join_fields(ir::Builder& builder, DType type) {
  ir::Values leaves = ir::zero_element(builder, type);
  for (const Field& field : record_of(type).fields) {
    for (int start = 0; start < field.size(); start += itemsize(field.type)) {
      leaves = ir::with_part(builder, type, std::move(leaves), field.type, field.offset + start,
                             element_parameters(builder, field.type));
    }
  }
  return leaves;
}

using Key = std::tuple<RecordFunction, DType, std::size_t>;

ir::Values results_of(ir::Builder& builder, const Key& key) {
  const auto [which, type, position] = key;
  switch (which) {
    case RecordFunction::from_leaves: return element_parameters(builder, type);
    case RecordFunction::from_fields: return join_fields(builder, type);
    case RecordFunction::from_alternative:
      return ir::make_alternative(
          builder, type, position,
          element_parameters(builder, record_of(type).fields[position].type));
    case RecordFunction::holds:
      return {ir::holds_alternative(builder, type, element_parameters(builder, type), position)};
    case RecordFunction::get:
      return ir::read_alternative(builder, type, element_parameters(builder, type), position);
  }
  return {};
}

ir::Kernel build(const Key& key) {
  ir::Builder builder;
  ir::Values results = results_of(builder, key);
  return builder.finish(std::move(results));
}

}  // namespace

schedule::FunctionPtr record_function(RecordFunction which, DType type, std::size_t position) {
  static const schedule::FunctionFamily<Key> functions(build);
  return functions({which, type, position});
}

}  // namespace kiln::ops
