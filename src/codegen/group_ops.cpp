// Folds a group in two levels: within its parts, and then across their totals in local memory.
#include "codegen/group_ops.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// A part is a warp where whole warps make up the group, and otherwise a run of items that one of
/// them folds. The scratch buffer has a slot for each part, and in the second case one for each
/// item.
class GroupLowering final : public ir::Rewriter {
 public:
  GroupLowering(const ir::Kernel& kernel, int items, const Target& target)
      : Rewriter(kernel),
        items_(items),
        leaves_folds_(target.is_cpu()),
        shuffles_(target.warp_size > 1 && items % target.warp_size == 0 &&
                  items <= target.warp_size * target.warp_size),
        // An odd length keeps the parts' slots in different banks.
        part_size_(shuffles_ ? target.warp_size : static_cast<int>(std::sqrt(items)) | 1),
        parts_(static_cast<int>(divide_up(items, part_size_))) {
    std::int64_t bytes = 0;
    walk(kernel.body, [&](const Instruction& instruction) {
      if (!is_lowered(instruction)) return;
      const int slots =
          instruction.op == Op::group_broadcast ? 1 : parts_ + (shuffles_ ? 0 : items);
      bytes = std::max<std::int64_t>(bytes, slots * itemsize(instruction.results.front().type));
    });
    if (bytes > 0) scratch_ = builder().add_buffer({ir::Space::local, true, bytes});
  }

 private:
  bool is_lowered(const Instruction& instruction) const {
    return leaves_folds_ ? instruction.op == Op::group_broadcast : is_group_op(instruction.op);
  }

  Values rewrite(const Instruction& instruction) override {
    if (is_serial_loop(instruction.op) && synchronises(instruction)) may_be_in_use_ = true;
    if (!is_lowered(instruction)) return copy(instruction);

    const Term value = term(mapped(instruction.operands.front()));
    if (instruction.op == Op::group_broadcast) {
      claim_scratch();
      publish(index(0), value, equal(item(), mapped(instruction.operands.back())));
      builder().barrier();
      return {slot(index(0), value.type())};
    }
    const auto op = static_cast<Op>(instruction.immediate);
    const bool scans = instruction.op == Op::group_scan;
    return {shuffles_ ? fold_warps(op, value, scans) : fold_parts(op, value, scans)};
  }

  Term item() { return term(builder().item_id()); }

  /// Waits for the items that may still be reading what the last operation left.
  void claim_scratch() {
    if (may_be_in_use_) builder().barrier();
    may_be_in_use_ = true;
  }

  void publish(Term number, Value value, Value predicate = {}) {
    builder().store(scratch_, number * itemsize(value.type), value, predicate);
  }

  Term slot(Term number, DType type, Value predicate = {}) {
    return term(builder().load(scratch_, type, number * itemsize(type), predicate));
  }

  Value fold_warps(Op op, Term value, bool scans) {
    const Term lane = item() & (part_size_ - 1);
    const LaneFold own = fold_lanes(op, value, lane, part_size_);
    if (parts_ == 1) return scans ? own.before : own.total;

    const Term warp = item() >> std::countr_zero(static_cast<unsigned>(part_size_));
    claim_scratch();
    publish(warp, own.total, equal(lane, 0));
    builder().barrier();
    const auto width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(parts_)));
    const Term other = lane & (width - 1);
    const Term counts = other < (scans ? warp : index(parts_));
    const Term part =
        select(counts, slot(other, value.type(), counts), builder().identity(op, value.type()));
    const Term total = fold_lanes(op, part, lane, width).total;
    return scans ? total.apply(op, own.before) : total;
  }

  Value fold_parts(Op op, Term value, bool scans) {
    claim_scratch();
    publish(item() + parts_, value);
    builder().barrier();
    builder().if_(item() < parts_, [&] {
      const Term begin = item() * part_size_ + parts_;
      const Term end = (begin + part_size_).apply(Op::minimum, parts_ + items_);
      publish(item(), fold_slots(op, value.type(), begin, end, scans));
      return Values{};
    });
    builder().barrier();
    const Term end = scans ? item() / part_size_ : index(parts_);
    const Term total = fold_slots(op, value.type(), index(0), end, false);
    return scans ? total.apply(op, slot(item() + parts_, value.type())) : total;
  }

  /// If it `scans`, leaves in each slot the fold of those before it.
  Term fold_slots(Op op, DType type, Term begin, Term end, bool scans) {
    const auto add_slot = [&](Value number, const Values& total) {
      const Term next = term(total[0]).apply(op, slot(term(number), type));
      if (scans) publish(term(number), total[0]);
      return Values{next};
    };
    return term(builder().loop(begin, end, index(1), {builder().identity(op, type)}, add_slot)[0]);
  }

  int items_;
  bool leaves_folds_;
  bool shuffles_;
  int part_size_;
  int parts_;
  std::uint32_t scratch_ = 0;
  bool may_be_in_use_ = false;
};

}  // namespace

ir::Kernel lower_group_ops(const ir::Kernel& kernel, int items, const Target& target) {
  return GroupLowering(kernel, items, target).run();
}

LaneFold fold_lanes(Op op, Term value, Term lane, int count) {
  ir::Builder& builder = value.builder();
  // Of two zeros, an extreme gives the one on a certain side.
  const bool minds_order = is_floating(value.type()) && (op == Op::minimum || op == Op::maximum);
  LaneFold fold{value.like(builder.identity(op, value.type())), value};
  for (int distance = 1; distance < count; distance *= 2) {
    const Term own = fold.total;
    const Term other = value.like(builder.shuffle_xor(own, distance));
    const Term is_right = not_equal(lane & distance, 0);
    fold.before = select(is_right, other.apply(op, fold.before), fold.before);
    fold.total = minds_order ? select(is_right, other, own).apply(op, select(is_right, own, other))
                             : own.apply(op, other);
  }
  return fold;
}

}  // namespace kiln::codegen
