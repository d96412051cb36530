// Hands arrays to a vendor library, in the order of the current stream.
#include "ops/library_call.hpp"

#include <vector>

namespace kiln::ops {

void call_library(std::span<const graph::Use> uses, const LibraryWork& work) {
  graph::access(uses, [&](runtime::Stream&, std::span<const runtime::BufferArgument> buffers) {
    std::vector<library::Memory> memory;
    memory.reserve(buffers.size());
    for (const auto& argument : buffers)
      memory.push_back({argument.buffer->memory()->address(), argument.offset});
    work({}, memory);
  });
}

}  // namespace kiln::ops
