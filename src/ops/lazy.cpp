// The unchecked steps that array functions are made of: constants, copies and conversions.
#include "ops/lazy.hpp"

#include <array>

#include "kiln/operators.hpp"

namespace kiln::ops {

Handle filled(const Constant& value, const Shape& shape, const graph::Place& place) {
  std::array operands = {graph::Operand{{}, value}};
  return graph::elementwise(ir::Op::convert, value.type, shape, place, operands);
}

AnyArray make_complex(AnyArray real, AnyArray imag) {
  const Shape shape = real.shape();
  const DType type = detail::complex_type(real.dtype());
  runtime::Device& device = real.device().internal();
  std::array parts = {graph::Operand{std::move(real).handle()},
                      graph::Operand{std::move(imag).handle()}};
  return AnyArray(graph::elementwise(ir::Op::make_complex, type, shape, device, parts));
}

AnyArray squared_magnitude(AnyArray x) {
  if (!is_complex(x.dtype())) return square(std::move(x));
  return square(real(x)) + square(imag(x));
}

}  // namespace kiln::ops
