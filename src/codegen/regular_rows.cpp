// Tests each row ahead of its body, and rebuilds the body with ramps for the values that are such.
#include "codegen/regular_rows.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "codegen/ramps.hpp"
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

/// The values that an instruction is the faster for knowing as ramps.
Values wanted_by(const Instruction& instruction) {
  const Op op = instruction.op;
  if (is_access(op) || op == Op::loop || op == Op::if_)
    return ir::slice(instruction.operands, 0, 2);
  const bool divides = is_integer_division(op) || op == Op::floor_divide || op == Op::remainder;
  return divides ? instruction.results : Values{};
}

class RowSpecialiser final : public ir::Rewriter {
 public:
  RowSpecialiser(const ir::Kernel& kernel, int lanes)
      : Rewriter(kernel), uniformity_(kernel), lanes_(lanes), definitions_(kernel) {}

 private:
  enum class Place : std::uint8_t { outside_rows, regular_row, other_row };
  using Ramps = std::map<std::uint32_t, Ramp>;

  /// The search for ramps at the start of one loop's body.
  struct Search {
    RampBuilder ramps;
    std::unordered_set<std::uint32_t> ahead;  ///< The values that the body has yet to compute.
    std::unordered_set<std::uint32_t> failed;
  };

  Values rewrite(const Instruction& instruction) override {
    if (place_ == Place::other_row) return copy(instruction);
    if (instruction.op == Op::loop && (place_ == Place::regular_row || is_over_rows(instruction))) {
      return specialise_loop(instruction);
    }
    if (!is_scalar_op(instruction.op)) return copy(instruction);
    const auto known = ramps_.find(instruction.results.front().id);
    return known == ramps_.end() ? copy(instruction) : Values{spread(known->second)};
  }

  bool is_a(Value value, Op op) const { return definitions_.of(value, op) != nullptr; }

  bool is_over_rows(const Instruction& loop) {
    const Region& body = loop.regions.front();
    const auto is_lane = [&](Value value) { return is_a(value, Op::lane_id); };
    const auto starts_row = [&](const Instruction& instruction) {
      return instruction.op == Op::add && std::ranges::any_of(instruction.operands, is_lane) &&
             std::ranges::count(instruction.operands, body.parameters.front()) > 0;
    };
    return builder().as_integer(mapped(loop.operands[2])) == lanes_ &&
           std::ranges::any_of(body.body, starts_row);
  }

  Value spread(Ramp ramp) {
    if (ramp.stride == 0) return ramp.base;
    return ramp.base + term(builder().lane_id()).cast(ramp.base.type) * ramp.stride;
  }

  Values specialise_loop(const Instruction& loop) {
    const Region& body = loop.regions.front();
    const Values operands = mapped(loop.operands);
    const auto known = ramps_.find(loop.operands[0].id);
    if (known != ramps_.end() && known->second.stride > 0 &&
        uniformity_.is_uniform(loop.operands[1]) && uniformity_.is_uniform(loop.operands[2])) {
      return peel(loop, known->second);
    }
    if (place_ == Place::outside_rows && is_one_long_row(body) && assumes_anything(body, operands))
      return specialise_runs(loop);
    return builder().loop(
        operands[0], operands[1], operands[2], ir::slice(operands, 3),
        [&](Value position, const Values& carried) {
          return specialise_body(body, ir::joined({position}, carried), ramps_);
        },
        static_cast<ir::Hoisting>(loop.immediate));
  }

  /// Whether the body sees only the sum of the index and the lane, so that any rows on end are like
  /// one row of more lanes.
  bool is_one_long_row(const Region& body) const {
    const auto is_half = [&](Value value) {
      return value == body.parameters.front() || is_a(value, Op::lane_id);
    };
    bool is_long = std::ranges::none_of(body.yields, is_half);
    walk(body, [&](const Instruction& instruction) {
      const auto halves = std::ranges::count_if(instruction.operands, is_half);
      const bool is_sum = instruction.op == Op::add && halves == 2 &&
                          instruction.operands[0] != instruction.operands[1];
      const auto yields_half = [&](const Region& inner) {
        return std::ranges::any_of(inner.yields, is_half);
      };
      is_long = is_long && (halves == 0 || is_sum) && instruction.op != Op::first_lane &&
                std::ranges::none_of(instruction.regions, yields_half);
    });
    return is_long;
  }

  bool assumes_anything(const Region& body, const Values& operands) {
    return !builder().as_integer(search_run(body, operands[0], index(1)).first);
  }

  /// Whether so many rows from `start` on are regular, and the ramps of the first.
  std::pair<Value, Ramps> search_run(const Region& body, Value start, Term rows) {
    map({body.parameters.front()}, {start});
    const Value holds = search_body(body, rows, ir::slice(body.parameters, 1));
    return {holds, std::exchange(ramps_, {})};
  }

  /// Irregular rows are mostly at the ends. So it tries one row, all, all but one, and then halves.
  Term count_regular_rows(const Region& body, Term start, Term end) {
    const Term all = ((end - start + (lanes_ - 1)) / lanes_)
                         .apply(Op::minimum, RampBuilder::max_length / lanes_);
    const auto is_open = [&](const Values& state) -> Value { return term(state[0]) < state[1]; };
    const auto attempt = [&](const Values& state) -> Values {
      const Term rows = term(state[1]);
      const Term holds = term(search_run(body, start, rows).first);
      const Term more = select(equal(rows, 1), all, rows);
      const Term fewer = select(equal(rows, all), rows - 1, rows >> 1);
      return {select(holds, rows, term(state[0])), select(holds, more, fewer)};
    };
    return term(builder().while_({index(0), index(1)}, is_open, attempt)[0]);
  }

  /// Tests once for each run of regular rows.
  Values specialise_runs(const Instruction& loop) {
    const Region& body = loop.regions.front();
    const Values operands = mapped(loop.operands);
    const Term end = term(operands[1]);
    const auto advance = [&](const Values& state) {
      const Term start = term(state[0]);
      const Term stop = start + count_regular_rows(body, start, end) * lanes_;
      const auto run = [&] {
        const Ramps first = search_run(body, start, index(1)).second;
        const auto step = [&](Value position, const Values& carried) {
          ramps_ = first;
          for (auto& [id, ramp] : ramps_) {
            if (ramp.stride == 0) continue;
            ramp.base = ramp.base + (position - start).cast(ramp.base.type) * ramp.stride;
          }
          Values yields = expand_in(Place::regular_row, body, ir::joined({position}, carried));
          ramps_.clear();
          return yields;
        };
        return ir::joined({stop}, builder().loop(start, stop, operands[2], ir::slice(state, 1),
                                                 step, static_cast<ir::Hoisting>(loop.immediate)));
      };
      return builder().if_(start < stop, run, [&] {
        return ir::joined({start + lanes_}, expand_in(Place::other_row, body, state));
      });
    };
    const auto goes_on = [&](const Values& state) -> Value { return state[0] < end; };
    return ir::slice(
        builder().while_(ir::joined({operands[0]}, ir::slice(operands, 3)), goes_on, advance), 1);
  }

  /// Where each lane starts at its own index, the steps that all of them make need no mask.
  Values peel(const Instruction& loop, Ramp begin) {
    const Region& body = loop.regions.front();
    const Values operands = mapped(loop.operands);
    const std::int64_t span = begin.stride * (lanes_ - 1);
    const Term lowest = term(builder().identity(Op::maximum, builder().index_type()));
    const Term whole_end = term(operands[1]).apply(Op::maximum, lowest + span) - span;
    const auto whole_step = [&](Value base, const Values& carried) {
      const Ramp position{base, begin.stride};
      Ramps known = ramps_;
      known[body.parameters.front().id] = position;
      const Values arguments = ir::joined({spread(position)}, ir::slice(carried, 1));
      return ir::joined({term(base) + operands[2]},
                        specialise_body(body, arguments, std::move(known)));
    };
    const Values reached =
        builder().loop(begin.base, whole_end, operands[2],
                       ir::joined({begin.base}, ir::slice(operands, 3)), whole_step);
    const auto last_step = [&](Value position, const Values& carried) {
      return expand_in(Place::other_row, body, ir::joined({position}, carried));
    };
    return builder().loop(spread({reached[0], begin.stride}), operands[1], operands[2],
                          ir::slice(reached, 1), last_step);
  }

  Values expand_in(Place place, const Region& body, const Values& arguments) {
    const Place outer = std::exchange(place_, place);
    Values yields = expand(body, arguments);
    place_ = outer;
    return yields;
  }

  Values specialise_body(const Region& body, const Values& arguments, Ramps known) {
    std::swap(ramps_, known);
    map(body.parameters, arguments);
    Values yields = builder().if_(
        search_body(body, index(1), {}),
        [&] { return expand_in(Place::regular_row, body, arguments); },
        [&] { return expand_in(Place::other_row, body, arguments); });
    std::swap(ramps_, known);
    return yields;
  }

  /// Records the body's ramps, none of which comes from `unknown`, and returns whether they hold.
  Value search_body(const Region& body, Term rows, const Values& unknown) {
    Search search{{builder(), lanes_, rows}};
    for (const Value value : unknown) search.ahead.insert(value.id);
    walk(body, [&](const Instruction& instruction) {
      for (const Value result : instruction.results) search.ahead.insert(result.id);
      for (const Region& inner : instruction.regions) {
        for (const Value parameter : inner.parameters) search.ahead.insert(parameter.id);
      }
    });
    walk(body, [&](const Instruction& instruction) {
      for (const Value value : wanted_by(instruction)) find(value, search);
    });
    return search.ramps.holds();
  }

  /// Records the ramps of the value and of all that it is computed from.
  std::optional<Ramp> find(Value value, Search& search) {
    if (const auto known = ramps_.find(value.id); known != ramps_.end()) return known->second;
    if (!search.ahead.contains(value.id) && uniformity_.is_uniform(value))
      return Ramp{mapped(value)};
    if (is_a(value, Op::lane_id)) return Ramp{index(0), 1};
    const Instruction* definition = definitions_.of(value);
    if (definition == nullptr || search.failed.contains(value.id)) return std::nullopt;
    const bool takes_first = definition->op == Op::first_lane;
    if (!is_scalar_op(definition->op) && !takes_first) return std::nullopt;

    std::vector<Ramp> operands;
    for (const Value operand : definition->operands) {
      if (const std::optional<Ramp> ramp = find(operand, search)) operands.push_back(*ramp);
    }
    std::optional<Ramp> ramp;
    if (operands.size() == definition->operands.size()) {
      ramp = takes_first ? Ramp{operands[0].base}
                         : search.ramps.apply(definition->op, value.type, operands);
    }
    if (ramp) {
      ramps_[value.id] = *ramp;
    } else {
      search.failed.insert(value.id);
    }
    return ramp;
  }

  Uniformity uniformity_;
  int lanes_;
  ir::Definitions definitions_;
  Place place_ = Place::outside_rows;
  Ramps ramps_;  ///< By value: what holds in the regular row that is being built.
};

}  // namespace

ir::Kernel specialise_rows(const ir::Kernel& kernel, int lanes) {
  return lanes == 1 ? kernel : RowSpecialiser(kernel, lanes).run();
}

}  // namespace kiln::codegen
