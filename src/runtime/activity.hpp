// Records what the library does, and when, in the file that KILN_TRACE names.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace kiln::runtime {

/// One piece of work. Whatever keeps its default is left out of the trace.
struct Activity {
  std::string_view category;
  std::string_view name;
  std::string_view device = {};
  std::uint64_t stream = 0;
  std::int64_t bytes = -1;
  std::int64_t groups = -1;
};

/// False once KILN_TRACE is known to be unset, or its file has failed.
extern constinit std::atomic<bool> may_be_tracing;

/// Records an activity that lasts as long as this object, on the calling thread. Its strings must
/// last as long. Safe from any thread, and under any lock.
class ActivitySpan {
 public:
  explicit ActivitySpan(const Activity& activity) noexcept {
    if (may_be_tracing.load(std::memory_order_relaxed)) [[unlikely]]
      begin(activity);
  }
  ActivitySpan(const ActivitySpan&) = delete;
  ActivitySpan& operator=(const ActivitySpan&) = delete;
  ~ActivitySpan() {
    if (start_ != 0) [[unlikely]]
      end();
  }

 private:
  void begin(const Activity& activity) noexcept;
  void end() const noexcept;

  std::int64_t start_ = 0;
  int exceptions_;
  union {
    Activity activity_;  ///< In a union, so that it is written only while tracing.
  };
};

void write_memory_use(std::string_view device, std::int64_t used, std::int64_t cached) noexcept;

/// Records the bytes that a device's pool has from now on.
inline void record_memory_use(std::string_view device, std::int64_t used, std::int64_t cached) {
  if (may_be_tracing.load(std::memory_order_relaxed)) [[unlikely]]
    write_memory_use(device, used, cached);
}

}  // namespace kiln::runtime
