// How traced code's values, variables and arrays are named outside the library.
#pragma once

#include <cstdint>
#include <functional>

#include "kiln/dtype.hpp"

namespace kiln::detail {

/// Something that one trace has recorded.
struct Traced {
  std::uint32_t tape = 0;  ///< Tells traces apart; none has the number 0.
  std::uint32_t index = 0;
  DType type = DType::bool_;
};

/// An element of an array in traced code, or a part of one.
struct Location {
  Traced view;
  Traced offset;     ///< In bytes.
  Traced predicate;  ///< If there is one, memory is touched only where it holds.
  Traced fault;      ///< If there is one, it is not zero where an index is out of range.
  DType type = DType::bool_;
  bool is_aligned = true;  ///< Within its element.
};

/// A user's function of two values of one type.
using Combiner = std::function<Traced(Traced, Traced)>;

}  // namespace kiln::detail
