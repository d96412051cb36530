// Makes random programs that press on laziness: aliases, writes, dropped handles and loops.
#pragma once

#include "graph/program.hpp"

namespace kiln::random_programs {

/// A valid program of about that many statements, each a few steps. It depends on nothing but the
/// arguments, and ends by reading every variable.
Program generate(std::uint32_t seed, int statements);

}  // namespace kiln::random_programs
