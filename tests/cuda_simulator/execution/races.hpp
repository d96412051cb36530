// Finds accesses to shared memory that no barrier orders.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kiln::simulator {

inline constexpr unsigned warp_size = 32;

enum class Access : std::uint8_t { read, write, atomic };

class RaceDetector {
 public:
  explicit RaceDetector(std::size_t bytes) : history_(bytes) {}

  /// Fails if the access conflicts with another thread's.
  void note(Access access, unsigned thread, std::size_t offset, std::size_t bytes);

  void block_barrier() { block_time_ = ++now_; }
  void warp_barrier(unsigned warp) { warp_times_.at(warp) = ++now_; }

 private:
  static constexpr std::uint16_t several = 0xFFFF;

  struct Record {
    std::uint32_t time = 0;
    std::uint16_t thread = 0;
    std::uint16_t warp = 0;
  };

  bool is_concurrent(const Record& record, unsigned thread) const;

  /// For each byte, the latest access of each kind.
  std::vector<std::array<Record, 3>> history_;
  std::uint32_t now_ = 1;
  std::uint32_t block_time_ = 1;
  std::array<std::uint32_t, 32> warp_times_{};
};

}  // namespace kiln::simulator
