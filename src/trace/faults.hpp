// Packs an index that is out of range into one int64 on the device, and explains it on the host.
#pragma once

#include <cstdint>
#include <string_view>

#include "kiln/shape.hpp"

namespace kiln::trace {

class Value;

/// How errors speak of an array in traced code.
struct ArrayName {
  std::string_view kind;  ///< "argument", say.
  int number = 0;         ///< Among its kind, from 0.
  Shape shape;            ///< Unless it is an argument, whose shape each launch gives.
};

inline constexpr std::string_view argument_kind = "argument";

/// In place of an axis, for a position in row-major order.
inline constexpr int all_positions = -1;

/// Zero if the index is below the extent and not negative. Both are int64.
Value fault_code(std::uint32_t view, int axis, Value index, Value extent);

/// The view that a code speaks of.
std::size_t faulty_view(std::int64_t code);

/// Throws `IndexError`.
[[noreturn]] void fail_out_of_range(std::string_view operation, std::int64_t code,
                                    const ArrayName& array);

}  // namespace kiln::trace
