// Prints a vectorised kernel as LLVM IR.
#pragma once

#include <cstdint>
#include <string>

#include "codegen/target.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Local buffers lie one after another, each rounded up to this many bytes.
inline constexpr std::int64_t local_alignment = 64;

/// Takes what `vectorise` gives. The module defines `entry_point`, and may call SLEEF.
std::string print_llvm(const ir::Kernel& kernel, const Target& target);

}  // namespace kiln::codegen
