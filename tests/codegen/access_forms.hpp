// Checks dense, reversed, strided, interleaved and indexed accesses against a scalar loop.
#pragma once

#include "codegen/kernel_runner.hpp"

namespace kiln::codegen {

/// Runs whole and partial rows of lanes, and compares all of the output's bytes. The text for any
/// CPU target compiles for the host, as it calls no library.
void check_access_forms(DType type, int lanes, const Target& target = target_of("cpu"));

}  // namespace kiln::codegen
