// Rewrites a kernel in the types and operations that printers know.
#pragma once

#include "ir/kernel.hpp"

namespace kiln::ir {

struct Legality {
  /// Expand the math functions as polynomials and divide integers by reciprocals, where library
  /// calls and integer division would be slower. It needs float64 and `fma`.
  bool inline_math = false;
  /// Whether `fma` is as quick as a multiplication, so that relaxed arithmetic gains by it.
  bool has_fma = false;
  /// Whether casts between float16 and float32 may remain, with bitcasts at their other end.
  bool converts_float16 = false;
};

/// Takes a scalar kernel, logical or mapped. The result has no complex or, but for those casts,
/// 16-bit floating-point value and no derived operation; library operations take only float32 and
/// float64, and bool meets only the bit operations, `equal`, `not_equal`, `select`, `cast`, loads
/// and stores. The arguments keep their order and their bytes: a 16-bit float scalar becomes a
/// uint16.
Kernel legalise(const Kernel& kernel, Legality legality);

}  // namespace kiln::ir
