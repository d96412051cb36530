// Runs programs on kiln's default device.
#pragma once

#include <array>

#include "kiln/array.hpp"
#include "random/program.hpp"

namespace kiln::random_programs {

using Variables = std::array<AnyArray, variable_count>;

/// A `read` is left to the caller.
void run_lazily(const Step& step, Variables& variables);

/// Runs an elementwise step by itself, on dense arrays of this type, and reads the result.
Numbers run_alone(const Step& step, DType type, std::span<const Numbers> arrays);

}  // namespace kiln::random_programs
