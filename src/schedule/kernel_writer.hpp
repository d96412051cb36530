// Writes a finished draft as a logical kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/loop_nest.hpp"
#include "codegen/target.hpp"
#include "schedule/draft.hpp"

namespace kiln::schedule {

/// A kernel's buffer: some node's memory, from a byte offset on.
struct BufferBinding {
  int node = 0;
  std::int64_t offset = 0;
  bool written = false;

  friend bool operator==(const BufferBinding&, const BufferBinding&) = default;
};

/// A kernel's scalar that comes from a constant of the graph. Each of those has two words.
struct ConstantBinding {
  int scalar = 0;
  int word = 0;
  int shift = 0;  ///< The bits below it in that word.
};

struct WrittenKernel {
  codegen::Problem problem;
  std::vector<BufferBinding> buffers;
  std::vector<ConstantBinding> constants;
};

/// The draft's addressing is settled.
WrittenKernel write_kernel(const Draft& draft, const Dataflow& graph,
                           const codegen::Target& target);

}  // namespace kiln::schedule
