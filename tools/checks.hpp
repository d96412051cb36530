// The self-test's checks, each of one kind of kernel or one part of the runtime.
#pragma once

#include <span>
#include <string_view>

namespace tool {

struct Check {
  std::string_view name;
  /// Runs on the default device, and throws if a result is wrong.
  void (*run)();
  bool needs_float64 = false;
};

std::span<const Check> checks();

}  // namespace tool
