// Works on a number's bits where its type makes no difference, and else retries an exchange.
#include "codegen/gpu_atomics.hpp"

#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Atomic;
using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

class AtomicLowering final : public ir::Rewriter {
 public:
  AtomicLowering(const ir::Kernel& kernel, const CDialect& dialect)
      : Rewriter(kernel), dialect_(&dialect) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::atomic) return copy(instruction);
    const auto kind = static_cast<Atomic>(instruction.immediate);
    const DType type = instruction.results.front().type;
    const std::optional<Op> op = ir::operation_of(kind);
    if (is_floating(type) && op) {
      const bool is_native = kind == Atomic::add && dialect_->adds_floats_atomically;
      return is_native ? copy(instruction) : Values{retry(instruction, *op)};
    }
    if (kind == Atomic::minimum || kind == Atomic::maximum) return copy(instruction);
    Values operands = mapped(instruction.operands);
    for (std::size_t i = 2; i < operands.size(); ++i) {
      operands[i] = term(operands[i]).bitcast(ir::bits_type(type));
    }
    return {term(copy_atomic(instruction, operands)).bitcast(type)};
  }

  // The first guess is zero, since a plain load would race with the other items' exchanges.
  Value retry(const Instruction& atomic, Op op) {
    const Values operands = mapped(atomic.operands);
    const DType type = operands[2].type;
    const DType bits = ir::bits_type(type);
    const auto updated = [&](Term old) {
      return old.bitcast(type).apply(op, operands[2]).bitcast(bits);
    };
    const auto attempt = [&](const Values& state) {
      const Term guess = term(state[0]);
      const Term seen =
          term(builder().compare_exchange(atomic.access, operands[0], guess, updated(guess)));
      return Values{seen, not_equal(seen, guess) & not_equal(updated(seen), seen)};
    };
    const Values last = builder().while_(
        {builder().integer(bits, 0), operands[1]}, [](const Values& state) { return state[1]; },
        attempt);
    return term(last[0]).bitcast(type);
  }

  const CDialect* dialect_;
};

}  // namespace

ir::Kernel lower_atomics(const ir::Kernel& kernel, const CDialect& dialect) {
  return AtomicLowering(kernel, dialect).run();
}

}  // namespace kiln::codegen
