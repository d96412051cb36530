// Memory beside pages that fault, since sanitizers do not see what generated code touches.
#pragma once

#include <cstdint>

#include "kiln/array.hpp"
#include "kiln/device.hpp"

namespace kiln::test {

/// Which end of some memory touches its guard page.
enum class Guard : std::uint8_t { before, after };

/// While it lives, every result and temporary of the device ends within 64 bytes, the unit of its
/// pool, of where its elements do, and is freed when it is dropped. On the CPU it also starts as
/// garbage, and lies against a guard page. The simulated CUDA driver does as much by itself.
class GuardedPool {
 public:
  GuardedPool(Device device, Guard guard);
  GuardedPool(const GuardedPool&) = delete;
  GuardedPool& operator=(const GuardedPool&) = delete;
  ~GuardedPool();

 private:
  Device device_;
};

/// A copy on the CPU, whose very first or last byte touches a guard page.
AnyArray guarded_copy(const AnyArray& array, Guard guard);

}  // namespace kiln::test
