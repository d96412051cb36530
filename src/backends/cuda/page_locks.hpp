// Page-locks ranges of the host's memory that may overlap, which the driver's own ranges may not.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/cuda/context.hpp"

namespace kiln::cuda {

/// A share in each of kiln's locks, made for any device, that overlaps a range. The last share
/// undoes a lock.
class PageLocks {
 public:
  PageLocks() = default;
  /// Takes shares in the locks that there are.
  PageLocks(std::uintptr_t start, std::int64_t bytes);
  /// Also locks the rest of the range. Throws `ValueError` if the driver refuses.
  PageLocks(const std::shared_ptr<Context>& context, std::uintptr_t start, std::int64_t bytes,
            bool is_writable);
  PageLocks(PageLocks&&) noexcept = default;
  PageLocks& operator=(PageLocks&&) = delete;
  ~PageLocks();

  bool empty() const { return ranges_.empty(); }
  /// How many of these bytes lie before the next start or end of a lock. The driver refuses a copy
  /// that crosses one.
  std::int64_t bytes_before_edge(std::uintptr_t start, std::int64_t bytes) const;

 private:
  struct Range {
    std::uintptr_t start;
    std::uintptr_t end;
  };

  void take_shares(Range range);

  std::vector<Range> ranges_;
};

}  // namespace kiln::cuda
