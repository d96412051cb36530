// Running sums, products and extremes, and scans with the user's operators.
#include "kiln/cumulative.hpp"

#include "algorithms/scan.hpp"
#include "kiln/scan.hpp"
#include "ops/call.hpp"
#include "ops/scalar.hpp"
#include "ops/sorting/axis.hpp"
#include "trace/function.hpp"

namespace kiln::ops {
namespace {

Handle accumulate(const Signature& function, ir::Op op, const Operand& x,
                  detail::OptionalInteger axis, std::optional<DType> wanted = {},
                  ScanOptions options = {}) {
  const Call call(function, x);
  const Handle& array = peek(call.name(), x);
  const DType type = wanted.value_or(call.result_type());
  check_number(call.name(), type);
  check_conversion(call.name(), graph::type_of(array), type);
  check_support(call.name(), type, graph::device_of(array));
  check_shape(call.name(), call.shape(), type);
  const std::size_t along = resolve_axis(call.name(), call.shape(), axis);
  return algorithms::scan(take_with_axis(call.name(), x), along, type, op, options.include_initial);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle cumulative_sum(const Operand& x, OptionalInteger axis, std::optional<DType> type,
                      ScanOptions options) {
  return ops::accumulate(signatures::cumulative_sum, ir::Op::add, x, axis, type, options);
}

Handle cumulative_prod(const Operand& x, OptionalInteger axis, std::optional<DType> type,
                       ScanOptions options) {
  return ops::accumulate(signatures::cumulative_prod, ir::Op::multiply, x, axis, type, options);
}

Handle cumulative_max(const Operand& x, OptionalInteger axis) {
  return ops::accumulate(signatures::cumulative_max, ir::Op::maximum, x, axis);
}

Handle cumulative_min(const Operand& x, OptionalInteger axis) {
  return ops::accumulate(signatures::cumulative_min, ir::Op::minimum, x, axis);
}

Handle scan(const Combiner& combine, const Scalar& identity, const Operand& x, OptionalInteger axis,
            ScanOptions options) {
  const Handle& array = ops::peek("scan", x);
  const DType type = graph::type_of(array);
  const std::size_t along = ops::resolve_axis("scan", graph::shape_of(array), axis);
  const Constant number = is_record(type) ? Constant{} : ops::to_constant("scan", identity, type);
  const algorithms::Monoid monoid{type, trace::trace_combiner("scan", type, combine),
                                  is_record(type) ? identity.record : number.words.data()};
  return algorithms::scan(ops::take_with_axis("scan", x), along, type, monoid,
                          options.include_initial ? monoid.identity : nullptr);
}

}  // namespace kiln::detail::untyped
