// The scalar functions that take records apart and put them together, each built once.
#pragma once

#include <cstddef>

#include "schedule/function.hpp"

namespace kiln::ops {

enum class RecordFunction : std::uint8_t {
  from_leaves,       ///< Takes each leaf.
  from_fields,       ///< Takes each field, and each item of one that is an array.
  from_alternative,  ///< Takes the alternative at the position.
  holds,             ///< Takes the record, as does `get`.
  get,
};

schedule::FunctionPtr record_function(RecordFunction which, DType type, std::size_t position = 0);

}  // namespace kiln::ops
