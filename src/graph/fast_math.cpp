// Keeps each thread's innermost fast-math scope.
#include "graph/fast_math.hpp"

#include <utility>

#include "kiln/fast_math.hpp"

namespace kiln {
namespace {

constinit thread_local bool is_relaxed = false;

}  // namespace

bool fast_math_enabled() { return is_relaxed; }

FastMathScope::FastMathScope(bool enabled) : previous_(std::exchange(is_relaxed, enabled)) {}

FastMathScope::~FastMathScope() { is_relaxed = previous_; }

ir::Op graph::scoped(ir::Op op, DType type) {
  using ir::Op;
  if (!is_relaxed || (type != DType::float32 && type != DType::float64)) return op;
  switch (op) {
    case Op::add: return Op::relaxed_add;
    case Op::subtract: return Op::relaxed_subtract;
    case Op::multiply: return Op::relaxed_multiply;
    case Op::divide: return Op::relaxed_divide;
    case Op::sqrt: return Op::relaxed_sqrt;
    default: return op;
  }
}

}  // namespace kiln
