// Rewrites atomics as the ones that a dialect of C has.
#pragma once

#include "codegen/c_dialect.hpp"
#include "ir/kernel.hpp"

namespace kiln::codegen {

/// Takes a legal kernel. Leaves the atomics that `CDialect::atomics` names.
ir::Kernel lower_atomics(const ir::Kernel& kernel, const CDialect& dialect);

}  // namespace kiln::codegen
