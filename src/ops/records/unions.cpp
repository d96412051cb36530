// Testing, reading and building variants and optionals.
#include "kiln/unions.hpp"

#include "core/record.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/records/functions.hpp"
#include "ops/scalar.hpp"

namespace kiln::detail::untyped {
namespace {

using ops::record_function;
using ops::RecordFunction;

Handle apply(schedule::FunctionPtr function, Handle array, DType result) {
  const Shape shape = graph::shape_of(array);
  runtime::Device& device = graph::device_of(array);
  graph::Operand operand{std::move(array)};
  return graph::call({std::move(function), {&operand, 1}}, result, shape, device);
}

}  // namespace

Handle holds(const char* operation, const Operand& x, std::size_t position) {
  const DType type = graph::type_of(ops::peek(operation, x));
  return apply(record_function(RecordFunction::holds, type, position), ops::take(operation, x),
               DType::bool_);
}

Handle get(const char* operation, const Operand& x, std::size_t position) {
  const DType type = graph::type_of(ops::peek(operation, x));
  return apply(record_function(RecordFunction::get, type, position), ops::take(operation, x),
               record_of(type).fields[position].type);
}

Handle from_alternative(DType type, std::size_t position, const Operand& x) {
  constexpr std::string_view name = "from_alternative";
  const Handle& array = ops::peek(name, x);
  const DType alternative = record_of(type).fields[position].type;
  ops::check_conversion(name, graph::type_of(array), alternative);
  ops::check_support(name, type, graph::device_of(array));
  check_shape(name, graph::shape_of(array), type);
  return apply(record_function(RecordFunction::from_alternative, type, position),
               ops::converted(ops::take(name, x), alternative), type);
}

}  // namespace kiln::detail::untyped
