// The allocations of all devices, whose pages are out of the host's reach except during work.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kiln::simulator {

/// A set of devices, a bit for each.
using DeviceSet = std::uint32_t;

struct Allocation {
  /// A pool's allocation is `promised` until its stream reaches it.
  enum class State : std::uint8_t { promised, live, freed };

  /// A `registered` one is the program's own memory, which the driver has page-locked.
  enum class Kind : std::uint8_t { device, managed, pinned, registered };

  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  int device = 0;
  Kind kind = Kind::device;
  /// The devices whose kernels may use it, kept by its context or its pool.
  const DeviceSet* users = nullptr;
  State state = State::live;
  bool has_contents = false;
  bool is_exposed = false;  ///< Whether the host may touch it between operations.
  bool is_read_only = false;

  bool is_on_host() const { return kind == Kind::pinned || kind == Kind::registered; }
  bool covers(std::uintptr_t first, std::size_t count) const {
    return first - address <= bytes && count <= bytes - (first - address);
  }
};

/// No record, and no address that it chose, is ever reused, so a stale pointer is recognised.
/// Device memory is aligned to 256 bytes and no more.
Allocation& map_allocation(Allocation wanted);
void unmap_allocation(Allocation& allocation);

/// Puts managed memory in or out of the host's reach.
void set_exposed(Allocation& allocation, bool is_exposed);

/// Some registered range that overlaps these bytes, or null.
Allocation* registration_in(std::uintptr_t address, std::size_t bytes);

/// The allocation, freed or not, in or next to which the address lies; null for pageable memory.
Allocation* allocation_near(std::uintptr_t address);

/// Bytes that read as NaN in float32 and float64, and are nowhere zero.
void fill_with_garbage(std::span<std::byte> bytes);

/// Makes device memory accessible for the span of one operation.
class MemoryWindow {
 public:
  MemoryWindow() = default;
  MemoryWindow(const MemoryWindow&) = delete;
  MemoryWindow& operator=(const MemoryWindow&) = delete;
  ~MemoryWindow();

  /// Fails with an illegal address unless the range is wholly inside the live allocation.
  void open(Allocation& allocation, std::uintptr_t address, std::size_t bytes);

 private:
  std::vector<Allocation*> opened_;
};

}  // namespace kiln::simulator
