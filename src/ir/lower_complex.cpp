// Splits each complex value into its real and imaginary parts.
#include <algorithm>
#include <stdexcept>

#include "core/format.hpp"
#include "ir/complex_math.hpp"
#include "ir/lowering.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

bool any_complex(const Values& values) {
  return std::ranges::any_of(values, is_complex, &Value::type);
}

/// A complex value is mapped to its real part, and its imaginary part is kept beside the map. A
/// *flat* list has the two parts in the place of each complex value.
class ComplexLowering final : public Rewriter {
 public:
  explicit ComplexLowering(const Kernel& source)
      : Rewriter(source), imaginary_(source.value_count) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    if (!any_complex(instruction.results) && !any_complex(instruction.operands)) {
      return copy(instruction);
    }
    return unflatten(instruction.results, is_scalar_op(instruction.op) ? scalar_op(instruction)
                                                                       : structure(instruction));
  }

  Values flatten(const Values& values) const {
    Values flat;
    for (const Value value : values) {
      flat.push_back(mapped(value));
      if (is_complex(value.type)) flat.push_back(imaginary_[value.id]);
    }
    return flat;
  }

  /// Records the imaginary parts of `values`, and returns the rest of `flat`.
  Values unflatten(const Values& values, const Values& flat) {
    Values rest;
    auto next = flat.begin();
    for (const Value value : values) {
      rest.push_back(*next++);
      if (is_complex(value.type)) imaginary_[value.id] = *next++;
    }
    return rest;
  }

  /// A real value has the imaginary part 0.
  Complex complex(Value value) {
    const Term real = term(mapped(value));
    return {real, is_complex(value.type) ? term(imaginary_[value.id]) : real.like(0)};
  }

  Values scalar_op(const Instruction& instruction) {
    const Op op = instruction.op;
    const Values& operands = instruction.operands;
    const Complex a = complex(operands.front());
    const Complex b = complex(operands.back());
    switch (op) {
      case Op::make_complex: return {a.real, b.real};
      case Op::real: return {a.real};
      case Op::imag: return {a.imag};
      case Op::abs: return {a.real.apply(Op::hypot, a.imag)};
      case Op::equal: return {equal(a.real, b.real) & equal(a.imag, b.imag)};
      case Op::not_equal: return {not_equal(a.real, b.real) | not_equal(a.imag, b.imag)};
      case Op::select: return parts_of(select(a.real, complex(operands[1]), b));
      case Op::cast:
      case Op::convert: return convert(operands.front(), instruction.results.front().type);
      default:
        return parts_of(operands.size() == 1 ? complex_unary(op, a) : complex_binary(op, a, b));
    }
  }

  Values convert(Value value, DType type) {
    const DType part_type = real_type(type);
    const Value real = builder().apply(Op::convert, part_type, mapped(value));
    if (!is_complex(value.type)) return {real, builder().real(part_type, 0)};
    const Value imag = builder().apply(Op::convert, part_type, imaginary_[value.id]);
    if (is_complex(type)) return {real, imag};
    return {is_bool(type) ? builder().apply(Op::bit_or, real, imag) : real};
  }

  Values structure(const Instruction& instruction) {
    const Values operands = flatten(instruction.operands);
    switch (instruction.op) {
      case Op::load:
        return builder().load(instruction.access, real_type(instruction.results.front().type),
                              2 * static_cast<int>(instruction.results.size()), 1, operands[0],
                              operands[1]);
      case Op::store:
        builder().store(instruction.access, operands[0], slice(operands, 2), operands[1]);
        return {};
      case Op::shuffle_xor: {
        const auto mask = static_cast<int>(instruction.immediate);
        return {builder().shuffle_xor(operands[0], mask), builder().shuffle_xor(operands[1], mask)};
      }
      case Op::first_lane:
        return {builder().first_lane(operands[0]), builder().first_lane(operands[1])};
      default: break;
    }
    if (instruction.regions.empty()) {
      fail<std::logic_error>("legalise: {} cannot be complex", info(instruction.op).name);
    }
    return copy_control(instruction, operands, [&](const Region& region, const Values& flat) {
      return expand_flat(region, flat);
    });
  }

  Values expand_flat(const Region& region, const Values& flat) {
    expand(region, unflatten(region.parameters, flat));
    return flatten(region.yields);
  }

  Values imaginary_;
};

}  // namespace

Kernel lower_complex(const Kernel& kernel) { return ComplexLowering(kernel).run(); }

}  // namespace kiln::ir
