// Measures the work that kiln does after a point in a test.
#pragma once

#include <cstdint>

#include "kiln/stats.hpp"

namespace kiln::test {

template <std::int64_t Stats::*... Fields>
class Counter {
 public:
  /// The increase since construction.
  std::int64_t count() const { return total() - start_; }

 private:
  static std::int64_t total() {
    const Stats now = stats();
    return ((now.*Fields) + ...);
  }

  std::int64_t start_ = total();
};

using LaunchCounter = Counter<&Stats::launches>;
using CompilationCounter = Counter<&Stats::compilations>;
/// Kernels asked of the cache: a bound on compilations that holds even when the cache is warm.
using KernelCounter = Counter<&Stats::compilations, &Stats::cache_hits>;
using AllocationCounter = Counter<&Stats::allocations>;
using AllocatedBytesCounter = Counter<&Stats::allocated_bytes>;

}  // namespace kiln::test
