// Nests one loop for each axis, or two where floating-point terms must be summed in blocks.
#include "codegen/serial_loops.hpp"

#include <algorithm>

namespace kiln::codegen {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

namespace {

std::size_t rank_of(const Instruction& loop) { return loop.regions.front().parameters.size(); }

}  // namespace

Values SerialLoops::rewrite(const Instruction& instruction) {
  const bool is_loop = instruction.op == Op::parallel || instruction.op == Op::reduce;
  return is_loop ? run_serially(instruction) : copy(instruction);
}

Values SerialLoops::run_serially(const Instruction& loop, std::span<const Share> shares) {
  std::vector<Share> all(rank_of(loop) - shares.size(), {index(0), index(1)});
  all.insert(all.end(), shares.begin(), shares.end());
  return run_axes(loop, all, {});
}

Values SerialLoops::identities(const Instruction& loop) const {
  return mapped(slice(loop.operands, rank_of(loop)));
}

Values SerialLoops::combine(const Instruction& loop, const Values& left, const Values& right) {
  return loop.op == Op::reduce ? expand(loop.regions.back(), joined(left, right)) : Values{};
}

Values SerialLoops::run_axes(const Instruction& loop, std::span<const Share> shares,
                             const Values& outer_indices) {
  const std::size_t axis = outer_indices.size();
  if (axis == shares.size()) return expand(loop.regions.front(), outer_indices);

  // Each loop starts from the identities, so that its total is one term of the loop around it.
  const auto fold = [&](Value begin, Value end, Value step, const auto& terms_at) {
    const auto body = [&](Value position, const Values& total) {
      return combine(loop, total, terms_at(position));
    };
    return builder().loop(begin, end, step, identities(loop), body, ir::Hoisting::loads);
  };
  const auto inner_axes = [&](Value position) {
    return run_axes(loop, shares, joined(outer_indices, {position}));
  };
  const Share share = shares[axis];
  const Value extent = mapped(loop.operands[axis]);
  if (!needs_blocks(loop, extent)) return fold(share.first, extent, share.step, inner_axes);

  const ir::Term block_span = term(share.step) * block_terms;
  return fold(share.first, extent, block_span, [&](Value begin) {
    return fold(begin, (begin + block_span).apply(Op::minimum, extent), share.step, inner_axes);
  });
}

bool SerialLoops::needs_blocks(const Instruction& loop, Value extent) {
  const auto rounds = [](Value total) { return is_floating(real_type(total.type)); };
  const std::optional<std::int64_t> known = builder().as_integer(extent);
  return std::ranges::any_of(loop.results, rounds) && (!known || *known > block_terms);
}

}  // namespace kiln::codegen
