// Measures functions, and copies them into kernels.
#include "schedule/function.hpp"

#include <algorithm>

#include "ir/rewriter.hpp"

namespace kiln::schedule {
namespace {

using ir::Op;

/// How often a loop is taken to run, whose length is not known.
constexpr int assumed_trips = 16;
constexpr int max_cost = 1 << 20;

bool is_loop(Op op) { return op == Op::loop || op == Op::while_; }

int cost_of(const ir::Region& region) {
  int total = 0;
  for (const ir::Instruction& instruction : region.body) {
    int cost = instruction.op == Op::load ? 2 : ir::info(instruction.op).cost;
    for (const ir::Region& inner : instruction.regions) cost += cost_of(inner);
    total = std::min(total + (is_loop(instruction.op) ? assumed_trips * cost : cost), max_cost);
  }
  return total;
}

class Expander final : public ir::Rewriter {
 public:
  Expander(const Function& function, ir::Builder& builder, const Relocate& relocate,
           const Intercept& intercept)
      : Rewriter(function.kernel, builder), relocate_(relocate), intercept_(intercept) {}

  ir::Values call(const ir::Values& arguments) { return expand(source().body, arguments); }

 private:
  ir::Values rewrite(const ir::Instruction& instruction) override {
    if (instruction.op == Op::loop && builder().index_type() != DType::int64)
      return count_in_int64(instruction);
    if (instruction.op != Op::load && instruction.op != Op::store) return copy(instruction);
    const ir::Values operands = mapped(instruction.operands);
    ir::Access access = instruction.access;
    ir::Value offset = operands[0];
    if (instruction.op == Op::load && intercept_) {
      if (const ir::Value value = intercept_(access.buffer, offset, operands[1])) return {value};
    }
    relocate_(access, offset);
    if (instruction.op == Op::load) {
      return builder().load(access, instruction.results[0].type,
                            static_cast<int>(instruction.results.size()), 1, offset, operands[1]);
    }
    builder().store(access, offset, slice(operands, 2), operands[1]);
    return {};
  }

  /// A `loop` counts in its kernel's index type, which may be too narrow for a function's.
  ir::Values count_in_int64(const ir::Instruction& loop) {
    const ir::Values operands = mapped(loop.operands);
    const auto goes_on = [&](const ir::Values& all) -> ir::Value {
      return term(all[0]) < operands[1];
    };
    const auto step = [&](const ir::Values& all) {
      const ir::Values carried = expand(loop.regions.front(), all);
      return joined({term(all[0]) + operands[2]}, carried);
    };
    return slice(builder().while_(joined({operands[0]}, slice(operands, 3)), goes_on, step), 1);
  }

  const Relocate& relocate_;
  const Intercept& intercept_;
};

}  // namespace

FunctionPtr make_function(ir::Kernel kernel) {
  auto function = std::make_shared<Function>();
  function->digest = runtime::digest_of({to_string(kernel)});
  function->cost = cost_of(kernel.body);
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    const Op op = instruction.op;
    if (op != Op::constant) function->code_size += code_size_of(op);
    if (is_loop(op)) function->has_loops = true;
    if (!instruction.regions.empty() && !instruction.results.empty()) function->has_control = true;
    if (op == Op::store) function->can_fault = true;
  });
  function->kernel = std::move(kernel);
  return function;
}

int code_size_of(Op op) {
  const ir::OpInfo& row = ir::info(op);
  return row.op_class == ir::OpClass::native ? 1 : std::clamp(row.cost, 1, 16);
}

void report_fault(ir::Builder& builder, ir::Value condition, ir::Value code) {
  const std::uint32_t buffer = builder.add_buffer({.written = true});
  builder.if_(condition, [&] {
    builder.store(buffer, builder.index(0), code);
    return ir::Values{};
  });
}

ir::Values expand(const Function& function, ir::Builder& builder, const ir::Values& arguments,
                  const Relocate& relocate, const Intercept& intercept) {
  return Expander(function, builder, relocate, intercept).call(arguments);
}

}  // namespace kiln::schedule
