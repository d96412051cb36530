// Expands a loop's body once for each index, which turns its offsets into constants.
#include "codegen/unroll.hpp"

#include "codegen/work.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Values;

/// In additions. More takes longer to compile than it saves.
constexpr double max_unrolled_work = 384;
constexpr std::int64_t max_steps = 32;

class Unroller final : public ir::Rewriter {
 public:
  explicit Unroller(const ir::Kernel& kernel) : Rewriter(kernel), estimate_(kernel) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::loop) return copy(instruction);
    const std::optional<std::int64_t> steps = estimate_.constant_steps(instruction);
    if (!steps || *steps > max_steps || estimate_.of(instruction) > max_unrolled_work ||
        synchronises(instruction)) {
      return copy(instruction);
    }
    const Values operands = mapped(instruction.operands);
    Values carried = ir::slice(operands, 3);
    for (std::int64_t step = 0; step < *steps; ++step) {
      carried = expand(instruction.regions.front(),
                       ir::joined({operands[0] + term(operands[2]) * step}, carried));
    }
    return carried;
  }

  WorkEstimate estimate_;
};

}  // namespace

ir::Kernel unroll_short_loops(const ir::Kernel& kernel) { return Unroller(kernel).run(); }

}  // namespace kiln::codegen
