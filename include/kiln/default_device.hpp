// The process's own choice of a default device.
#pragma once

#include "kiln/detail/export.hpp"
#include "kiln/device.hpp"

namespace kiln {

/// Makes a device the default of every thread from now on, in place of the best one. A
/// `DeviceScope` and `KILN_DEVICE` still prevail.
KILN_API void prefer_device(Device device);

}  // namespace kiln
