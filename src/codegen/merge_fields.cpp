// Finds runs of accesses whose offsets differ by constants, and cuts them to suit the target.
#include "codegen/merge_fields.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <span>
#include <utility>

#include "codegen/cpu_memory.hpp"
#include "codegen/gpu_packing.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;
using Run = std::span<const LoopNest::Access>;

class RunFinder {
 public:
  RunFinder(const Problem& problem, const LoopNest& nest, const Target& target)
      : problem_(&problem), nest_(&nest), is_cpu_(target.is_cpu()) {}

  /// By each member.
  std::map<const Instruction*, Run> find() const {
    std::map<const Instruction*, Run> runs;
    for (Run rest = nest_->accesses(); !rest.empty();) {
      std::size_t length = 1;
      while (length < rest.size() && follows(rest[length - 1], rest[length])) ++length;
      const std::size_t taken = is_cpu_ ? length : aligned_length(rest.first(length));
      const Run run = rest.first(taken);
      if (taken > 1 && (!is_cpu_ || is_small_struct(run))) {
        for (const LoopNest::Access& member : run) runs[member.instruction] = run;
      }
      rest = rest.subspan(taken);
    }
    return runs;
  }

 private:
  bool is_plain(const LoopNest::Access& access) const {
    const Values fields = fields_of(*access.instruction);
    return !access.is_conditional && nest_->offset(access).is_exact() && fields.size() == 1 &&
           !is_bool(fields[0].type) && !is_complex(fields[0].type);
  }

  bool follows(const LoopNest::Access& first, const LoopNest::Access& second) const {
    const Instruction& a = *first.instruction;
    const Instruction& b = *second.instruction;
    const IndexForm& before = nest_->offset(first);
    const IndexForm& after = nest_->offset(second);
    return a.op == b.op && a.access == b.access && first.loop == second.loop &&
           first.bytes == second.bytes && before.terms == after.terms &&
           before.constant + first.bytes == after.constant && is_plain(first) && is_plain(second);
  }

  bool is_small_struct(Run run) const {
    std::int64_t least = INT64_MAX;
    for (const auto& [axis, stride] : nest_->offset(run.front()).terms)
      least = std::min(least, std::abs(stride));
    return std::ssize(run) <= max_shuffled_fields && least == std::ssize(run) * run.front().bytes;
  }

  std::size_t aligned_length(Run run) const {
    const std::uint32_t buffer = run.front().instruction->access.buffer;
    if (buffer >= problem_->alignments.size()) return 1;
    const IndexForm& offset = nest_->offset(run.front());
    auto bits =
        static_cast<std::uint64_t>(offset.constant | problem_->alignments[buffer] | max_pack_bytes);
    for (const auto& [axis, stride] : offset.terms) bits |= static_cast<std::uint64_t>(stride);
    const std::size_t room = (std::size_t{1} << std::countr_zero(bits)) / run.front().bytes;
    return std::max<std::size_t>(std::bit_floor(std::min(room, run.size())), 1);
  }

  const Problem* problem_;
  const LoopNest* nest_;
  bool is_cpu_;
};

/// A run of loads happens at its first, and one of stores at its last.
class Merger final : public ir::Rewriter {
 public:
  Merger(const ir::Kernel& kernel, std::map<const Instruction*, Run> runs, bool is_aligned)
      : Rewriter(kernel), runs_(std::move(runs)), is_aligned_(is_aligned) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const auto found = runs_.find(&instruction);
    if (found == runs_.end()) return copy(instruction);
    const Run run = found->second;
    if (instruction.op == Op::load && &instruction == run.front().instruction) load(run);
    if (instruction.op == Op::store && &instruction == run.back().instruction) store(run);
    return mapped(instruction.results);
  }

  ir::Access access_of(Run run) const {
    return {.buffer = run.front().instruction->access.buffer, .aligned = is_aligned_};
  }

  void load(Run run) {
    const Instruction& first = *run.front().instruction;
    const Values fields =
        builder().load(access_of(run), first.results[0].type, static_cast<int>(run.size()), 1,
                       mapped(first.operands[0]), {});
    for (std::size_t i = 0; i < run.size(); ++i) {
      const Values& results = run[i].instruction->results;
      map(results, {term(fields[i]).bitcast(results[0].type)});
    }
  }

  void store(Run run) {
    const Instruction& first = *run.front().instruction;
    Values fields;
    for (const LoopNest::Access& member : run) {
      fields.push_back(
          term(mapped(member.instruction->operands[2])).bitcast(first.operands[2].type));
    }
    builder().store(access_of(run), mapped(first.operands[0]), fields, {});
  }

  std::map<const Instruction*, Run> runs_;
  bool is_aligned_;
};

}  // namespace

std::optional<Problem> merge_fields(const Problem& problem, const LoopNest& nest,
                                    const Target& target) {
  std::map<const Instruction*, Run> runs = RunFinder(problem, nest, target).find();
  if (runs.empty()) return std::nullopt;
  return Problem{Merger(problem.kernel, std::move(runs), !target.is_cpu()).run(), problem.scalars,
                 problem.alignments};
}

}  // namespace kiln::codegen
