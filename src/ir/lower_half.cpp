// Keeps 16-bit floats as uint16 bits, and computes on them in float32.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "ir/float_terms.hpp"
#include "ir/half_formats.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

constexpr int sign_bit = 0x8000;
constexpr int magnitude_bits = 0x7FFF;

DType bits_if_half(DType type) { return is_half(type) ? DType::uint16 : type; }

Signature with_halves_as_bits(Signature signature) {
  std::ranges::transform(signature.scalars, signature.scalars.begin(), bits_if_half);
  return signature;
}

bool any_half(const Values& values) { return std::ranges::any_of(values, is_half, &Value::type); }

/// Whether the operation gives a 16-bit float whenever its operands are such.
bool is_exact(Op op) {
  return op == Op::minimum || op == Op::maximum || op == Op::floor || op == Op::ceil ||
         op == Op::trunc || op == Op::round || op == Op::fmod;
}

/// A value is mapped to its bits. One that was computed is also built as a rounded float32, which
/// the next operation uses; whichever of the two is not needed is dead code.
class HalfLowering final : public Rewriter {
 public:
  HalfLowering(const Kernel& source, Legality legality)
      : Rewriter(source, with_halves_as_bits(source.signature)),
        converts_float16_(legality.converts_float16),
        singles_(source.value_count) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    if (!any_half(instruction.results) && !any_half(instruction.operands)) return copy(instruction);
    if (instruction.op == Op::load) {
      return builder().load(instruction.access, DType::uint16,
                            static_cast<int>(instruction.results.size()), 1,
                            mapped(instruction.operands[0]), mapped(instruction.operands[1]));
    }
    if (instruction.op == Op::constant) return {constant(instruction)};
    if (!is_scalar_op(instruction.op)) return copy(instruction);
    return {scalar_op(instruction.op, instruction.operands, instruction.results.front())};
  }

  Value constant(const Instruction& instruction) {
    const Value result = instruction.results.front();
    const auto pattern = static_cast<std::uint16_t>(instruction.immediate);
    const float number = result.type == DType::float16
                             ? static_cast<float>(std::bit_cast<float16>(pattern))
                             : static_cast<float>(std::bit_cast<bfloat16>(pattern));
    singles_[result.id] = builder().real(DType::float32, number);
    return builder().constant_bits(DType::uint16, pattern);
  }

  Value scalar_op(Op op, const Values& operands, Value result) {
    const Value a = operands.front();
    const Value b = operands.back();
    switch (op) {
      case Op::bitcast: return bits(a).bitcast(bits_if_half(result.type));
      case Op::cast:
      case Op::convert:
        if (!is_half(result.type)) return builder().apply(op, result.type, single(a));
        return rounded(to_single_for(single(a), result.type), result);
      case Op::nextafter: return next_after(a, b);
      case Op::select:
        return moved(select(bits(a), bits(operands[1]), bits(b)), op, operands, result);
      case Op::negate: return moved(bits(a) ^ sign_bit, op, operands, result);
      case Op::abs: return moved(bits(a) & magnitude_bits, op, operands, result);
      case Op::copysign:
        return moved((bits(a) & magnitude_bits) | (bits(b) & sign_bit), op, operands, result);
      default: break;
    }
    const Term computed = in_single(op, operands);
    if (!is_half(result.type)) return computed;
    const Value result_bits = rounded(computed, result);
    if (is_exact(op)) singles_[result.id] = computed;
    return result_bits;
  }

  bool is_native(DType type) const { return converts_float16_ && type == DType::float16; }

  Value rounded(Term computed, Value result) {
    if (is_native(result.type)) {
      const Term half = computed.cast(result.type);
      singles_[result.id] = half.cast(DType::float32);
      return half.bitcast(DType::uint16);
    }
    singles_[result.id] = round_to(computed, result.type);
    return narrow(computed, result.type);
  }

  /// For an operation that only moves bits, and so can be done on either form.
  Value moved(Term result_bits, Op op, const Values& operands, Value result) {
    if (std::ranges::any_of(operands, [&](Value value) { return singles_[value.id].id != 0; })) {
      singles_[result.id] = in_single(op, operands);
    }
    return result_bits;
  }

  Value next_after(Value from, Value towards) {
    const Term x = single(from);
    const Term y = single(towards);
    const Term start = bits(from);
    const Term stepped = select((x < y) ^ (x < 0), start + 1, start - 1);
    const Term moved = select(equal(x, 0), (bits(towards) & sign_bit) | 1, stepped);
    return select(is_nan(x), start, select(is_nan(y) | equal(x, y), bits(towards), moved));
  }

  Term in_single(Op op, const Values& operands) {
    Values widened(3);
    std::ranges::transform(operands, widened.begin(), [&](Value value) { return single(value); });
    return term(builder().apply(op, widened[0], widened[1], widened[2]));
  }

  Term bits(Value value) { return term(mapped(value)); }

  /// A 16-bit float as a float32, or any other value as it is.
  Term single(Value value) {
    if (const Value known = singles_[value.id]) return term(known);
    if (is_native(value.type)) return bits(value).bitcast(value.type).cast(DType::float32);
    return is_half(value.type) ? widen(bits(value), value.type) : bits(value);
  }

  bool converts_float16_;
  Values singles_;
};

}  // namespace

Kernel lower_half(const Kernel& kernel, Legality legality) {
  return HalfLowering(kernel, legality).run();
}

}  // namespace kiln::ir
