// Copies between buffers anywhere.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "runtime/buffer.hpp"
#include "runtime/stream.hpp"

namespace kiln::runtime {

/// Copies on the current streams of the buffers' devices, as if the source were read first. Within
/// a device, and between peers' device memory, it is asynchronous. Otherwise it goes through the
/// host, across backends too, and blocks until the source has been read.
void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
          std::int64_t source_offset, std::int64_t bytes, Rows rows = {});

/// Waits as `map` does, and calls `work` with the buffer's start. False, with nothing done, if the
/// host cannot address the buffer, or only by taking it from a device that other threads may be
/// giving it to. A stream can copy it then.
bool try_on_host(Buffer& buffer, bool will_write, const std::function<void(std::byte*)>& work);

}  // namespace kiln::runtime
