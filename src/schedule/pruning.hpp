// Drops the arguments that a kernel does not use.
#pragma once

#include "schedule/kernel_writer.hpp"

namespace kiln::schedule {

/// The same work, with arguments in the order of their first use. The second halves of different
/// split reductions then mostly turn out to be one kernel.
WrittenKernel without_unused_arguments(const WrittenKernel& kernel);

}  // namespace kiln::schedule
