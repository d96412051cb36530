// Keeps the process's locks in one table, and registers only the gaps between them.
#include "backends/cuda/page_locks.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>

#include "core/format.hpp"

namespace kiln::cuda {
namespace {

struct Lock {
  std::uintptr_t end;
  std::shared_ptr<Context> context;
  bool is_writable;
  int shares;
};

struct Table {
  std::mutex mutex;
  std::map<std::uintptr_t, Lock> locks;  ///< By their starts.

  /// The first lock that ends after the address.
  auto first_after(std::uintptr_t address) {
    const auto next = locks.upper_bound(address);
    return next != locks.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
  }
};

Table& table() {
  // Never destroyed, so that static arrays can be.
  static auto* const all = new Table;
  return *all;
}

/// Tells whether the device may write the range, which it is allowed to wherever the host is.
bool lock_pages(Context& context, std::uintptr_t start, std::size_t bytes, bool must_write) {
  constexpr unsigned flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
  const Context::Scope scope(context);
  const auto& lock = context.driver().lock_pages;
  auto* const pointer = reinterpret_cast<void*>(start);
  CUresult status = lock.call(pointer, bytes, flags);
  if (status == CUDA_SUCCESS) return true;
  if (!must_write && !is_sticky(status)) {
    status = lock.call(pointer, bytes, flags | CU_MEMHOSTREGISTER_READ_ONLY);
  }
  if (status == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED || status == CUDA_ERROR_INVALID_VALUE ||
      status == CUDA_ERROR_NOT_SUPPORTED) {
    fail<ValueError>("wrap_host: the {} bytes at {} cannot be page-locked: {}; copy them instead",
                     bytes, pointer, context.driver().describe(status));
  }
  context.check(status, lock.name);
  return false;
}

}  // namespace

PageLocks::PageLocks(std::uintptr_t start, std::int64_t bytes) {
  const std::scoped_lock guard(table().mutex);
  take_shares({start, start + bytes});
}

// Having delegated, it is destroyed if it throws, which undoes the locks so far.
PageLocks::PageLocks(const std::shared_ptr<Context>& context, std::uintptr_t start,
                     std::int64_t bytes, bool is_writable)
    : PageLocks() {
  const std::uintptr_t end = start + bytes;
  Table& all = table();
  const std::scoped_lock guard(all.mutex);
  for (std::uintptr_t next = start; next < end; next = ranges_.back().end) {
    const auto found = all.first_after(next);
    const std::uintptr_t gap_end = found == all.locks.end() ? end : std::min(end, found->first);
    if (next < gap_end) {
      const bool can_write = lock_pages(*context, next, gap_end - next, is_writable);
      all.locks.emplace(next, Lock{gap_end, context, can_write, 0});
    } else if (is_writable && !found->second.is_writable) {
      fail<ValueError>("wrap_host: the memory at {:#x} is read-only", next);
    }
    take_shares({next, next + 1});
  }
}

PageLocks::~PageLocks() {
  if (ranges_.empty() || is_forked()) return;
  const std::scoped_lock guard(table().mutex);
  for (const Range& range : ranges_) {
    const auto found = table().locks.find(range.start);
    if (--found->second.shares > 0) continue;
    Context& context = *found->second.context;
    context.release(context.driver().unlock_pages, reinterpret_cast<void*>(range.start));
    table().locks.erase(found);
  }
}

void PageLocks::take_shares(Range range) {
  for (auto lock = table().first_after(range.start);
       lock != table().locks.end() && lock->first < range.end; ++lock) {
    ranges_.push_back({lock->first, lock->second.end});
    ++lock->second.shares;
  }
}

std::int64_t PageLocks::bytes_before_edge(std::uintptr_t start, std::int64_t bytes) const {
  for (const Range& range : ranges_) {
    if (range.end <= start) continue;
    const std::uintptr_t edge = range.start > start ? range.start : range.end;
    return std::min(bytes, static_cast<std::int64_t>(edge - start));
  }
  return bytes;
}

}  // namespace kiln::cuda
