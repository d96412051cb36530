// How a scan's lines are shared among groups and items.
#pragma once

#include <cstdint>

#include "codegen/target.hpp"

namespace kiln::algorithms {

/// The array has the shape (rows, length, columns), and a line is one row of one column.
struct Lines {
  std::int64_t rows = 1;
  std::int64_t length = 1;
  std::int64_t columns = 1;
};

enum class ScanForm : std::uint8_t {
  alone,    ///< Each item walks chunks of its own.
  abreast,  ///< A group's items walk neighbouring columns in step, as a CPU's lanes.
  teams,    ///< Several items share each chunk, and take its tiles through local memory.
};

/// No total takes more steps than this before it is added to another, which bounds rounding.
inline constexpr std::int64_t steps_per_stretch = 256;

/// A task is one chunk of one line; or, for items abreast, of a group's worth of columns.
struct ScanPlan {
  ScanForm form = ScanForm::alone;
  int items = 1;
  int per_item = 8;       ///< The elements that an item takes in one step.
  std::int64_t team = 1;  ///< A power of two.
  std::int64_t chunk = 1;
  std::int64_t chunks = 1;  ///< Of a line.
  std::int64_t tasks = 1;
  std::int64_t tasks_per_group = 1;
};

/// It fixes the order of combination, and so knows nothing of a CPU's threads.
ScanPlan plan_scan(Lines lines, int total_bytes, const codegen::Target& target);

}  // namespace kiln::algorithms
