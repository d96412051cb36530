// Walks a scalar kernel, keeping its uniform control flow and turning the rest into masks.
#include "codegen/vectorise.hpp"

#include <stdexcept>
#include <utility>

#include "codegen/flatten_branches.hpp"
#include "codegen/uniformity.hpp"
#include "codegen/vectorise_lanes.hpp"
#include "core/format.hpp"

namespace kiln::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Region;
using ir::Value;
using ir::Values;

LanesList from(const LanesList& list, std::size_t begin) {
  return {list.data() + begin, list.data() + list.size()};
}

LanesList prepended(Lanes first, LanesList rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

class Vectoriser {
 public:
  Vectoriser(const ir::Kernel& source, int lanes)
      : uniformity_(source),
        builder_(source.signature),
        lanes_(builder_, lanes),
        is_scalar_(lanes == 1),
        mapped_(source.value_count),
        is_used_(used_values(source)) {}

  ir::Kernel run(const Region& body) {
    expand(body, {});
    return builder_.finish();
  }

 private:
  LanesList mapped(const Values& values) const {
    LanesList list;
    for (const Value value : values) list.push_back(mapped_[value.id]);
    return list;
  }

  void map(const Values& values, const LanesList& list) {
    for (std::size_t i = 0; i < values.size(); ++i) mapped_[values[i].id] = list[i];
  }

  LanesList expand(const Region& region, const LanesList& arguments) {
    map(region.parameters, arguments);
    for (const Instruction& instruction : region.body) {
      const LanesList operands = mapped(instruction.operands);
      map(instruction.results, instruction.regions.empty() ? widen(instruction, operands)
                                                           : control(instruction, operands));
    }
    return mapped(region.yields);
  }

  LanesList widen(const Instruction& instruction, const LanesList& operands) {
    const Op op = instruction.op;
    const Value result = instruction.results.empty() ? Value{} : instruction.results.front();
    if (ir::is_scalar_op(op)) {
      return {uniformity_.of(result) == Variation::linear
                  ? lanes_.apply_linear(op, result.type, operands)
                  : lanes_.apply(op, result.type, operands)};
    }
    switch (op) {
      case Op::constant: return {{builder_.constant_bits(result.type, instruction.immediate)}};
      case Op::scalar: return {{builder_.scalar(instruction.immediate)}};
      case Op::group_id: return {{builder_.group_id()}};
      case Op::lane_id: return {lanes_.lane_id()};
      case Op::load:
        return lanes_.load(instruction.access, result.type,
                           static_cast<int>(instruction.results.size()), operands[0], operands[1]);
      case Op::store:
        lanes_.store(instruction.access, operands[0], from(operands, 2), operands[1]);
        return {};
      case Op::atomic:
        return {lanes_.atomic(static_cast<ir::Atomic>(instruction.immediate), instruction.access,
                              operands[0], from(operands, 2), operands[1])};
      case Op::shuffle_xor:
        if (operands[0].is_uniform()) return operands;
        return {{builder_.shuffle_xor(lanes_.vector(operands[0]),
                                      static_cast<int>(instruction.immediate))}};
      case Op::first_lane: {
        const Value value = operands[0].value;
        return {{value.lanes == 1 ? value : builder_.first_lane(value)}};
      }
      default: fail<std::logic_error>("vectorise: a kernel for lanes has no {}", info(op).name);
    }
  }

  LanesList control(const Instruction& instruction, const LanesList& operands) {
    const bool diverges = !is_scalar_ && uniformity_.diverges(instruction);
    switch (instruction.op) {
      case Op::if_:
        return diverges ? masked_if(instruction, operands[0]) : plain_if(instruction, operands[0]);
      case Op::loop:
        return diverges ? masked_loop(instruction, operands) : plain_loop(instruction, operands);
      default:
        return diverges ? masked_while(instruction, operands) : plain_while(instruction, operands);
    }
  }

  // What passes from region to region is a vector if the source's value varies, and otherwise a
  // scalar. A linear value passes its base alone, since its stride is known on both sides.

  Values pack(const LanesList& list, const Values& sources) {
    Values values;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const bool varies = uniformity_.of(sources[i]) == Variation::varying;
      values.push_back(varies ? lanes_.vector(list[i]) : list[i].value);
    }
    return values;
  }

  /// `like` is any of the lists that were packed.
  static LanesList unpack(const Values& values, const LanesList& like) {
    LanesList list;
    for (std::size_t i = 0; i < values.size(); ++i) {
      list.push_back({values[i], values[i].lanes == 1 ? like[i].stride : Value{}});
    }
    return list;
  }

  LanesList plain_if(const Instruction& instruction, Lanes condition) {
    LanesList yields;
    const auto side = [&](const Region& region) {
      yields = expand(region, {});
      return pack(yields, instruction.results);
    };
    const Values results = builder_.if_(
        condition.value, [&] { return side(instruction.regions.front()); },
        [&] { return side(instruction.regions.back()); });
    return unpack(results, yields);
  }

  LanesList plain_loop(const Instruction& instruction, const LanesList& operands) {
    const LanesList initial = from(operands, 3);
    const auto body = [&](Value index, const Values& carried) {
      return pack(expand(instruction.regions.front(), prepended({index}, unpack(carried, initial))),
                  instruction.results);
    };
    return unpack(builder_.loop(operands[0].value, operands[1].value, operands[2].value,
                                pack(initial, instruction.results), body,
                                static_cast<ir::Hoisting>(instruction.immediate)),
                  initial);
  }

  LanesList plain_while(const Instruction& instruction, const LanesList& initial) {
    const auto condition = [&](const Values& carried) {
      return expand(instruction.regions.front(), unpack(carried, initial)).front().value;
    };
    const auto body = [&](const Values& carried) {
      return pack(expand(instruction.regions.back(), unpack(carried, initial)),
                  instruction.results);
    };
    return unpack(builder_.while_(pack(initial, instruction.results), condition, body), initial);
  }

  // The second side blends its results into the first's, so that skipping it skips the blend too.
  // A cheap side goes first, and needs no test.
  LanesList masked_if(const Instruction& instruction, Lanes condition) {
    struct Side {
      const Region* region;
      Value mask;
    };
    Side first{&instruction.regions.front(), lanes_.active(condition)};
    Side second{&instruction.regions.back(),
                lanes_.active(lanes_.apply(Op::bit_not, DType::bool_, {condition}))};
    if (is_cheap_to_speculate(*second.region)) std::swap(first, second);

    const auto run = [&](Side side) {
      return lanes_.under(side.mask,
                          [&] { return pack(expand(*side.region, {}), instruction.results); });
    };
    const auto zeros = [&] {
      LanesList list;
      for (const Value result : instruction.results)
        list.push_back({builder_.integer(result.type, 0)});
      return pack(list, instruction.results);
    };
    const Values earlier =
        is_cheap_to_speculate(*first.region)
            ? run(first)
            : builder_.if_(builder_.any_lane(first.mask), [&] { return run(first); }, zeros);
    const auto both = [&] { return builder_.select(second.mask, run(second), earlier); };
    const Values results =
        is_cheap_to_speculate(*second.region)
            ? both()
            : builder_.if_(builder_.any_lane(second.mask), both, [&] { return Values(earlier); });
    return unpack(results, LanesList(results.size()));
  }

  /// A result's position among a loop's results, in its state, and among what it carries.
  struct Kept {
    std::size_t result;
    std::size_t source;
    std::size_t slot;
  };

  using Test = std::function<Lanes(const LanesList&)>;
  using Step = std::function<LanesList(const LanesList&)>;

  /// Steps while the test holds in any lane, and returns the loop's results. They are what its
  /// state ends with. Finished lanes keep only those that are used later.
  LanesList iterate(const Instruction& loop, const LanesList& initial, const Test& test,
                    const Step& step) {
    const Values& sources = loop.regions.back().parameters;
    // What is carried is the state, vectors for those results that are scalars in it, and then the
    // mask, since a body cannot see its condition's values.
    Values start = pack(initial, sources);
    std::vector<Kept> kept;
    for (std::size_t result = 0; result < loop.results.size(); ++result) {
      if (!is_used_[loop.results[result].id]) continue;
      const std::size_t source = initial.size() - loop.results.size() + result;
      const bool is_vector = uniformity_.of(sources[source]) == Variation::varying;
      kept.push_back({result, source, is_vector ? source : start.size()});
      if (!is_vector) start.push_back(lanes_.vector(initial[source]));
    }
    const auto state_in = [&](const Values& carried) {
      return unpack(ir::slice(carried, 0, initial.size()), initial);
    };
    const auto tested = [&](const Values& carried) {
      return ir::joined(carried, {lanes_.active(test(state_in(carried)))});
    };
    const auto any = [&](const Values& carried) { return builder_.any_lane(carried.back()); };
    const auto body = [&](const Values& carried) {
      return lanes_.under(carried.back(), [&] {
        const LanesList state = step(state_in(carried));
        Values next = pack(state, sources);
        next.resize(start.size());
        for (const Kept& value : kept) {
          next[value.slot] = builder_.apply(
              Op::select, carried.back(), lanes_.vector(state[value.source]), carried[value.slot]);
        }
        return tested(next);
      });
    };
    const Values last = builder_.while_(tested(start), any, body);
    LanesList results(loop.results.size());
    for (const Kept& value : kept) results[value.result] = {last[value.slot]};
    return results;
  }

  // The index runs on in finished lanes, where nothing reads it, and so stays uniform or linear.
  LanesList masked_loop(const Instruction& instruction, const LanesList& operands) {
    const Region& body = instruction.regions.front();
    const Value index = body.parameters.front();
    const auto test = [&](const LanesList& state) {
      return lanes_.apply(Op::less, DType::bool_, {state.front(), operands[1]});
    };
    const auto step = [&](const LanesList& state) {
      const LanesList yields = expand(body, state);
      const LanesList terms{state.front(), operands[2]};
      return prepended(uniformity_.of(index) == Variation::linear
                           ? lanes_.apply_linear(Op::add, index.type, terms)
                           : lanes_.apply(Op::add, index.type, terms),
                       yields);
    };
    return iterate(instruction, prepended(operands[0], from(operands, 3)), test, step);
  }

  LanesList masked_while(const Instruction& instruction, const LanesList& initial) {
    return iterate(
        instruction, initial,
        [&](const LanesList& state) { return expand(instruction.regions.front(), state).front(); },
        [&](const LanesList& state) { return expand(instruction.regions.back(), state); });
  }

  Uniformity uniformity_;
  ir::Builder builder_;
  LaneBuilder lanes_;
  bool is_scalar_;
  LanesList mapped_;
  std::vector<bool> is_used_;
};

}  // namespace

ir::Kernel vectorise(const ir::Kernel& kernel, int lanes) {
  if (lanes < 1 || lanes > max_lanes) {
    fail<std::logic_error>("vectorise: {} lanes is not from 1 to {}", lanes, max_lanes);
  }
  return Vectoriser(kernel, lanes).run(kernel.body);
}

}  // namespace kiln::codegen
