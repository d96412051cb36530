// Copies a kernel into an empty signature, adding each argument as it is met.
#include "schedule/pruning.hpp"

#include <map>

#include "ir/rewriter.hpp"

namespace kiln::schedule {
namespace {

class Pruner final : public ir::Rewriter {
 public:
  explicit Pruner(const WrittenKernel& kernel)
      : Rewriter(kernel.problem.kernel, {.index_type = kernel.problem.kernel.signature.index_type}),
        original_(kernel) {}

  WrittenKernel prune() {
    result_.problem.kernel = run();
    return std::move(result_);
  }

 private:
  ir::Values rewrite(const ir::Instruction& instruction) override {
    if (instruction.op == ir::Op::scalar)
      return {add_scalar(static_cast<int>(instruction.immediate))};
    if (instruction.op != ir::Op::load && instruction.op != ir::Op::store) return copy(instruction);
    ir::Instruction access = instruction;
    access.access.buffer = buffer_for(instruction.access.buffer);
    return copy(access);
  }

  /// A kernel reads each scalar once.
  ir::Value add_scalar(int old) {
    for (ConstantBinding constant : original_.constants) {
      if (constant.scalar != old) continue;
      constant.scalar = static_cast<int>(result_.problem.scalars.size());
      result_.constants.push_back(constant);
    }
    result_.problem.scalars.push_back(original_.problem.scalars[old]);
    return builder().add_scalar(source().signature.scalars[old]);
  }

  std::uint32_t buffer_for(std::uint32_t old) {
    const auto [entry, is_new] = buffers_.try_emplace(old);
    if (is_new) {
      const ir::Buffer buffer = source().signature.buffers[old];
      entry->second = builder().add_buffer(buffer);
      result_.buffers.push_back(original_.buffers[old]);
      result_.buffers.back().written = buffer.written;
      result_.problem.alignments.push_back(original_.problem.alignments[old]);
    }
    return entry->second;
  }

  const WrittenKernel& original_;
  WrittenKernel result_;
  std::map<std::uint32_t, std::uint32_t> buffers_;
};

}  // namespace

WrittenKernel without_unused_arguments(const WrittenKernel& kernel) {
  return Pruner(kernel).prune();
}

}  // namespace kiln::schedule
