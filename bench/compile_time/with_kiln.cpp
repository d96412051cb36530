// Ten operations with kiln, for timing the compiler.
#include <kiln/kiln.hpp>

float ten_operations(const kiln::Array<float>& a, const kiln::Array<float>& b) {
  const kiln::Array<float> c = exp(a * b + 1.F) / sqrt(abs(b));
  return sum(where(a > 0.F, c, a - b)).item();
}
