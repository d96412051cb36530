// Rewrites a logical kernel as what one item of a GPU does under a plan.
#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/gpu_plan.hpp"
#include "codegen/mapping.hpp"
#include "codegen/serial_loops.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// What a piece of a kernel does to the buffers that the kernel writes.
struct Traffic {
  bool loads = false;
  bool stores = false;
};

bool has_axes(const Instruction& instruction) {
  return (instruction.op == Op::parallel || instruction.op == Op::reduce) &&
         !instruction.regions.front().parameters.empty();
}

class GpuMapper : public SerialLoops {
 public:
  GpuMapper(const Problem& problem, const LoopNest& nest, GpuPlan plan)
      : SerialLoops(problem.kernel), nest_(&nest), plan_(plan) {}

  Mapping apply() {
    if (plan_.scratch_bytes > 0) {
      scratch_ = builder().add_buffer({ir::Space::local, true, plan_.scratch_bytes});
    }
    may_load_ = may_store_ = builder().boolean(true);
    ir::Kernel kernel = run();
    return {std::move(kernel),
            {.items = plan_.group_size},
            {.groups = plan_.groups},
            std::move(added_scalars_)};
  }

 private:
  Values rewrite(const Instruction& instruction) override {
    if (&instruction == nest_->root().instruction) {
      map_root(instruction);
      return {};
    }
    if (instruction.op == Op::store) return guarded_store(instruction);
    if (is_load_of_written(instruction)) return guarded_load(instruction);
    return SerialLoops::rewrite(instruction);
  }

  // Rows.

  void map_root(const Instruction& root) {
    const Values extents = mapped(root.operands);
    Term rows = index(1);
    for (const Value extent : extents) rows = rows * extent;
    const int teams = plan_.group_size / plan_.team_size;
    const Term first_row = term(builder().group_id()) * teams;
    const Term row = teams == 1 ? first_row : first_row + (item() >> team_bits());
    const ir::Region& body = root.regions.front();

    if (plan_.team_size == 1) {
      builder().if_(row < rows, [&] { return expand(body, unravel(row, extents)); });
    } else if (teams == 1) {
      run_as_team(body, unravel(row, extents));
    } else {
      // The last group's spare teams must reach its barriers, so they repeat the last row. They
      // keep away from the memory that its own team writes.
      may_load_ = row < rows;
      run_as_team(body, unravel(row.apply(Op::minimum, rows - 1), extents));
    }
  }

  static Values unravel(Term position, const Values& extents) {
    Values indices(extents.size());
    for (std::size_t axis = extents.size(); axis-- > 1;) {
      const Term outer = position / extents[axis];
      indices[axis] = position - outer * extents[axis];
      position = outer;
    }
    if (!indices.empty()) indices.front() = position;
    return indices;
  }

  // Teams.

  Term item() { return term(builder().item_id()); }
  Term member() { return item() & (plan_.team_size - 1); }
  int team_bits() const { return std::countr_zero(static_cast<unsigned>(plan_.team_size)); }

  /// Every member computes the row's own values, and the first stores them.
  void run_as_team(const ir::Region& body, const Values& indices) {
    map(body.parameters, indices);
    for (const Instruction& instruction : body.body) {
      order_after_other_members(instruction);
      if (has_axes(instruction)) {
        may_store_ = may_load_;
        const Values own = run_serially(instruction, member_shares(instruction));
        if (!own.empty()) map(instruction.results, combine_members(instruction, own));
      } else {
        may_store_ = may_load_ & equal(member(), 0);
        visit(instruction);
      }
    }
  }

  /// This member's place in the team's tile, and the tile's sides.
  std::vector<Share> member_shares(const Instruction& instruction) {
    const LoopNest::Loop& loop = nest_->loop_of(instruction);
    std::vector<Share> shares(std::min(loop.axes.size(), TeamTile::max_rank));
    Term place = member();
    Term members = index(plan_.team_size);
    if (shares.size() > 1) {
      added_scalars_.push_back(TeamTile::sides(loop, plan_.team_size));
      Term sides = term(builder().add_scalar(DType::uint32));
      for (std::size_t axis = shares.size() - 1; axis > 0; --axis) {
        const Term bits = (sides & ((1 << TeamTile::bits_per_side) - 1)).cast(place.type());
        const Term side = 1 << bits;
        shares[axis] = {place & (side - 1), side};
        place = place >> bits;
        members = members >> bits;
        sides = sides >> TeamTile::bits_per_side;
      }
    }
    shares.front() = {place, members};
    return shares;
  }

  /// Halves the number of totals until one is left, which every member then reads.
  Values combine_members(const Instruction& reduce, const Values& own) {
    const ScratchLayout layout(own, plan_.group_size);
    const auto offset = [&](std::size_t i, Term owner) {
      return owner * itemsize(own[i].type) + layout.starts[i];
    };
    const auto totals_of = [&](Term owner) {
      Values totals;
      for (std::size_t i = 0; i < own.size(); ++i) {
        totals.push_back(builder().load(scratch_, own[i].type, offset(i, owner)));
      }
      return totals;
    };
    const auto publish = [&](const Values& totals) {
      for (std::size_t i = 0; i < own.size(); ++i) {
        builder().store(scratch_, offset(i, item()), totals[i]);
      }
    };

    if (scratch_is_being_read_) barrier();
    publish(own);
    barrier();
    builder().loop(index(0), index(team_bits()), index(1), {}, [&](Value level, const Values&) {
      const Term half = index(plan_.team_size / 2) >> level;
      builder().if_(member() < half, [&] {
        const Values left = totals_of(item());
        publish(combine(reduce, left, totals_of(item() + half)));
        return Values{};
      });
      barrier();
      return Values{};
    });
    scratch_is_being_read_ = true;
    return totals_of(item() - member());
  }

  // Memory.

  void barrier() {
    builder().barrier();
    unordered_ = {};
    scratch_is_being_read_ = false;
  }

  /// In a logical kernel a row's steps follow each other; among members, only a barrier keeps a
  /// store from overtaking an earlier step's load, or a load an earlier step's store.
  void order_after_other_members(const Instruction& step) {
    Traffic traffic{is_load_of_written(step), contains(step, Op::store)};
    for (const ir::Region& region : step.regions) {
      walk(region, [&](const Instruction& inner) { traffic.loads |= is_load_of_written(inner); });
    }
    if ((traffic.stores && unordered_.loads) || (traffic.loads && unordered_.stores)) barrier();
    unordered_.loads |= traffic.loads;
    unordered_.stores |= traffic.stores;
  }

  bool is_load_of_written(const Instruction& instruction) const {
    return instruction.op == Op::load &&
           source().signature.buffers[instruction.access.buffer].written;
  }

  Values guarded_load(const Instruction& load) {
    const Values operands = mapped(load.operands);
    return builder().load(load.access, load.results.front().type,
                          static_cast<int>(load.results.size()), 1, operands[0],
                          term(operands[1]) & may_load_);
  }

  Values guarded_store(const Instruction& store) {
    const Values operands = mapped(store.operands);
    builder().store(store.access, operands[0], slice(operands, 2), term(operands[1]) & may_store_);
    return {};
  }

  const LoopNest* nest_;
  GpuPlan plan_;
  std::vector<std::int64_t> added_scalars_;
  std::uint32_t scratch_ = 0;
  Value may_load_;   ///< Whether this item reads written buffers.
  Value may_store_;  ///< Whether it performs the stores of the current step.
  // Since the last barrier:
  Traffic unordered_;
  bool scratch_is_being_read_ = false;
};

}  // namespace

Mapping map_to_gpu(const Problem& problem, const Target& target) {
  const LoopNest nest(problem);
  return GpuMapper(problem, nest, plan_for_gpu(nest, target)).apply();
}

}  // namespace kiln::codegen
