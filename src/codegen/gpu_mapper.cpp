// Turns positions into indices without a division, which a GPU has no instruction for.
#include "codegen/gpu_mapper.hpp"

#include <bit>
#include <utility>

namespace kiln::codegen {

using ir::Term;
using ir::Value;
using ir::Values;

namespace {

/// A root of more axes is a tiny array's, and their multipliers would crowd out other arguments.
constexpr std::size_t max_multiplied_rank = 8;

}  // namespace

Mapping GpuMapper::apply() {
  ir::Kernel kernel = run();
  return {std::move(kernel),
          {.items = plan().group_size},
          {.groups = plan().groups},
          std::move(added_scalars_)};
}

Values GpuMapper::rewrite(const ir::Instruction& instruction) {
  if (&instruction != nest().root().instruction) return SerialLoops::rewrite(instruction);
  map_root(instruction);
  return {};
}

Term GpuMapper::argument(DType type, std::int64_t number) {
  added_scalars_.push_back(number);
  return term(builder().add_scalar(type));
}

// After Granlund and Montgomery: with d ≤ 2^s and n < 2^b, n / d is n × ⌈2^(b+s) / d⌉ >> (b + s).
GpuMapper::Divisor GpuMapper::divisor(Value value, std::int64_t number) {
  if (builder().as_integer(value)) return {value};
  const DType type = ir::bits_type(value.type);
  const auto exact = static_cast<std::uint64_t>(number);
  const auto shift = static_cast<int>(std::bit_width(exact - 1));
  const __uint128_t power = __uint128_t{1} << (8 * itemsize(type) - 1 + shift);
  const Value multiplier = argument(type, static_cast<std::int64_t>((power + exact - 1) / exact));
  return {value, multiplier, argument(type, shift)};
}

Term GpuMapper::quotient(Term dividend, const Divisor& divisor) {
  const Term bits = dividend.cast(ir::bits_type(dividend.type()));
  const Term result =
      divisor.multiplier
          ? (bits << 1).apply(ir::Op::multiply_high, divisor.multiplier) >> divisor.shift
          : bits / term(divisor.value).cast(bits.type());
  return result.cast(dividend.type());
}

std::vector<GpuMapper::Divisor> GpuMapper::radices(const Values& extents,
                                                   const std::vector<std::int64_t>& numbers) {
  const bool multiplies =
      extents.size() <= max_multiplied_rank || builder().index_type() == DType::int64;
  std::vector<Divisor> result;
  result.reserve(extents.size());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    result.push_back(axis > 0 && multiplies ? divisor(extents[axis], numbers[axis])
                                            : Divisor{extents[axis]});
  }
  return result;
}

std::vector<GpuMapper::Divisor> GpuMapper::root_radices() {
  std::vector<std::int64_t> numbers;
  for (const LoopNest::Axis& axis : nest().root().axes) numbers.push_back(axis.extent);
  return radices(mapped(nest().root().instruction->operands), numbers);
}

Values GpuMapper::unravel(Term position, const std::vector<Divisor>& radices) {
  Values indices(radices.size());
  for (std::size_t axis = radices.size(); axis-- > 1;) {
    const Term outer = quotient(position, radices[axis]);
    indices[axis] = position - outer * radices[axis].value;
    position = outer;
  }
  if (!indices.empty()) indices.front() = position;
  return indices;
}

Term GpuMapper::row_count() {
  Term rows = index(1);
  for (const Value extent : mapped(nest().root().instruction->operands)) rows = rows * extent;
  return rows;
}

}  // namespace kiln::codegen
