// Turns a kernel that says what one lane does into one that says what all of them do.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::codegen {

inline constexpr int max_lanes = 64;

/// Takes a legal, scalar, mapped kernel for `lanes` lanes. In the result, control flow is scalar:
/// where lanes would part, each path runs if any lane takes it, with the others masked out of its
/// accesses. Uniform values stay scalar.
///
/// An access at base + lane × stride keeps a scalar offset if the stride is a constant. Otherwise
/// its offset has the form `splat(base) + lane_id × splat(stride)`.
ir::Kernel vectorise(const ir::Kernel& kernel, int lanes);

}  // namespace kiln::codegen
