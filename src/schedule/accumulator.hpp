// Spells each kind of reduction in the IR.
#pragma once

#include "ir/builder.hpp"
#include "schedule/function.hpp"
#include "schedule/reduction.hpp"

namespace kiln::schedule {

/// Bytes stand in for bools, of which a CPU cannot carry a vector round a loop cheaply.
constexpr DType accumulator_type(DType term) { return is_bool(term) ? DType::uint8 : term; }

ir::Values to_accumulators(ir::Builder& builder, ir::Values terms);

/// The accumulators before the first term: a value, and then a position if one is sought.
ir::Values identities(ir::Builder& builder, Reduction reduction, DType type, DType position_type);

ir::Values combine(ir::Builder& builder, Reduction reduction, const ir::Values& left,
                   const ir::Values& right);
ir::Values combine(ir::Builder& builder, const Function& function, const ir::Values& left,
                   const ir::Values& right);

}  // namespace kiln::schedule
