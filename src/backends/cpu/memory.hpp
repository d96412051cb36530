// Host memory for arrays, and for kernels' local memory.
#pragma once

#include <cstdint>

namespace kiln::cpu {

/// On a 64-byte boundary; null if there is no room.
void* allocate_block(std::int64_t bytes) noexcept;
void free_block(void* block, std::int64_t bytes) noexcept;

/// A positive number of bytes on a 64-byte boundary, which belong to this thread until its next
/// call; null if there is no room.
void* thread_scratch(std::int64_t bytes) noexcept;

}  // namespace kiln::cpu
