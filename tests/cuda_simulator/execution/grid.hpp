// Runs one launch, block by block, and judges its accesses to memory.
#pragma once

#include <array>
#include <cstdint>

#include "execution/block.hpp"
#include "execution/launch.hpp"
#include "execution/memory.hpp"

namespace kiln::simulator {

class Grid {
 public:
  Grid(const Launch& launch, void* const* arguments);

  /// The grid that is running, of which there is at most one in the process.
  static Grid& running() { return *running_grid; }

  void run();

  int device() const { return launch_.device; }
  Block& block() { return block_; }
  /// `threadIdx`, `blockIdx`, `blockDim` or `gridDim`, by that order.
  Extent coordinates(int which) const;
  void check(Access access, const void* pointer, std::size_t bytes);

 private:
  void check_global(Access access, std::uintptr_t address, std::size_t bytes);

  static inline Grid* running_grid = nullptr;

  const Launch& launch_;
  Block block_;
  Extent block_index_{};
  MemoryWindow window_;
  /// Allocations that this launch has been allowed, hashed by address.
  std::array<const Allocation*, 256> allowed_{};
};

}  // namespace kiln::simulator
