// Compares kiln with the reference on one program, and shrinks a program on which they differ.
#pragma once

#include <functional>
#include <optional>

#include "random/listing.hpp"

namespace kiln::random_programs {

/// Runs a valid program on the default device.
std::optional<Fault> find_fault(const Program& program);

/// A program with fewer and simpler steps and smaller arrays, for which `fails` still holds.
Program shrunk(Program program, const std::function<bool(const Program&)>& fails);

}  // namespace kiln::random_programs
