// Makes random programs that press on laziness: aliases, writes, dropped handles and loops.
#pragma once

#include "random/program.hpp"

namespace kiln::random_programs {

/// A valid program, which depends on nothing but the seed, and ends by reading every variable.
Program generate(std::uint32_t seed);

}  // namespace kiln::random_programs
