// A scope in which floating-point arithmetic may trade its last bits for speed.
#pragma once

#include "kiln/detail/export.hpp"

namespace kiln {

/// Whether this thread's innermost `FastMathScope` is enabled. Outside every scope, it is false.
KILN_API bool fast_math_enabled();

/// Relaxes the float32 and float64 `+ - * /`, `sqrt` and sums that this thread *creates* until the
/// scope ends, on arrays and on traced values, wherever and whenever they are then computed.
///
/// A product may enter a sum unrounded, `a / b` becomes `a * (1 / b)`, and dividing by a square
/// root may use an approximation of its reciprocal. The last bits of a result then depend on how
/// its operations were fused. Nothing is reordered, and infinities and NaN keep their meaning.
class KILN_API FastMathScope {
 public:
  /// With `false`, it restores exact arithmetic within another scope.
  explicit FastMathScope(bool enabled = true);
  FastMathScope(const FastMathScope&) = delete;
  FastMathScope& operator=(const FastMathScope&) = delete;
  ~FastMathScope();

 private:
  bool previous_;
};

}  // namespace kiln
