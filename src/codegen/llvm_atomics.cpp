// Spells one lane's atomic: with a locked instruction only where another thread could interfere.
#include "codegen/llvm_instructions.hpp"

namespace kiln::codegen::llvm {
namespace {

using ir::Atomic;
using ir::Op;

Operand bits_of(Function& function, const Operand& operand) {
  return function.bitcast(operand, operand.type.with(ir::bits_type(operand.type.element)));
}

/// LLVM's name for the operation, as an update of memory and as a reduction of a vector.
std::string_view name_of(Atomic kind, DType type, bool reduces) {
  const bool is_signed = is_signed_integer(type);
  switch (kind) {
    case Atomic::add: return is_floating(type) ? "fadd" : "add";
    case Atomic::minimum: return is_signed ? (reduces ? "smin" : "min") : "umin";
    case Atomic::maximum: return is_signed ? (reduces ? "smax" : "max") : "umax";
    case Atomic::bit_and: return "and";
    case Atomic::bit_or: return "or";
    case Atomic::bit_xor: return "xor";
    default: return "xchg";
  }
}

/// Takes and returns bits.
Operand compare_exchange(Function& function, const std::string& address, const Operand& expected,
                         const Operand& desired) {
  const std::string pair =
      function.assign("cmpxchg ptr {}, {}, {} monotonic monotonic", address, expected, desired);
  return function.compute(expected.type, "extractvalue {{{}, i1}} {}, 0", expected.type, pair);
}

/// Most updates of an extreme change nothing, and then take no lock.
Operand update_extreme(Function& function, Op op, const std::string& address,
                       const Operand& operand) {
  const DType type = operand.type.element;
  const Type bits{ir::bits_type(type)};
  const auto updated = [&](const Operand& old) {
    return bits_of(function, combine(function, op, function.bitcast(old, operand.type), operand));
  };
  const auto differ = [&](const Operand& a, const Operand& b) {
    return combine(function, Op::not_equal, a, b);
  };
  const auto attempt = [&](const Operands& state) -> Operands {
    const Operand seen = compare_exchange(function, address, state[0], updated(state[0]));
    const Operand has_failed = differ(seen, state[0]);
    return {seen, combine(function, Op::bit_and, has_failed, differ(updated(seen), seen))};
  };
  const Operand first = function.compute(bits, "load atomic {}, ptr {} monotonic, align {}", bits,
                                         address, itemsize(type));
  const Operands last = function.repeat(
      {first, differ(updated(first), first)}, [](const Operands& state) { return state[1]; },
      attempt);
  return function.bitcast(last[0], operand.type);
}

Operand update_shared(Function& function, Atomic kind, const std::string& address,
                      const Operands& operands) {
  const Operand& operand = operands.front();
  if (kind == Atomic::compare_exchange) {
    const Operand expected = bits_of(function, operand);
    const Operand old =
        compare_exchange(function, address, expected, bits_of(function, operands.back()));
    return function.bitcast(old, operand.type);
  }
  if (kind == Atomic::minimum) return update_extreme(function, Op::minimum, address, operand);
  if (kind == Atomic::maximum) return update_extreme(function, Op::maximum, address, operand);
  return function.compute(operand.type, "atomicrmw {} ptr {}, {} monotonic",
                          name_of(kind, operand.type.element, false), address, operand);
}

Operand update_own(Function& function, Atomic kind, const std::string& address,
                   const Operands& operands) {
  const Type type = operands.front().type;
  Operand old = function.compute(type, "load {}, ptr {}", type, address);
  Operand next = operands.back();
  if (const std::optional<Op> op = ir::operation_of(kind)) next = combine(function, *op, old, next);
  if (kind == Atomic::compare_exchange) {
    const Operand held = bits_of(function, old);
    const Operand matches = combine(function, Op::equal, held, bits_of(function, operands.front()));
    next = function.select(matches, next, old);
  }
  function.line("store {}, ptr {}", next, address);
  return old;
}

/// The bits of the operand that changes nothing.
std::uint64_t neutral_bits(Atomic kind, DType type) {
  const std::uint64_t top = std::uint64_t{1} << (8 * itemsize(type) - 1);
  if (is_floating(type)) return top;
  const std::uint64_t lowest = is_signed_integer(type) ? top : 0;
  if (kind == Atomic::maximum) return lowest;
  if (kind == Atomic::minimum) return ~lowest;
  return kind == Atomic::bit_and ? ~std::uint64_t{0} : 0;
}

}  // namespace

Operand print_atomic(Function& function, const ir::Instruction& atomic, const std::string& address,
                     const Operands& operands) {
  const auto kind = static_cast<Atomic>(atomic.immediate);
  // One thread runs the whole group, so nothing else reaches its local memory.
  return function.is_global(atomic.access.buffer) ? update_shared(function, kind, address, operands)
                                                  : update_own(function, kind, address, operands);
}

std::optional<Operand> merge_lanes(Function& function, const ir::Instruction& atomic,
                                   Operand operand, const std::optional<Operand>& mask) {
  const auto kind = static_cast<Atomic>(atomic.immediate);
  const DType type = operand.type.element;
  if (!ir::operation_of(kind) || (is_floating(type) && kind != Atomic::add)) return std::nullopt;
  const std::uint64_t neutral = neutral_bits(kind, type);
  if (mask) operand = function.select(*mask, operand, constant(operand.type, neutral));
  const std::string name =
      fmt::format("llvm.vector.reduce.{}.{}", name_of(kind, type, true), operand.type.suffix());
  return function.call(
      {type}, name,
      is_floating(type) ? Operands{constant({type}, neutral), operand} : Operands{operand});
}

}  // namespace kiln::codegen::llvm
