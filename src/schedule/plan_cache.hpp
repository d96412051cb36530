// Remembers plans with their loaded kernels, so that a repeated evaluation only launches.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/device.hpp"
#include "schedule/plan.hpp"

namespace kiln::schedule {

struct Executable {
  Plan plan;
  std::vector<std::shared_ptr<const runtime::Program>> programs;  ///< One for each step.
};

/// What a lookup had to make, because this process had not made it lately.
enum class Miss : std::uint8_t { none, plan, kernel };

struct Lookup {
  std::shared_ptr<const Executable> executable;
  Miss miss = Miss::none;
};

/// Schedules, emits and compiles whatever is missing. Safe from any thread.
Lookup find_executable(const Description& description, runtime::Device& device, Grain grain);

/// Emits and compiles one kernel, unless that was done lately.
std::shared_ptr<const runtime::Program> find_program(const MappedKernel& mapped,
                                                     runtime::Device& device);

}  // namespace kiln::schedule
