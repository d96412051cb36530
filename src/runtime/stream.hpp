// An ordered queue of copies and launches on one device.
#pragma once

#include <cstdint>
#include <span>

#include "codegen/source.hpp"
#include "runtime/buffer.hpp"

namespace kiln::runtime {

class Program;

struct BufferArgument {
  Buffer* buffer = nullptr;
  std::int64_t offset = 0;  ///< Bytes from the buffer's start to the kernel's offset 0.
  bool written = false;
};

/// Safe from any thread. Each call orders itself after conflicting uses of its buffers on other
/// streams. Offsets and sizes are in bytes, and a size may be 0.
class Stream {
 public:
  /// Uninitialised memory. Trims the pool and retries before it throws `OutOfMemory`.
  BufferPtr allocate(std::int64_t bytes);

  /// Has read `source` when it returns.
  void upload(Buffer& destination, std::int64_t offset, const void* source, std::int64_t bytes);
  /// Has written `destination` when it returns.
  void download(void* destination, Buffer& source, std::int64_t offset, std::int64_t bytes);
  /// Copies between ranges on this device that do not overlap.
  void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
            std::int64_t source_offset, std::int64_t bytes);

  /// Each scalar lies in the low bytes of its word. Counts in `stats().launches`.
  void launch(const Program& program, codegen::Grid grid, std::span<const BufferArgument> buffers,
              std::span<const std::uint64_t> scalars);

  void synchronize();
};

/// Waits for every use of the buffer that has been queued, on any stream.
void synchronize(Buffer& buffer);

}  // namespace kiln::runtime
