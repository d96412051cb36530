// Builds the IR that a finished tape stands for.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"
#include "trace/tape.hpp"

namespace kiln::trace {

/// One of a tape's inputs, or one of its constants that is not compiled in.
struct Binding {
  bool is_input = true;
  std::uint32_t position = 0;
};

struct Lowered {
  ir::Kernel kernel;
  /// What the code uses: a kernel's scalars, or a function's parameters after the tape's own.
  std::vector<Binding> bindings;
};

/// A function, or a mapped kernel if the tape has a grid. `is_open` is empty, or says for each
/// constant whether it is left open.
Lowered lower(const Tape& tape, const std::vector<bool>& is_open = {});

}  // namespace kiln::trace
