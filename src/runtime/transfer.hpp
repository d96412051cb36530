// Copies between buffers anywhere.
#pragma once

#include <cstdint>

#include "runtime/buffer.hpp"
#include "runtime/stream.hpp"

namespace kiln::runtime {

/// Copies on the current streams of the buffers' devices, as if the source were read first. Within
/// a device, and between peers' device memory, it is asynchronous. Otherwise it goes through the
/// host, across backends too, and blocks until the source has been read.
void copy(Buffer& destination, std::int64_t destination_offset, Buffer& source,
          std::int64_t source_offset, std::int64_t bytes, Rows rows = {});

}  // namespace kiln::runtime
