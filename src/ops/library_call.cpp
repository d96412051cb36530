// Hands arrays to a vendor library, in the order of the current stream.
#include "ops/library_call.hpp"

#include <vector>

#include "runtime/outside_work.hpp"

namespace kiln::ops {

void call_library(std::span<const graph::Use> uses, const LibraryWork& work) {
  graph::access(
      uses, [&](runtime::Stream& stream, std::span<const runtime::BufferArgument> buffers) {
        runtime::with_outside_work(stream, buffers, [&](const runtime::OutsideWork& outside) {
          std::vector<library::Memory> memory(buffers.size());
          for (std::size_t index = 0; index < buffers.size(); ++index) {
            const auto [buffer, offset] = outside.native_buffer(index);
            memory[index] = buffer != nullptr ? library::Memory{buffer, offset}
                                              : library::Memory{outside.address(index)};
          }
          work({outside.queue(), outside.context()}, memory);
        });
      });
}

}  // namespace kiln::ops
