// Numbers the values of a row's passes so that equal ones match, and replaces repeats with loads.
#include "codegen/keep_rows.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

/// Cheaper values are computed again: that costs less than a store and a load.
constexpr int min_kept_cost = 12;
/// A kept row must stay in a core's own cache. The buffer has this size for every length.
constexpr std::int64_t row_capacity = 256 << 10;

/// For each value that a later pass should load, the one that an earlier pass computed.
using Repeats = std::map<std::uint32_t, Value>;

class RepeatFinder {
 public:
  explicit RepeatFinder(const ir::Kernel& kernel)
      : kernel_(kernel), firsts_(kernel.value_count), costs_(kernel.value_count) {}

  void add_pass(const LoopNest::Loop& pass) {
    const ir::Region& region = pass.instruction->regions[0];
    const Value axis = region.parameters[0];
    firsts_[axis.id] = axes_.try_emplace(pass.instruction->operands[0].id, axis).first->second;
    const auto use = [&](const Values& values) {
      for (const Value value : values) {
        if (firsts_[value.id] && firsts_[value.id] != value && costs_[value.id] >= min_kept_cost &&
            pass.size * itemsize(value.type) <= row_capacity) {
          repeats_[value.id] = firsts_[value.id];
        }
      }
    };
    for (const Instruction& instruction : region.body) {
      if (!match(instruction)) use(instruction.operands);
    }
    use(region.yields);
  }

  const Repeats& repeats() const { return repeats_; }

 private:
  /// Whether an earlier pass had the same instruction.
  bool match(const Instruction& instruction) {
    const bool is_pure_load =
        instruction.op == Op::load && !kernel_.signature.buffers[instruction.access.buffer].written;
    if ((!is_scalar_op(instruction.op) && !is_pure_load) || instruction.results.size() != 1)
      return false;
    const Value result = instruction.results[0];
    std::vector<std::uint32_t> key{static_cast<std::uint32_t>(instruction.op),
                                   static_cast<std::uint32_t>(result.type),
                                   instruction.access.buffer};
    int cost = info(instruction.op).cost;
    for (const Value operand : instruction.operands) {
      key.push_back(firsts_[operand.id] ? firsts_[operand.id].id : operand.id);
      cost = std::min(cost + costs_[operand.id], min_kept_cost);
    }
    // An address stays a formula of the axis, or the access would become a gather.
    costs_[result.id] = is_pure_load || result.type == kernel_.signature.index_type ? 0 : cost;
    const auto [entry, is_new] = known_.try_emplace(std::move(key), result);
    firsts_[result.id] = entry->second;
    return !is_new;
  }

  const ir::Kernel& kernel_;
  Values firsts_;  ///< By value: the earliest that equals it at the same index.
  std::vector<int> costs_;
  std::map<std::uint32_t, Value> axes_;  ///< By extent.
  std::map<std::vector<std::uint32_t>, Value> known_;
  Repeats repeats_;
};

class Keeper final : public ir::Rewriter {
 public:
  Keeper(const ir::Kernel& kernel, const LoopNest& nest, const Repeats& repeats)
      : Rewriter(kernel), nest_(nest), repeats_(repeats) {
    for (const auto& [repeat, first] : repeats) {
      if (buffers_.contains(first.id)) continue;
      buffers_[first.id] =
          builder().add_buffer({.space = ir::Space::local, .written = true, .bytes = row_capacity});
    }
  }

 private:
  Values rewrite(const Instruction& instruction) override {
    if (is_logical_loop(instruction.op) && nest_.loop_of(instruction).parent == 0)
      pass_ = &instruction.regions[0];
    if (instruction.results.size() != 1) return copy(instruction);

    const Value result = instruction.results[0];
    const auto offset = [&] { return term(mapped(pass_->parameters[0])) * itemsize(result.type); };
    if (const auto repeat = repeats_.find(result.id); repeat != repeats_.end()) {
      return {builder().load(buffers_.at(repeat->second.id), result.type, offset())};
    }
    Values results = copy(instruction);
    if (const auto kept = buffers_.find(result.id); kept != buffers_.end()) {
      builder().store(kept->second, offset(), results[0]);
    }
    return results;
  }

  const LoopNest& nest_;
  const Repeats& repeats_;
  std::map<std::uint32_t, std::uint32_t> buffers_;  ///< By the value that they keep.
  const ir::Region* pass_ = nullptr;
};

}  // namespace

std::optional<Problem> keep_rows(const Problem& problem, const LoopNest& nest) {
  if (nest.root().children.size() < 2) return std::nullopt;
  RepeatFinder finder(problem.kernel);
  for (const int child : nest.root().children) {
    const LoopNest::Loop& pass = nest.loops()[child];
    if (pass.axes.size() == 1) finder.add_pass(pass);
  }
  if (finder.repeats().empty()) return std::nullopt;
  return Problem{Keeper(problem.kernel, nest, finder.repeats()).run(), problem.scalars,
                 problem.alignments};
}

}  // namespace kiln::codegen
