// Functions of traced values, under the names that formulas on arrays use.
#pragma once

#include "trace/value.hpp"

namespace kiln::trace {

inline Value where(Value condition, Value a, Value b) { return select(condition, a, b); }
inline Value abs(Value x) { return apply(ir::Op::abs, x); }
inline Value sqrt(Value x) { return apply(ir::Op::sqrt, x); }
inline Value exp(Value x) { return apply(ir::Op::exp, x); }
inline Value log1p(Value x) { return apply(ir::Op::log1p, x); }
inline Value real(Value z) { return apply(ir::Op::real, z); }
inline Value imag(Value z) { return apply(ir::Op::imag, z); }
inline Value make_complex(Value real, Value imag) {
  return apply(ir::Op::make_complex, real, imag);
}

}  // namespace kiln::trace
