// The Philox4x32-10 block function of Salmon, Moraes, Dror and Shaw (2011), as IR.
#pragma once

#include <array>

#include "ir/term.hpp"

namespace kiln::ops {

using PhiloxBlock = std::array<ir::Term, 4>;

/// Four uint32 words. The arguments are uint64, each two words with the low one first: the counter
/// is `block` and then `draw`.
PhiloxBlock philox(ir::Term block, ir::Term draw, ir::Term key);

}  // namespace kiln::ops
