// Which library multiplies and factorises on which device.
#pragma once

#include <string_view>

#include "runtime/device.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::ops {

/// Null if the device's library is missing or turned off.
library::LinearAlgebra* find_multiplier(const runtime::Device& device);

/// Null unless a library has the routine on the device itself.
library::LinearAlgebra* find_factoriser(const runtime::Device& device, library::Routine routine);

/// The library that has every routine, for the host's memory. Throws `DeviceError` without it.
library::LinearAlgebra& host_factoriser(std::string_view operation);

}  // namespace kiln::ops
