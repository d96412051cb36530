// Where a new array lives.
#pragma once

#include <optional>

#include "kiln/device.hpp"

namespace kiln {

/// Written with designators, as `{.device = gpu}`. A bare `Device` converts to it.
struct Placement {
  /// If absent, the device of the array that the call takes, or else the default device.
  std::optional<Device> device = std::nullopt;
};

}  // namespace kiln
