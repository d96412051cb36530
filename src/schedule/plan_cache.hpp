// Remembers plans with their loaded kernels, so that a repeated evaluation only launches.
#pragma once

#include <memory>
#include <vector>

#include "runtime/device.hpp"
#include "schedule/plan.hpp"

namespace kiln::schedule {

struct Executable {
  Plan plan;
  std::vector<std::shared_ptr<const runtime::Program>> programs;  ///< One for each step.
};

struct Lookup {
  std::shared_ptr<const Executable> executable;
  /// Whether it took a kernel that this process had not generated lately.
  bool has_new_kernel = false;
};

/// Schedules, emits and compiles whatever is missing. Safe from any thread.
Lookup find_executable(const Description& description, runtime::Device& device, Grain grain);

}  // namespace kiln::schedule
