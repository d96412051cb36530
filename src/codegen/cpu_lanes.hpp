// Chooses which axes a CPU's vector lanes run along, and which are unrolled.
#pragma once

#include "codegen/cpu_plan.hpp"

namespace kiln::codegen {

/// A plan with its lanes and bindings set, and nothing else.
CpuPlan bind_axes(const LoopNest& nest, const Target& target);

/// Whether the launch is long enough to deserve a kernel that is tuned for long ones.
bool is_large(const LoopNest& nest);

}  // namespace kiln::codegen
