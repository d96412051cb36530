// The elementwise functions that choose among their operands.
#include <optional>
#include <utility>

#include "kiln/elementwise.hpp"
#include "ops/call.hpp"
#include "ops/records/values.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

/// Whether a bound can change a value: not if it lies beyond the type's range on its own side.
bool limits(const std::optional<Operand>& bound, int side, DType type) {
  return bound && (bound->array() != nullptr || side_of_range(bound->scalar(), type) != side);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ir::Op;
using ops::primitive;

Handle maximum(const Operand& x, const Operand& y) {
  return primitive(signatures::maximum, Op::maximum, x, y);
}

Handle minimum(const Operand& x, const Operand& y) {
  return primitive(signatures::minimum, Op::minimum, x, y);
}

Handle where(const Operand& x, const Operand& y, const Operand& z) {
  if (is_record(ops::type_of("where", y)) || is_record(ops::type_of("where", z)))
    return ops::select_records(x, y, z);
  return primitive(signatures::where, Op::select, x, y, z);
}

Handle clip(const Operand& x, const std::optional<Operand>& low,
            const std::optional<Operand>& high) {
  const Operand unused(false);
  const ops::Call call(signatures::clip, x, low.value_or(unused), high.value_or(unused));
  const bool raises = ops::limits(low, -1, call.type());
  const bool lowers = ops::limits(high, 1, call.type());
  if (!raises && !lowers) return call.copy(x);
  auto [value, least, most] = call.arrays(x, raises ? low.value_or(unused) : unused,
                                          lowers ? high.value_or(unused) : unused);
  if (raises) value = kiln::maximum(std::move(value), std::move(least));
  if (lowers) value = kiln::minimum(std::move(value), std::move(most));
  return ops::converted(std::move(value).handle(), call.result_type());
}

}  // namespace kiln::detail::untyped
