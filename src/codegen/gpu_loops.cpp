// Nests one loop for each axis, or two where floating-point terms must be summed in blocks.
#include "codegen/gpu_loops.hpp"

#include <algorithm>

#include "codegen/mapping.hpp"

namespace kiln::codegen {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

Values SerialLoops::rewrite(const Instruction& instruction) {
  return is_logical_loop(instruction.op) ? run_shares(instruction, whole(instruction))
                                         : PackRewriter::rewrite(instruction);
}

std::vector<SerialLoops::Share> SerialLoops::whole(const Instruction& loop) {
  return {rank_of(loop), Share{index(0), index(1)}};
}

Values SerialLoops::run_shares(const Instruction& loop, std::span<const Share> shares,
                               const Values& outer_indices) {
  const std::size_t axis = outer_indices.size();
  if (axis == shares.size()) return expand(loop.regions.front(), outer_indices);

  const Share share = shares[axis];
  const Packing& packing = plan_->packings[&nest_->loop_of(loop) - nest_->loops().data()];
  if (axis + 1 == shares.size() && (packing.elements() > 1 || !packing.wide.empty())) {
    return run_packs(loop, share, packing, outer_indices);
  }
  return fold_range(
      loop, term(share.first), term(mapped(loop.operands[axis])), term(share.step),
      [&](Value position) { return run_shares(loop, shares, joined(outer_indices, {position})); });
}

Values SerialLoops::run_packs(const Instruction& loop, Share share, const Packing& packing,
                              const Values& outer_indices) {
  const ir::Region& body = loop.regions.front();
  const std::size_t axis = outer_indices.size();
  const Term extent = term(mapped(loop.operands[axis]));
  const Term end = packing.is_single_step || packing.width == 1 ? extent : extent & -packing.width;
  const Term begin = term(share.first) * packing.width;
  const Term gap = term(share.step) * packing.width;

  const auto step_at = [&](Value position) {
    std::vector<Pack> packs;
    for (int i = 0; i < packing.count; ++i) {
      const Term start = gap * i + position;
      const bool loop_has_checked = i == 0 && !packing.is_single_step;
      packs.push_back({joined(outer_indices, {start}),
                       loop_has_checked ? builder().boolean(true) : Value(start < end)});
    }
    const std::vector<Values> terms = expand_packs(body, axis, packing, packs);
    std::vector<Values> totals;
    for (std::size_t i = 0; i < packs.size(); ++i) {
      const auto own = std::span(terms).subspan(i * packing.width, packing.width);
      totals.push_back(
          builder().select(packs[i].is_present, fold_pairwise(loop, own), identities(loop)));
    }
    return fold_pairwise(loop, totals);
  };
  // The builder shares equal values, so a later pass finds this one's in registers.
  if (packing.is_single_step) return step_at(begin);

  Values totals = fold_range(loop, begin, end, gap * packing.count, step_at);
  if (Value(end) == Value(extent)) return totals;
  return builder().loop(
      end + share.first, extent, share.step, totals, [&](Value position, const Values& total) {
        return combine(loop, total, expand(body, joined(outer_indices, {position})));
      });
}

Values SerialLoops::fold_range(const Instruction& loop, Term begin, Term end, Term step,
                               const TermsAt& terms_at) {
  // Each loop starts from the identities, so that its total is one term of the loop around it.
  const auto fold = [&](Value from, Value to, Value by, const TermsAt& inner) {
    const auto body = [&](Value position, const Values& total) {
      return combine(loop, total, inner(position));
    };
    return builder().loop(from, to, by, identities(loop), body, ir::Hoisting::loads);
  };
  const auto rounds = [](Value total) { return is_floating(real_type(total.type)); };
  const std::optional<std::int64_t> known = builder().as_integer(end);
  if (std::ranges::none_of(loop.results, rounds) || (known && *known <= terms_per_block)) {
    return fold(begin, end, step, terms_at);
  }
  const Term block_span = step * terms_per_block;
  return fold(begin, end, block_span, [&](Value start) {
    return fold(start, (start + block_span).apply(Op::minimum, end), step, terms_at);
  });
}

Values SerialLoops::fold_pairwise(const Instruction& loop, std::span<const Values> terms) {
  if (terms.size() == 1) return terms.front();
  const Values left = fold_pairwise(loop, terms.first(terms.size() / 2));
  return combine(loop, left, fold_pairwise(loop, terms.subspan(terms.size() / 2)));
}

}  // namespace kiln::codegen
