// Counters of the work that kiln has done.
#pragma once

#include <cstdint>

#include "kiln/detail/export.hpp"

namespace kiln {

/// Totals over every thread and device since the process began. They never decrease, so measure a
/// piece of work by the difference between two readings.
struct Stats {
  std::int64_t launches = 0;
  std::int64_t compilations = 0;
  /// Kernels that were found in the cache, in memory or on disk, instead of being compiled. A
  /// repeated expression that reuses its whole plan does not consult the cache.
  std::int64_t cache_hits = 0;
  /// Requests to the memory pools, whether or not a cached block served them.
  std::int64_t allocations = 0;
  /// The bytes that those requests asked for.
  std::int64_t allocated_bytes = 0;
};

/// The counters now.
KILN_API Stats stats();

}  // namespace kiln
