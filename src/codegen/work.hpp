// Estimates what instructions cost to run, with the loops among them.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/kernel.hpp"

namespace kiln::codegen {

class WorkEstimate {
 public:
  /// The steps that a loop is taken to make, unless its bounds are constants.
  static constexpr std::int64_t unknown_steps = 256;

  explicit WorkEstimate(const ir::Kernel& kernel) : definitions_(kernel) {}

  /// In additions. Both sides of a branch count, as they do where lanes part. A `parallel` or a
  /// `reduce` counts for nothing.
  double of(const ir::Instruction& instruction) const;
  double of(const ir::Region& region) const;

  /// Nothing unless the instruction is a `loop` whose bounds are constants.
  std::optional<std::int64_t> constant_steps(const ir::Instruction& loop) const;

 private:
  ir::Definitions definitions_;
};

}  // namespace kiln::codegen
