// Checks random nests of branches, loops and barriers against the host.
#pragma once

#include <string_view>

#include "codegen/emit.hpp"

namespace kiln::codegen {

/// Runs one program on the CPU. It has barriers only if the shape has items.
void check_random_control_flow(unsigned seed, GroupShape shape, std::string_view device = "cpu");

}  // namespace kiln::codegen
