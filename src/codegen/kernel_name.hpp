// Names a kernel after what it computes.
#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Its few dearest operations on elements, such as "exp divide maximum"; or "copy", if it has none.
std::string name_of(const ir::Kernel& kernel);

}  // namespace kiln::codegen
