// Builds operations on a whole row of lanes, in the cheapest form that their operands allow.
#pragma once

#include <vector>

#include "ir/builder.hpp"

namespace kiln::codegen {

/// What all the lanes hold for one value of the scalar kernel: a vector, a scalar that they share,
/// or a scalar base with a stride.
struct Lanes {
  ir::Value value;
  ir::Value stride;

  bool is_uniform() const { return value.lanes == 1 && !stride; }
};

using LanesList = std::vector<Lanes>;

/// Builds under a mask of active lanes. Its user sees to it that *some* lane is active wherever
/// code runs, so uniform work needs no mask. Inactive lanes hold any value, and neither touch
/// memory nor trap.
class LaneBuilder {
 public:
  LaneBuilder(ir::Builder& builder, int lanes) : builder_(&builder), lanes_(lanes) {}

  /// Calls `build` with only the lanes of `mask` active.
  template <class Build>
  auto under(ir::Value mask, const Build& build) {
    const ir::Value outer = mask_;
    mask_ = mask;
    auto result = build();
    mask_ = outer;
    return result;
  }

  /// The active lanes in which the condition holds.
  ir::Value active(Lanes condition);

  ir::Value vector(Lanes lanes);
  Lanes lane_id();

  /// A scalar operation, lane by lane.
  Lanes apply(ir::Op op, DType type, const LanesList& operands);
  /// Likewise, for one whose result is known to be linear.
  Lanes apply_linear(ir::Op op, DType type, const LanesList& operands);

  LanesList load(ir::Access access, DType type, int fields, Lanes offset, Lanes predicate);
  void store(ir::Access access, Lanes offset, const LanesList& fields, Lanes predicate);
  Lanes atomic(ir::Atomic kind, ir::Access access, Lanes offset, const LanesList& operands,
               Lanes predicate);

 private:
  bool is_wide_ramp(Lanes lanes) const;
  ir::Value ramp_below(ir::Value base, ir::Value end);
  ir::Value safe_divisor(Lanes divisor);
  ir::Value place(ir::Access& access, Lanes offset);
  ir::Value guard(Lanes predicate);
  ir::Value scalar_guard(Lanes predicate);

  ir::Builder* builder_;
  int lanes_;
  ir::Value mask_;  ///< None while all lanes are active.
};

}  // namespace kiln::codegen
