// Prints a kernel in a GPU's dialect of C.
#pragma once

#include <string>

#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Takes a legal, scalar, mapped kernel that is written for groups of `group_size` items. The text
/// defines `entry_point`, with the arguments that `source.hpp` describes. Throws
/// `std::logic_error` on an operation or a type that such a kernel cannot hold.
std::string print_c(const ir::Kernel& kernel, const Target& target, int group_size);

}  // namespace kiln::codegen
