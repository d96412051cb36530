// A block of a device's memory, and the record of who uses it.
#pragma once

#include <cstdint>
#include <memory>

namespace kiln::runtime {

/// Knows the streams that use it, so that each new use waits for those it conflicts with. It
/// starts on a 64-byte boundary. Dropping it returns the block to its pool, in stream order.
class Buffer;

using BufferPtr = std::shared_ptr<Buffer>;

}  // namespace kiln::runtime
