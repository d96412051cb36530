// Spells each kind of reduction in the IR.
#pragma once

#include "ir/builder.hpp"
#include "schedule/function.hpp"
#include "schedule/reduction.hpp"

namespace kiln::schedule {

/// Bytes stand in for bools, of which a CPU cannot carry a vector round a loop cheaply.
constexpr DType accumulator_type(DType term) { return is_bool(term) ? DType::uint8 : term; }

ir::Values to_accumulators(ir::Builder& builder, ir::Values terms);

/// What `argmin` and `argmax` accumulate in a term's place: an integer that is higher for a better
/// term, and highest for NaN. Comparing those takes no logic between masks, which is slow on a CPU.
ir::Value search_key(ir::Builder& builder, Reduction reduction, ir::Value term);

/// The accumulators before the first term: a value, or else a key and a position.
ir::Values identities(ir::Builder& builder, Reduction reduction, DType type, DType position_type);

ir::Values combine(ir::Builder& builder, Reduction reduction, const ir::Values& left,
                   const ir::Values& right);
ir::Values combine(ir::Builder& builder, const Function& function, const ir::Values& left,
                   const ir::Values& right);

}  // namespace kiln::schedule
