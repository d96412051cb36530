// Where a new array lives.
#pragma once

#include <cstdint>
#include <optional>

#include "kiln/device.hpp"

namespace kiln {

/// The kind of memory that holds an array. On the CPU, each is ordinary memory.
enum class Memory : std::uint8_t {
  device,   ///< The device's own, which the host cannot address.
  unified,  ///< Addressed by both, and moved to whichever uses it.
  host,     ///< The host's, page-locked, and addressed by the device too.
};

/// What kernels may do with an array. Copies, to and from it, are always allowed.
enum class Access : std::uint8_t { read_write, read_only, write_only };

/// Written with designators, as `{.device = gpu}`. A bare `Device` converts to it.
struct Placement {
  /// If absent, the device of the array that the call takes, or else the default device.
  std::optional<Device> device = std::nullopt;
  /// If absent, the kind of the array that the call takes, or else the default kind.
  std::optional<Memory> memory = std::nullopt;
  /// If absent, `read_write`, except that `to` keeps the array's.
  std::optional<Access> access = std::nullopt;
};

}  // namespace kiln
