// Compares each access with those made since the last barrier.
#include "execution/races.hpp"

#include "common/failure.hpp"

namespace kiln::simulator {

bool RaceDetector::is_concurrent(const Record& record, unsigned thread) const {
  if (record.time < block_time_ || record.thread == thread) return false;
  return record.warp != thread / warp_size || record.time >= warp_times_[record.warp];
}

void RaceDetector::note(Access access, unsigned thread, std::size_t offset, std::size_t bytes) {
  constexpr std::array names{"read", "write", "atomic update"};
  const auto kind = static_cast<std::size_t>(access);
  const auto warp = static_cast<std::uint16_t>(thread / warp_size);
  for (std::size_t byte = offset; byte < offset + bytes; ++byte) {
    auto& records = history_[byte];
    for (std::size_t other = 0; other < records.size(); ++other) {
      if ((other != kind || access == Access::write) && is_concurrent(records[other], thread)) {
        fail(CUDA_ERROR_LAUNCH_FAILED, "a {} of shared byte {} races with another thread's {}",
             names[kind], byte, names[other]);
      }
    }
    Record& record = records[kind];
    record = is_concurrent(record, thread)
                 ? Record{now_, several, record.warp == warp ? warp : several}
                 : Record{now_, static_cast<std::uint16_t>(thread), warp};
  }
}

}  // namespace kiln::simulator
