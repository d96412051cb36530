// Lists the driver's devices, with what they can do.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

struct Hardware {
  CUdevice device = 0;
  int ordinal = 0;
  int architecture = 0;  ///< 86 is compute capability 8.6.
  /// Whether the host may touch managed memory while kernels run.
  bool shares_managed_memory = false;
  std::int64_t largest_pitch = 0;
  /// All but its `compiler`.
  backend::Description description;
};

/// In the driver's order, and without creating a context. Throws `DeviceError` if there are none.
std::vector<Hardware> find_hardware(const Driver& driver);

/// Whether each could be given access to the other's memory. It creates no context.
bool are_peers(const Driver& driver, const Hardware& first, const Hardware& second);

}  // namespace kiln::cuda
