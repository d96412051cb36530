// Expands the table of operations into their descriptions.
#include "ir/op.hpp"

#include <array>

namespace kiln::ir {

const OpInfo& info(Op op) {
#define KILN_NATIVE(name, arity, result, cost) \
  OpInfo{#name, OpClass::native, arity, ResultRule::result, cost},
#define KILN_LIBRARY(name, arity, result, cost) \
  OpInfo{#name, OpClass::library, arity, ResultRule::result, cost},
#define KILN_DERIVED(name, arity, result, cost) \
  OpInfo{#name, OpClass::derived, arity, ResultRule::result, cost},
#define KILN_STRUCTURAL(name) OpInfo{#name},
  static constexpr std::array table = {KILN_NATIVE_OPS(KILN_NATIVE) KILN_LIBRARY_OPS(
      KILN_LIBRARY) KILN_DERIVED_OPS(KILN_DERIVED) KILN_STRUCTURAL_OPS(KILN_STRUCTURAL)};
  return table[static_cast<std::size_t>(op)];
}

std::optional<Op> operation_of(Atomic kind) {
  switch (kind) {
    case Atomic::add: return Op::add;
    case Atomic::minimum: return Op::minimum;
    case Atomic::maximum: return Op::maximum;
    case Atomic::bit_and: return Op::bit_and;
    case Atomic::bit_or: return Op::bit_or;
    case Atomic::bit_xor: return Op::bit_xor;
    default: return std::nullopt;
  }
}

}  // namespace kiln::ir
