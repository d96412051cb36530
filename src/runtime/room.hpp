// Gives a driver the pool's cached blocks when it lacks memory for needs of its own.
#pragma once

#include "kiln/error.hpp"
#include "runtime/memory_pool.hpp"

namespace kiln::runtime {

/// For a call in which the driver takes memory, as for code or a kernel's stacks. If that throws
/// `OutOfMemory`, which must leave nothing done, it trims the pool and calls once more.
template <class Call>
auto with_room(MemoryPool& pool, const Call& call) {
  try {
    return call();
  } catch (const OutOfMemory&) {
    if (pool.usage().cached_bytes == 0) throw;
  }
  pool.trim();
  return call();
}

}  // namespace kiln::runtime
