// The order in which elements sort, as unsigned keys that are computed from their bits.
#pragma once

#include "algorithms/vocabulary.hpp"

namespace kiln::algorithms {

/// Only `is_floating` and the size are compiled in, so both directions share their kernels, as do
/// signed and unsigned integers, and the two 16-bit floats.
struct Order {
  Order(DType type, bool descending);

  Constant flip;      ///< The bits to invert first.
  Constant infinity;  ///< A greater magnitude is NaN.
  bool is_floating;
};

/// An `Order` within a kernel.
struct Keys {
  Value flip;
  Value infinity = {};
  bool is_floating = false;

  DType type() const { return flip.type(); }
  /// Every NaN has this key.
  Value last() const { return ~trace::zero(type()); }
  /// The two zeros have one key.
  Value operator()(Value bits) const;
};

}  // namespace kiln::algorithms
