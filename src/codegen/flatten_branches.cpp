// Runs both sides of a short branch, with its condition added to their accesses' predicates.
#include "codegen/flatten_branches.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// About what a mispredicted branch costs, in additions.
constexpr int max_speculated_cost = 16;

/// If `flattens`, accesses and inner branches are allowed too.
bool is_cheap(const ir::Region& region, bool flattens) {
  int cost = 0;
  bool is_safe = true;
  walk(region, [&](const Instruction& instruction) {
    const Op op = instruction.op;
    const bool computes = is_scalar_op(op) && !is_integer_division(op);
    is_safe =
        is_safe && (computes || (flattens && (op == Op::load || op == Op::store || op == Op::if_)));
    cost += computes ? info(op).cost : 1;
  });
  return is_safe && cost <= max_speculated_cost;
}

class Flattener final : public ir::Rewriter {
 public:
  explicit Flattener(const ir::Kernel& kernel)
      : Rewriter(kernel), is_taken_(builder().boolean(true)) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const auto is_short = [](const ir::Region& side) { return is_cheap(side, true); };
    if (instruction.op == Op::if_ && std::ranges::all_of(instruction.regions, is_short)) {
      return flatten(instruction);
    }
    if (instruction.op != Op::load && instruction.op != Op::store) return copy(instruction);
    const Values operands = mapped(instruction.operands);
    const Term predicate = term(operands[1]) & is_taken_;
    if (instruction.op == Op::load) {
      return builder().load(instruction.access, instruction.results[0].type,
                            static_cast<int>(instruction.results.size()), 1, operands[0],
                            predicate);
    }
    builder().store(instruction.access, operands[0], slice(operands, 2), predicate);
    return {};
  }

  Values flatten(const Instruction& branch) {
    const Term outer = term(is_taken_);
    const Term condition = term(mapped(branch.operands[0]));
    is_taken_ = outer & condition;
    Values then = expand(branch.regions.front(), {});
    is_taken_ = outer & ~condition;
    const Values otherwise = expand(branch.regions.back(), {});
    is_taken_ = outer;
    return builder().select(condition, std::move(then), otherwise);
  }

  Value is_taken_;
};

}  // namespace

bool is_cheap_to_speculate(const ir::Region& region) { return is_cheap(region, false); }

ir::Kernel flatten_branches(const ir::Kernel& kernel) { return Flattener(kernel).run(); }

}  // namespace kiln::codegen
