// Lists the driver's devices, with what they can do.
#pragma once

#include <vector>

#include "backends/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace kiln::cuda {

struct Hardware {
  CUdevice device = 0;
  int architecture = 0;  ///< 86 is compute capability 8.6.
  /// All but its `compiler`.
  backend::Description description;
};

/// In the driver's order, and without creating a context. Throws `DeviceError` if there are none.
std::vector<Hardware> find_hardware(const Driver& driver);

}  // namespace kiln::cuda
