// The passes of `legalise`, in the order in which they run.
#pragma once

#include "ir/kernel.hpp"
#include "ir/legalise.hpp"

namespace kiln::ir {

// Each pass may emit what a later one removes, and never what an earlier one does.

/// Replaces relaxed operations with native ones, merging those that it can.
Kernel lower_relaxed(const Kernel& kernel, Legality legality);

/// Replaces each complex value with its two parts.
Kernel lower_complex(const Kernel& kernel);

/// Replaces each 16-bit float with its bits, and computes on it in float32.
Kernel lower_half(const Kernel& kernel, Legality legality);

/// Whether the instruction is a derived operation, or one that printers lack for its type.
bool is_derived(const Instruction& instruction);
Kernel lower_derived(const Kernel& kernel, Legality legality);

/// Whether `lower_library` replaces the operation.
bool is_expanded(Op op, Legality legality);
/// Expands library operations inline, and covers the arguments that libraries give up on.
Kernel lower_library(const Kernel& kernel, Legality legality);

}  // namespace kiln::ir
