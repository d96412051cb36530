// Maps a kernel whose rows are each shared by a team, which combines its members' totals.
#include <algorithm>
#include <bit>

#include "codegen/gpu_mapper.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// Without shuffles, this many members each fold a part of their team's totals.
constexpr int gatherers = 16;

/// What a piece of a kernel does to the buffers that the kernel writes.
struct Traffic {
  bool loads = false;
  bool stores = false;
};

bool has_axes(const Instruction& instruction) {
  return is_logical_loop(instruction.op) && rank_of(instruction) > 0;
}

/// Whether swapping the two sides could change a bit of the result, as in the greater of two zeros,
/// or a choice between equals.
bool minds_order(const Instruction& reduce) {
  return !std::ranges::all_of(reduce.regions.back().body, [](const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::minimum || op == Op::maximum) return !is_floating(instruction.results[0].type);
    return op == Op::add || op == Op::multiply || op == Op::bit_and || op == Op::bit_or ||
           op == Op::bit_xor;
  });
}

class TeamMapper final : public GpuMapper {
 public:
  using GpuMapper::GpuMapper;

 private:
  void map_root(const Instruction& root) override {
    if (plan().scratch_bytes > 0) {
      scratch_ = builder().add_buffer({ir::Space::local, true, plan().scratch_bytes});
    }
    const Term row = plan().scheme == GpuPlan::Scheme::rows ? join_row() : join_column();
    // Spare items must reach the group's barriers, so they repeat the last row. They keep away from
    // the memory that its own team writes.
    const Term rows = row_count();
    const Term is_needed = (row < rows) & (member() < team_size());
    const ir::Region& body = root.regions.front();
    map(body.parameters, unravel(row.apply(Op::minimum, rows - 1), root_radices()));

    // Every member computes the row's own values, and the first stores them.
    for (const Instruction& instruction : body.body) {
      order_after_other_members(instruction);
      if (has_axes(instruction)) {
        guard(is_needed, is_needed);
        const std::vector<Share> shares = member_shares(instruction);
        const Values own = unless_spare(instruction, is_needed, identities(instruction),
                                        [&] { return run_shares(instruction, shares); });
        if (!own.empty()) map(instruction.results, combine_members(instruction, own));
      } else {
        guard(is_needed, is_needed & equal(member(), 0));
        map(instruction.results,
            unless_spare(instruction, is_needed, {}, [&] { return rewrite(instruction); }));
      }
    }
  }

  /// A spare item computes on zeros in place of written memory. It skips a step that cannot bear
  /// those, and takes `instead` for the results, or zeros.
  Values unless_spare(const Instruction& step, Term is_needed, Values instead,
                      const ir::Builder::Block& run) {
    if (!needs_real_elements(step)) return run();
    for (const Value result : slice(step.results, instead.size())) {
      instead.push_back(builder().apply(Op::convert, result.type, index(0)));
    }
    return builder().if_(is_needed, run, [&] { return instead; });
  }

  // Teams. Their size is a launch argument, so one kernel serves rows of many lengths.

  Term member() { return term(member_); }
  Term team_size() { return term(team_size_); }

  /// Members are neighbours. Returns the item's row.
  Term join_row() {
    const Term bits = argument(std::countr_zero(static_cast<unsigned>(plan().team_size)));
    team_size_ = 1 << bits;
    member_ = item() & (team_size() - 1);
    member_gap_ = index(1);
    return group() * (plan().group_size >> bits) + (item() >> bits);
  }

  /// Neighbours are in different teams.
  Term join_column() {
    const Term teams = argument(plan().teams);
    team_size_ = argument(plan().team_size);
    member_ = quotient(item(), divisor(teams, plan().teams));
    member_gap_ = teams;
    return group() * teams + item() - member() * teams;
  }

  std::vector<Share> member_shares(const Instruction& instruction) {
    const LoopNest::Loop& loop = nest().loop_of(instruction);
    std::vector<Share> shares = whole(instruction);
    if (plan().scheme == GpuPlan::Scheme::columns) {
      shares[longest_axis(loop)] = {member_, team_size_};
      return shares;
    }
    const std::size_t outermost = shares.size() - std::min(shares.size(), TeamTile::max_rank);
    Term place = member();
    Term members = team_size();
    if (shares.size() > 1) {
      Term sides = argument(DType::uint32, TeamTile::sides(loop, plan().team_size));
      for (std::size_t axis = shares.size() - 1; axis > outermost; --axis) {
        const Term bits = (sides & ((1 << TeamTile::bits_per_side) - 1)).cast(place.type());
        const Term side = 1 << bits;
        shares[axis] = {place & (side - 1), side};
        place = place >> bits;
        members = members >> bits;
        sides = sides >> TeamTile::bits_per_side;
      }
    }
    shares[outermost] = {place, members};
    return shares;
  }

  // Totals. Every member ends with the same bits.

  Values combine_members(const Instruction& reduce, const Values& own) {
    if (plan().warp_size == 1) return combine_in_scratch(reduce, own);
    const Values totals = butterfly(reduce, own, team_size(), plan().warp_size);
    return plan().scratch_bytes == 0 ? totals : combine_warps(reduce, totals);
  }

  /// Combines each run of `count` items of a warp, or of `most` if that is less.
  Values butterfly(const Instruction& reduce, Values totals, Term count, int most) {
    for (int distance = 1; distance < most; distance *= 2) {
      Values others;
      for (const Value total : totals) others.push_back(builder().shuffle_xor(total, distance));
      const Term is_left =
          minds_order(reduce) ? equal(item() & distance, 0) : term(builder().boolean(true));
      const Values left = builder().select(is_left, totals, others);
      const Values both = combine(reduce, left, builder().select(is_left, others, totals));
      totals = builder().select(count > distance, both, totals);
    }
    return totals;
  }

  /// Each reduction has slots of its own, so that it takes one barrier.
  Values combine_warps(const Instruction& reduce, const Values& totals) {
    const int warp_bits = std::countr_zero(static_cast<unsigned>(plan().warp_size));
    const int slots = plan().group_size >> warp_bits;
    const ScratchLayout layout(totals, slots, scratch_used_);
    scratch_used_ = layout.end;
    publish(layout, item() >> warp_bits, totals, equal(item() & (plan().warp_size - 1), 0));
    builder().barrier();
    const Term warps = team_size() >> warp_bits;
    const Term slot = ((item() - member()) >> warp_bits) + (item() & (warps - 1));
    return builder().if_(
        warps > 1, [&] { return butterfly(reduce, totals_in(reduce, layout, slot), warps, slots); },
        [&] { return totals; });
  }

  Values combine_in_scratch(const Instruction& reduce, const Values& own) {
    const ScratchLayout layout(own, plan().group_size);
    const Term gap = term(member_gap_);
    const Term first = item() - member() * gap;
    const Term end = first + team_size() * gap;
    if (scratch_used_ > 0) barrier();
    scratch_used_ = layout.end;
    publish(layout, item(), own, {});
    barrier();
    const Term parts = team_size().apply(Op::minimum, gatherers);
    builder().if_(member() < parts, [&] {
      publish(layout, item(), fold_slots(reduce, layout, item(), end, gap * gatherers), {});
      return Values{};
    });
    barrier();
    return fold_slots(reduce, layout, first, first + parts * gap, gap);
  }

  void publish(const ScratchLayout& layout, Term slot, const Values& totals, Value predicate) {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      builder().store(scratch_, slot * itemsize(totals[i].type) + layout.starts[i], totals[i],
                      predicate);
    }
  }

  Values totals_in(const Instruction& reduce, const ScratchLayout& layout, Term slot) {
    Values totals;
    for (std::size_t i = 0; i < reduce.results.size(); ++i) {
      const DType type = reduce.results[i].type;
      totals.push_back(builder().load(scratch_, type, slot * itemsize(type) + layout.starts[i]));
    }
    return totals;
  }

  /// There is at least one.
  Values fold_slots(const Instruction& reduce, const ScratchLayout& layout, Term begin, Term end,
                    Term step) {
    const auto add_slot = [&](Value slot, const Values& totals) {
      return combine(reduce, totals, totals_in(reduce, layout, term(slot)));
    };
    return builder().loop(begin + step, end, step, totals_in(reduce, layout, begin), add_slot);
  }

  // Global memory.

  void barrier() {
    builder().barrier();
    unordered_ = {};
  }

  /// In a logical kernel a row's steps follow each other; among members, only a barrier keeps a
  /// store from overtaking an earlier step's load, or a load an earlier step's store.
  void order_after_other_members(const Instruction& step) {
    const auto loads = [&](const Instruction& inner) { return is_load_of_written(inner); };
    const Traffic traffic{any_instruction(step, loads), contains(step, Op::store)};
    if ((traffic.stores && unordered_.loads) || (traffic.loads && unordered_.stores)) barrier();
    unordered_.loads |= traffic.loads;
    unordered_.stores |= traffic.stores;
  }

  Value member_;
  Value team_size_;
  Value member_gap_;  ///< The items from one member to the next.
  std::uint32_t scratch_ = 0;
  std::int64_t scratch_used_ = 0;
  Traffic unordered_;  ///< Since the last `barrier()`.
};

}  // namespace

Mapping map_to_teams(const Problem& problem, const LoopNest& nest, const GpuPlan& plan) {
  return TeamMapper(problem, nest, plan).apply();
}

}  // namespace kiln::codegen
