// Splits a kernel at its barriers, and gives each value a home on one side of the item loops.
#include "codegen/item_loops.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "codegen/group_ops.hpp"
#include "codegen/uniformity.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Term;
using ir::Value;
using ir::Values;

/// The most additions' worth of work that is repeated to spare a store and a load.
constexpr int recomputation_limit = 8;

// Instructions that differ between items wait in `stretch_` until something must come after them,
// and then become one loop. The others are built at once, outside it.
class ItemLoops : public ir::Rewriter {
 public:
  ItemLoops(const ir::Kernel& kernel, int items, int lanes)
      : Rewriter(kernel),
        uniformity_(kernel, Among::items),
        within_row_(kernel, Among::lanes),
        items_(items),
        lanes_(lanes),
        homes_(kernel.value_count),
        use_counts_(kernel.value_count) {
    for (const Instruction& instruction : kernel.body.body) {
      for (const Value value : uses(instruction)) ++use_counts_[value.id];
    }
  }

  ir::Kernel split() {
    place(source().body, {});
    return builder().finish();
  }

 private:
  /// Where to find a value that is defined outside barrier-free control flow.
  struct Home {
    bool per_item = false;
    const Instruction* recipe = nullptr;  ///< If it is computed wherever it is needed.
    int recipe_cost = 0;
    std::optional<std::uint32_t> buffer;  ///< If it is stored, with one element for each item.
  };

  Values rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::lane_id) return {lane()};
    return instruction.op == Op::item_id ? Values{item_} : copy(instruction);
  }

  /// Builds a region that the whole group runs, and hands its yields over to `targets`.
  Values place(const Region& region, const Values& targets) {
    // A last barrier is left to `hand_over`, which then needs no loop of its own.
    const bool ends_in_barrier = !region.body.empty() && region.body.back().op == Op::barrier;
    for (const Instruction& instruction :
         std::span(region.body).first(region.body.size() - (ends_in_barrier ? 1 : 0))) {
      if (awaits_reduction(uses(instruction))) close_stretch();
      if (instruction.op == Op::barrier) {
        close_stretch();
      } else if (is_group_op(instruction.op)) {
        homes_[instruction.results.front().id].per_item = instruction.op == Op::group_scan;
        stretch_.push_back(&instruction);
        folds_.push_back(&instruction);
      } else if (ir::synchronises(instruction)) {
        place_control(instruction);
      } else if (is_per_item(instruction)) {
        defer(instruction);
      } else {
        if (must_follow_stretch(instruction)) close_stretch();
        visit(instruction);
      }
    }
    return hand_over(region.yields, targets);
  }

  /// Whether any of the values is known only when the stretch has run for all items.
  bool awaits_reduction(const Values& values) const {
    return std::ranges::any_of(folds_, [&](const Instruction* fold) {
      return fold->op == Op::group_reduce && std::ranges::count(values, fold->results.front()) > 0;
    });
  }

  bool is_per_item(const Instruction& instruction) const {
    return ir::has_effects(instruction) || ir::contains(instruction, Op::item_id) ||
           ir::contains(instruction, Op::lane_id) ||
           std::ranges::any_of(uses(instruction),
                               [&](Value used) { return homes_[used.id].per_item; });
  }

  bool must_follow_stretch(const Instruction& instruction) const {
    const auto reads_written = [&](const Instruction& inner) {
      return inner.op == Op::load && source().signature.buffers[inner.access.buffer].written;
    };
    const auto writes = [](const Instruction* waiting) { return ir::has_effects(*waiting); };
    return any_instruction(instruction, reads_written) && std::ranges::any_of(stretch_, writes);
  }

  void defer(const Instruction& instruction) {
    if (const std::optional<int> cost = recomputation_cost(instruction)) {
      homes_[instruction.results.front().id] = {true, &instruction, *cost, {}};
      return;
    }
    for (const Value result : instruction.results) homes_[result.id].per_item = true;
    stretch_.push_back(&instruction);
  }

  std::optional<int> recomputation_cost(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (op == Op::item_id || op == Op::lane_id || op == Op::first_lane) return 0;
    if (!ir::is_scalar_op(op)) return std::nullopt;
    int cost = info(instruction.op).cost;
    for (const Value operand : instruction.operands) {
      const Home& home = homes_[operand.id];
      if (home.per_item && home.recipe == nullptr) return std::nullopt;
      cost += home.recipe_cost;
    }
    // This is scalar work, and a stored copy would turn dense accesses into gathers.
    if (within_row_.of(instruction.results.front()) != Variation::varying) return 0;
    return cost <= recomputation_limit ? std::optional(cost) : std::nullopt;
  }

  // Control flow around barriers. It carries its uniform values itself; the rest lie in buffers.

  void place_control(const Instruction& instruction) {
    const Values& results = instruction.results;
    for (const Value result : results) {
      if (!uniformity_.is_uniform(result))
        homes_[result.id] = {true, nullptr, 0, add_buffer(result)};
    }
    const Values shared =
        instruction.op == Op::if_ ? place_if(instruction) : place_loop(instruction);
    receive(results, results, shared);
  }

  Values place_if(const Instruction& instruction) {
    close_stretch();
    return builder().if_(
        shared_value(instruction.operands.front()),
        [&] { return place(instruction.regions.front(), instruction.results); },
        [&] { return place(instruction.regions.back(), instruction.results); });
  }

  Values place_loop(const Instruction& instruction) {
    const Values& operands = instruction.operands;
    const Values& results = instruction.results;
    const Region& body = instruction.regions.back();
    const Values initial =
        hand_over(ir::slice(operands, operands.size() - results.size()), results);
    const auto step = [&](const Values& shared) {
      receive(ir::slice(body.parameters, body.parameters.size() - results.size()), results, shared);
      return place(body, results);
    };
    if (instruction.op == Op::while_) {
      const Region& test = instruction.regions.front();
      const auto condition = [&](const Values& shared) {
        receive(test.parameters, results, shared);
        return place(test, test.yields).front();
      };
      return builder().while_(initial, condition, step);
    }
    const Values bounds{shared_value(operands[0]), shared_value(operands[1]),
                        shared_value(operands[2])};
    const auto indexed_step = [&](Value index, const Values& shared) {
      map({body.parameters.front()}, {index});
      return step(shared);
    };
    return builder().loop(bounds[0], bounds[1], bounds[2], initial, indexed_step,
                          static_cast<ir::Hoisting>(instruction.immediate));
  }

  /// Closes the stretch. Values whose targets vary go to their buffers; the others are returned.
  Values hand_over(const Values& values, const Values& targets) {
    Values copied;
    Values copy_targets;
    Values shared;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (uniformity_.is_uniform(targets[i])) {
        shared.push_back(values[i]);
      } else {
        copied.push_back(values[i]);
        copy_targets.push_back(targets[i]);
      }
    }
    close_stretch(copied, copy_targets);
    for (Value& value : shared) value = shared_value(value);
    return shared;
  }

  /// Makes `values` stand for what was handed over to `targets`.
  void receive(const Values& values, const Values& targets, const Values& shared) {
    auto next = shared.begin();
    for (std::size_t i = 0; i < values.size(); ++i) {
      homes_[values[i].id] = homes_[targets[i].id];
      if (uniformity_.is_uniform(targets[i])) map({values[i]}, {*next++});
    }
  }

  /// A uniform value, outside the item loops. If each item computed it, the first one's serves.
  Value shared_value(Value value) {
    start_item(builder().index(0));
    return fetch(value);
  }

  // The item loops.

  /// Builds the waiting instructions, and then copies `values` to the buffers of `targets`.
  void close_stretch(const Values& values = {}, const Values& targets = {}) {
    if (awaits_reduction(values)) close_stretch();
    if (stretch_.empty() && values.empty()) return;
    const Values kept = outliving_values(values);
    for (const Value value : kept) homes_[value.id].buffer = add_buffer(value);

    Values identities;
    for (const Instruction* fold : folds_) {
      identities.push_back(
          builder().identity(static_cast<Op>(fold->immediate), fold->results.front().type));
    }
    const Values totals = for_each_item(identities, [&](Values carried) {
      auto total = carried.begin();
      for (const Instruction* instruction : stretch_) {
        for (const Value used : uses(*instruction)) fetch(used);
        if (is_group_op(instruction->op)) {
          *total = fold_row(*instruction, term(*total));
          ++total;
        } else {
          visit(*instruction);
        }
        for (const Value result : instruction->results) at_hand_.insert(result.id);
      }
      // All are read before any is written, since carried values may swap places.
      for (const Value value : values) fetch(value);
      for (const Value value : kept) keep(value, value);
      for (std::size_t i = 0; i < values.size(); ++i) keep(values[i], targets[i]);
      return carried;
    });
    for (std::size_t i = 0; i < folds_.size(); ++i) {
      if (folds_[i]->op != Op::group_reduce) continue;
      const Term total =
          fold_lanes(static_cast<Op>(folds_[i]->immediate), term(totals[i]), lane(), lanes_).total;
      map(folds_[i]->results, {builder().first_lane(total)});
    }
    stretch_.clear();
    folds_.clear();
  }

  /// Takes a row into a running total: of each lane for a reduction, and of them all for a scan.
  Value fold_row(const Instruction& fold, Term total) {
    const auto op = static_cast<Op>(fold.immediate);
    const Term value = term(mapped(fold.operands.front()));
    if (fold.op == Op::group_reduce) return total.apply(op, value);
    const LaneFold row = fold_lanes(op, value, lane(), lanes_);
    map(fold.results, {total.apply(op, row.before)});
    return total.apply(op, builder().first_lane(row.total));
  }

  /// The stretch's results that have uses beyond it and beyond `copied`.
  Values outliving_values(const Values& copied) const {
    std::unordered_map<std::uint32_t, int> uses_here;
    for (const Value value : copied) ++uses_here[value.id];
    for (const Instruction* instruction : stretch_) {
      for (const Value used : uses(*instruction)) ++uses_here[used.id];
    }
    Values values;
    for (const Instruction* instruction : stretch_) {
      for (const Value result : instruction->results) {
        if (homes_[result.id].per_item && uses_here[result.id] < use_counts_[result.id]) {
          values.push_back(result);
        }
      }
    }
    return values;
  }

  Values for_each_item(const Values& initial, const ir::Builder::Function& body) {
    const auto row = [&](Value first, const Values& carried) {
      start_item(first + lane());
      return body(carried);
    };
    const int rest = items_ % lanes_;
    const Term whole_rows_end = index(items_ - rest);
    Values last = builder().loop(index(0), whole_rows_end, index(lanes_), initial, row);
    if (rest == 0) return last;
    return builder().if_(
        lane() < rest, [&] { return row(whole_rows_end, last); }, [&] { return last; });
  }

  Term lane() { return lanes_ == 1 ? index(0) : term(builder().lane_id()); }

  void start_item(Value item) {
    item_ = item;
    at_hand_.clear();
  }

  /// Makes the current item's value available, and returns it.
  Value fetch(Value value) {
    const Home& home = homes_[value.id];
    if (!home.per_item || !at_hand_.insert(value.id).second) return mapped(value);
    if (home.recipe != nullptr) {
      for (const Value operand : home.recipe->operands) fetch(operand);
      visit(*home.recipe);
    } else {
      map({value}, {builder().load(home.buffer.value(), value.type, item_offset(value))});
    }
    return mapped(value);
  }

  void keep(Value value, Value target) {
    builder().store(homes_[target.id].buffer.value(), item_offset(value), mapped(value));
  }

  Value item_offset(Value value) { return term(item_) * itemsize(value.type); }

  std::uint32_t add_buffer(Value value) {
    return builder().add_buffer({.space = ir::Space::local,
                                 .written = true,
                                 .bytes = std::int64_t{items_} * itemsize(value.type)});
  }

  Uniformity uniformity_;
  Uniformity within_row_;
  int items_;
  int lanes_;
  std::vector<Home> homes_;
  std::vector<int> use_counts_;
  std::vector<const Instruction*> stretch_;
  std::vector<const Instruction*> folds_;  ///< The stretch's reductions and scans.
  Value item_;
  std::unordered_set<std::uint32_t> at_hand_;  ///< What has been mapped for the current item.
};

/// A group that is one row runs in lock step, so its barriers have nothing to wait for.
class SingleRow final : public ir::Rewriter {
 public:
  SingleRow(const ir::Kernel& kernel, int lanes) : Rewriter(kernel), lanes_(lanes) {}

 private:
  Values rewrite(const Instruction& instruction) override {
    const Term lane = lanes_ == 1 ? index(0) : term(builder().lane_id());
    if (instruction.op == Op::barrier) return {};
    if (instruction.op == Op::item_id || instruction.op == Op::lane_id) return {lane};
    if (!is_group_op(instruction.op)) return copy(instruction);
    const LaneFold row = fold_lanes(static_cast<Op>(instruction.immediate),
                                    term(mapped(instruction.operands.front())), lane, lanes_);
    return {instruction.op == Op::group_scan ? Value(row.before) : builder().first_lane(row.total)};
  }

  int lanes_;
};

}  // namespace

ir::Kernel loop_over_items(const ir::Kernel& kernel, int items, int lanes) {
  return items == lanes ? SingleRow(kernel, lanes).run() : ItemLoops(kernel, items, lanes).split();
}

}  // namespace kiln::codegen
