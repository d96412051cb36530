// Compares kiln with the eager reference on a program, and shortens the programs that fail.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "graph/program.hpp"

namespace kiln::random_programs {

/// Runs a valid program on the default device, and describes the first thing that is wrong.
std::optional<std::string> find_fault(const Program& program);

/// Checks `generate(seed, statements)`. A failure gives the seed, and lists what is left of the
/// program once every step that the fault does not need has been removed.
::testing::AssertionResult agrees_with_reference(std::uint32_t seed, int statements);

}  // namespace kiln::random_programs
