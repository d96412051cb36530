// Brings the operands of the public tracing calls onto the tape.
#pragma once

#include <string_view>

#include "kiln/detail/tracing.hpp"
#include "trace/value.hpp"

namespace kiln::ops {

using detail::Traced;
using detail::TracedOperand;

/// Converts as `astype` does, except that a C++ integer out of range is a `ValueError`.
trace::Value traced_as(std::string_view operation, const TracedOperand& operand, DType type);

inline DType type_of(const TracedOperand& operand) {
  return operand.is_traced ? operand.value.type : operand.scalar.type;
}

}  // namespace kiln::ops
