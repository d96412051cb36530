// Copies instructions from one kernel into the builder of another.
#include "ir/rewriter.hpp"

#include <utility>

namespace kiln::ir {

Rewriter::Rewriter(const Kernel& source, Signature signature)
    : source_(&source),
      own_builder_(std::move(signature)),
      builder_(*own_builder_),
      mapped_(source.value_count) {}

Rewriter::Rewriter(const Kernel& source, Builder& builder)
    : source_(&source), builder_(builder), mapped_(source.value_count) {}

Kernel Rewriter::run() {
  expand(source_->body, {});
  return builder_.finish();
}

void Rewriter::visit(const Instruction& instruction) {
  map(instruction.results, rewrite(instruction));
}

Values Rewriter::expand(const Region& region, const Values& arguments) {
  map(region.parameters, arguments);
  for (const Instruction& instruction : region.body) visit(instruction);
  return mapped(region.yields);
}

Values Rewriter::mapped(const Values& values) const {
  Values result;
  result.reserve(values.size());
  for (const Value value : values) result.push_back(mapped(value));
  return result;
}

void Rewriter::map(const Values& from, const Values& to) {
  for (std::size_t i = 0; i < from.size(); ++i) mapped_[from[i].id] = to.at(i);
}

Values Rewriter::identities(const Instruction& loop) const {
  return mapped(slice(loop.operands, rank_of(loop)));
}

Values Rewriter::combine(const Instruction& loop, const Values& left, const Values& right) {
  return loop.op == Op::reduce ? expand(loop.regions.back(), joined(left, right)) : Values{};
}

Values Rewriter::copy(const Instruction& instruction) {
  Values operands = mapped(instruction.operands);
  if (!instruction.regions.empty()) {
    return copy_control(instruction, operands, [&](const Region& region, const Values& arguments) {
      return expand(region, arguments);
    });
  }

  const Op op = instruction.op;
  const Value result = instruction.results.empty() ? Value{} : instruction.results.front();
  switch (op) {
    case Op::constant: return {builder_.constant_bits(result.type, instruction.immediate)};
    case Op::scalar: return {builder_.scalar(instruction.immediate)};
    case Op::load:
      return builder_.load(instruction.access, result.type,
                           static_cast<int>(instruction.results.size()), result.lanes, operands[0],
                           operands[1]);
    case Op::store:
      builder_.store(instruction.access, operands[0], slice(operands, 2), operands[1]);
      return {};
    case Op::atomic: return {copy_atomic(instruction, operands)};
    case Op::group_reduce:
      return {builder_.group_reduce(static_cast<Op>(instruction.immediate), operands[0])};
    case Op::group_scan:
      return {builder_.group_scan(static_cast<Op>(instruction.immediate), operands[0])};
    case Op::group_broadcast: return {builder_.group_broadcast(operands[0], operands[1])};
    case Op::group_id: return {builder_.group_id()};
    case Op::item_id: return {builder_.item_id()};
    case Op::barrier: builder_.barrier(); return {};
    case Op::lane_id: return {builder_.lane_id(result.lanes)};
    case Op::shuffle_xor:
      return {builder_.shuffle_xor(operands[0], static_cast<int>(instruction.immediate))};
    case Op::first_lane: return {builder_.first_lane(operands[0])};
    case Op::splat: return {builder_.splat(operands[0], result.lanes)};
    case Op::any_lane: return {builder_.any_lane(operands[0])};
    default: return {builder_.apply_any(op, result.type, std::move(operands))};
  }
}

Value Rewriter::copy_atomic(const Instruction& instruction, const Values& operands) {
  const auto kind = static_cast<Atomic>(instruction.immediate);
  const Access& access = instruction.access;
  return kind == Atomic::compare_exchange
             ? builder_.compare_exchange(access, operands[0], operands[2], operands[3], operands[1])
             : builder_.atomic(kind, access, operands[0], operands[2], operands[1]);
}

Values Rewriter::copy_control(const Instruction& instruction, const Values& operands,
                              const Expander& expander) {
  const auto first = [&](const Values& arguments) {
    return expander(instruction.regions.front(), arguments);
  };
  const auto second = [&](const Values& arguments) {
    return expander(instruction.regions.back(), arguments);
  };
  switch (instruction.op) {
    case Op::loop:
      return builder_.loop(
          operands[0], operands[1], operands[2], slice(operands, 3),
          [&](Value index, const Values& carried) { return first(joined({index}, carried)); },
          static_cast<Hoisting>(instruction.immediate));
    case Op::if_:
      return builder_.if_(operands[0], [&] { return first({}); }, [&] { return second({}); });
    case Op::while_:
      return builder_.while_(
          operands, [&](const Values& carried) { return first(carried).front(); }, second);
    case Op::parallel: builder_.parallel(operands, first); return {};
    default: {
      const std::size_t rank = rank_of(instruction);
      return builder_.reduce(slice(operands, 0, rank), slice(operands, rank), first, second);
    }
  }
}

}  // namespace kiln::ir
