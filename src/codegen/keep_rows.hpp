// Keeps what one pass over a row computes, for the later passes that would compute it again.
#pragma once

#include <optional>

#include "codegen/loop_nest.hpp"

namespace kiln::codegen {

/// The same problem with dear values passed through local buffers; nothing if none is worth it. A
/// group that runs the result must finish each row before it starts another.
std::optional<Problem> keep_rows(const Problem& problem, const LoopNest& nest);

}  // namespace kiln::codegen
