// A launch, as the driver hands it over for execution.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "execution/host_compiler.hpp"

namespace kiln::simulator {

struct Extent {
  unsigned x, y, z;

  std::uint64_t count() const { return std::uint64_t{x} * y * z; }
};

struct Launch {
  const HostKernel* kernel;
  Extent grid;
  Extent block;
  unsigned dynamic_shared_bytes;
  std::vector<std::string> arguments;  ///< The bytes of each.
  int device;
  bool reaches_pageable_memory;
};

/// Throws the first fault. Launches must not overlap.
void execute(Launch& launch);

}  // namespace kiln::simulator
