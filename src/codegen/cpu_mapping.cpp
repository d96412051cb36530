// Applies a CPU plan: turns a logical kernel into what one lane of one group does.
#include <algorithm>
#include <functional>
#include <map>

#include "codegen/cpu_memory.hpp"
#include "codegen/cpu_plan.hpp"
#include "codegen/cpu_tiles.hpp"
#include "codegen/keep_rows.hpp"
#include "codegen/mapping.hpp"
#include "codegen/merge_fields.hpp"
#include "codegen/regular_rows.hpp"
#include "core/arithmetic.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Hoisting;
using ir::Instruction;
using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;
using Binding = CpuPlan::Binding;

bool rounds_as_it_adds(const Instruction& reduction) {
  return any_instruction(reduction.regions[1], [](const Instruction& instruction) {
    return instruction.op == Op::relaxed_add ||
           (instruction.op == Op::add && is_floating(real_type(instruction.results[0].type)));
  });
}

class Mapper final : public ir::Rewriter {
 public:
  Mapper(const Problem& problem, const LoopNest& nest, const CpuPlan& plan)
      : Rewriter(problem.kernel), nest_(nest), plan_(plan) {}

  Mapping run_mapping() {
    mapping_.kernel = run();
    if (plan_.threaded && nest_.has_irregular_access()) {
      mapping_.kernel = specialise_rows(mapping_.kernel, plan_.lanes);
    }
    mapping_.shape = {.lanes = plan_.lanes};
    mapping_.grid.threaded = plan_.threaded;
    return std::move(mapping_);
  }

 private:
  using Step = ir::Builder::LoopBody;

  Values rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::parallel) {
      const bool is_root = &instruction == nest_.root().instruction;
      const std::vector<Range> ranges = is_root ? group_ranges() : whole_ranges(instruction);
      if (is_root && plan_.transpose) copy_tiles(*plan_.transpose, ranges);
      run_parallel(instruction, ranges, {});
      return {};
    }
    if (instruction.op == Op::reduce) return run_reduction(instruction);
    if (const auto tile = tiles_.find(&instruction); tile != tiles_.end())
      return {tile->second.read(root_index(plan_.transpose->dense_axis),
                                root_index(plan_.transpose->lane_axis))};
    if (std::ranges::count(plan_.streaming_stores, &instruction) == 0) return copy(instruction);
    Instruction streaming = instruction;
    streaming.access.streaming = true;
    return copy(streaming);
  }

  int number_of(const Instruction& loop) const {
    return static_cast<int>(&nest_.loop_of(loop) - nest_.loops().data());
  }

  Term add_scalar(std::int64_t number) {
    mapping_.added_scalars.push_back(number);
    return term(builder().add_scalar(builder().index_type()));
  }

  std::vector<Range> whole_ranges(const Instruction& loop) {
    std::vector<Range> ranges;
    ranges.reserve(loop.regions[0].parameters.size());
    for (std::size_t axis = 0; axis < loop.regions[0].parameters.size(); ++axis) {
      ranges.push_back({index(0), term(mapped(loop.operands[axis]))});
    }
    return ranges;
  }

  /// The block of each root axis that this group takes. Groups follow row-major order.
  std::vector<Range> group_ranges() {
    std::vector<Range> ranges = whole_ranges(*nest_.root().instruction);
    const std::vector<CpuPlan::Axis>& axes = plan_.loops[0];
    const auto is_blocked = [](const CpuPlan::Axis& axis) { return axis.block.has_value(); };
    Term rest = term(builder().group_id());
    for (auto axis = std::ssize(axes); axis-- > 0;) {
      const std::optional<std::int64_t> block = axes[axis].block;
      if (!block) continue;
      const std::int64_t count = divide_up(nest_.root().axes[axis].extent, *block);
      mapping_.grid.groups *= count;
      Term position = rest;
      if (std::any_of(axes.begin(), axes.begin() + axis, is_blocked)) {
        const Term blocks = add_scalar(count);
        position = rest % blocks;
        rest = rest / blocks;
      }
      const Term size = add_scalar(*block);
      const Term begin = position * size;
      ranges[axis] = {begin, (begin + size).apply(Op::minimum, ranges[axis].end)};
    }
    return ranges;
  }

  Values sweep(Binding binding, Range range, Values carried, const Step& step) {
    if (binding == Binding::serial) {
      return builder().loop(range.begin, range.end, index(1), carried, step, Hoisting::loads);
    }
    if (binding == Binding::lanes) return sweep_lanes(range, std::move(carried), step);
    const std::int64_t count = builder().as_integer(range.end).value();
    for (std::int64_t i = 0; i < count; ++i) carried = step(index(i), carried);
    return carried;
  }

  /// Whole steps, and then one with some lanes switched off.
  Values sweep_lanes(Range range, Values carried, const Step& step) {
    const Term lane = term(builder().lane_id());
    const Term length = range.end - range.begin;
    const Term tail = range.end - length % plan_.lanes;
    const std::optional<std::int64_t> known = builder().as_integer(length);
    const auto step_at = [&](Value base, const Values& state) { return step(lane + base, state); };
    if (known && *known / plan_.lanes == 1) {
      carried = step_at(range.begin, carried);
    } else if (!known || *known > plan_.lanes) {
      carried =
          builder().loop(range.begin, tail, index(plan_.lanes), carried, step_at, Hoisting::loads);
    }
    if (known && *known % plan_.lanes == 0) return carried;
    return builder().if_(
        lane + tail < range.end, [&] { return step_at(tail, carried); }, [&] { return carried; });
  }

  void run_parallel(const Instruction& loop, const std::vector<Range>& ranges,
                    const Values& indices) {
    const std::size_t axis = indices.size();
    if (axis == ranges.size()) {
      run_body(loop, indices);
      return;
    }
    const Step step = [&](Value i, const Values&) {
      if (plan_.transpose && number_of(loop) == 0 && axis == plan_.transpose->dense_axis) {
        for (const Instruction* load : plan_.transpose->loads)
          tiles_.at(load).prepare(i, plan_.lanes);
      }
      run_parallel(loop, ranges, ir::joined(indices, {i}));
      return Values{};
    };
    const Binding binding = plan_.loops[number_of(loop)][axis].binding;
    const auto overlap =
        std::ranges::find(plan_.overlaps, number_of(loop), &CpuPlan::Overlap::loop);
    if (binding != Binding::lanes || overlap == plan_.overlaps.end()) {
      sweep(binding, ranges[axis], {}, step);
      return;
    }
    Term shift = index(0);
    if (const Instruction* store = overlap->aligned_store) {
      const std::int64_t bytes = itemsize(store->operands[2].type) * std::ssize(fields_of(*store));
      const Term start = offset_at(*store, loop, ir::joined(indices, {index(0)}));
      shift = (start & (std::min<std::int64_t>(line_bytes, plan_.lanes * bytes) - 1)) / bytes;
    }
    sweep_overlapping(ranges[axis], term(mapped(loop.operands[axis])), shift, step);
  }

  /// Every step comes `shift` elements early, and is moved back within the axis.
  void sweep_overlapping(Range range, Term extent, Term shift, const Step& step) {
    const Term last = extent - plan_.lanes;
    const Term end = select(range.end < extent, range.end - shift, extent);
    const auto step_at = [&](Value base, const Values&) {
      const Term start = term(base).apply(Op::maximum, 0).apply(Op::minimum, last);
      return step(term(builder().lane_id()) + start, {});
    };
    builder().loop(range.begin - shift, end, index(plan_.lanes), {}, step_at, Hoisting::loads);
  }

  /// Where an access of the loop's own body lies, at these indices.
  Term offset_at(const Instruction& access, const Instruction& loop, const Values& indices) {
    map(loop.regions[0].parameters, indices);
    copy_operands(loop.regions[0], {access.operands[0]});
    return term(mapped(access.operands[0]));
  }

  Values run_body(const Instruction& loop, const Values& indices) {
    for (const auto& [number, load, distance] : plan_.prefetches) {
      if (number != number_of(loop)) continue;
      const Instruction& access = *load->instruction;
      Value& ahead = distances_[load];
      if (!ahead) ahead = add_scalar(distance);
      builder().load(
          {.buffer = access.access.buffer, .streaming = true}, real_type(access.results[0].type), 1,
          1, offset_at(access, *nest_.loops()[load->loop].instruction, indices) + ahead, {});
    }
    return expand(loop.regions[0], indices);
  }

  Values run_reduction(const Instruction& reduction) {
    Values totals = fold(reduction, {}, identities(reduction));
    if (!plan_.has_lanes(number_of(reduction))) return totals;
    for (int distance = plan_.lanes / 2; distance > 0; distance /= 2) {
      Values others;
      for (const Value total : totals) others.push_back(builder().shuffle_xor(total, distance));
      totals = combine(reduction, totals, others);
    }
    for (Value& total : totals) total = builder().first_lane(total);
    return totals;
  }

  /// Folds the axes after `indices` into `totals`.
  Values fold(const Instruction& reduction, const Values& indices, const Values& totals) {
    const std::size_t axis = indices.size();
    const LoopNest::Loop& loop = nest_.loop_of(reduction);
    if (axis == loop.axes.size()) return combine(reduction, totals, run_body(reduction, indices));

    const Binding binding = plan_.loops[number_of(reduction)][axis].binding;
    const Range range = whole_ranges(reduction)[axis];
    const Step step = [&](Value i, const Values& carried) {
      return fold(reduction, ir::joined(indices, {i}), carried);
    };
    const bool is_only_short_axis = loop.axes[axis].is_constant && axis + 1 == loop.axes.size();
    if (!rounds_as_it_adds(reduction) || is_only_short_axis)
      return sweep(binding, range, totals, step);

    const auto add_block = [&](Range block, const Values& sums) {
      return combine(reduction, sums, sweep(binding, block, identities(reduction), step));
    };
    if (loop.axes[axis].is_constant) return add_block(range, totals);
    const Term size = index(terms_per_block * (binding == Binding::lanes ? plan_.lanes : 1));
    return builder().loop(
        range.begin, range.end, size, totals,
        [&](Value begin, const Values& sums) {
          return add_block({term(begin), (size + begin).apply(Op::minimum, range.end)}, sums);
        },
        Hoisting::loads);
  }

  Value root_index(std::size_t axis) const {
    return mapped(nest_.root().instruction->regions[0].parameters[axis]);
  }

  /// Reads each tile along its dense axis, so that the gathers across it stay in the cache.
  void copy_tiles(const CpuPlan::Transpose& transpose, const std::vector<Range>& ranges) {
    const ir::Region& body = nest_.root().instruction->regions[0];
    const Range across = ranges[transpose.lane_axis];
    const Range along = ranges[transpose.dense_axis];
    Values indices;
    for (const Range& range : ranges) indices.push_back(range.begin);

    for (const Instruction* load : transpose.loads) {
      const CpuTile tile(builder(), transpose, load->results[0].type, along, across);
      sweep(Binding::serial, across, {}, [&](Value row, const Values&) {
        return sweep(Binding::lanes, along, {}, [&](Value column, const Values&) {
          indices[transpose.lane_axis] = row;
          indices[transpose.dense_axis] = column;
          map(body.parameters, indices);
          copy_operands(body, load->operands);
          tile.write(column, row, copy(*load).front());
          return Values{};
        });
      });
      tiles_.emplace(load, tile);
    }
  }

  /// Copies those of the region's instructions that lead to the values.
  void copy_operands(const ir::Region& region, const Values& values) {
    for (const Instruction& earlier : region.body) {
      if (std::ranges::find_first_of(earlier.results, values) == earlier.results.end()) continue;
      copy_operands(region, earlier.operands);
      map(earlier.results, copy(earlier));
    }
  }

  const LoopNest& nest_;
  const CpuPlan& plan_;
  std::map<const Instruction*, CpuTile> tiles_;
  std::map<const LoopNest::Access*, Value> distances_;
  Mapping mapping_;
};

}  // namespace

Mapping map_to_cpu(const Problem& problem, const Target& target) {
  const LoopNest nest(problem);
  if (const auto merged = merge_fields(problem, nest, target)) return map_to_cpu(*merged, target);
  const CpuPlan plan = plan_for_cpu(problem, nest, target);
  // Lanes across rows would each need a row of their own.
  if (const auto kept = plan.has_lanes(0) ? std::nullopt : keep_rows(problem, nest)) {
    const LoopNest kept_nest(*kept);
    const CpuPlan kept_plan = plan_for_cpu(*kept, kept_nest, target);
    if (!kept_plan.has_lanes(0)) return Mapper(*kept, kept_nest, kept_plan).run_mapping();
  }
  return Mapper(problem, nest, plan).run_mapping();
}

}  // namespace kiln::codegen
