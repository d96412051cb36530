// Checks a native launch against its kernel's limits.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

#include "core/format.hpp"
#include "runtime/backend.hpp"

namespace kiln::backend {

inline void check_geometry(std::string_view kernel, const Limits& limits,
                           const Geometry& geometry) {
  std::int64_t items = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    if (geometry.group_size[axis] > limits.group_extents[axis]) {
      fail<ValueError>("launch: a group of {} has {} items along {}, and the device allows {}",
                       kernel, geometry.group_size[axis], name, limits.group_extents[axis]);
    }
    if (geometry.groups[axis] > limits.groups[axis]) {
      fail<ValueError>("launch: {} has {} groups along {}, and the device allows {}", kernel,
                       geometry.groups[axis], name, limits.groups[axis]);
    }
    items *= geometry.group_size[axis];
  }
  if (items > limits.group_size) {
    fail<ValueError>("launch: a group has {} items, and the device allows {} for {}", items,
                     limits.group_size, kernel);
  }
}

/// The sum of the `LocalMemory` arguments. Throws `ValueError` if it is over the limit.
inline std::int64_t checked_local_bytes(std::string_view kernel, const Limits& limits,
                                        std::span<const Argument> arguments) {
  std::int64_t total = 0;
  for (const Argument& argument : arguments) {
    const auto* local = std::get_if<LocalMemory>(&argument);
    if (local == nullptr) continue;
    if (local->bytes < 0 || local->bytes > limits.local_bytes - total) {
      fail<ValueError>("launch: {} asks for {} bytes of local memory, and the device has {} left",
                       kernel, local->bytes, limits.local_bytes - total);
    }
    total += local->bytes;
  }
  return total;
}

}  // namespace kiln::backend
