// Turns a tape's blocks into regions, and the variables that they assign into carried values.
#include "trace/lowering.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "ir/element.hpp"
#include "ir/term.hpp"
#include "trace/statements.hpp"

namespace kiln::trace {
namespace {

using ir::Op;
using ir::Term;
using ir::Values;

/// A branch with no more additions' worth of work than this becomes a choice between results.
constexpr int flattening_limit = 6;
/// The same for what follows an exit, which is seldom taken.
constexpr int sequel_limit = 32;

/// The statements from `begin` up to `end`.
struct Range {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

using Variables = std::vector<std::uint32_t>;

bool has(const Variables& variables, std::uint32_t variable) {
  return std::ranges::binary_search(variables, variable);
}

class BlockLowering {
 public:
  BlockLowering(const Tape& tape, const std::vector<bool>& is_open)
      : tape_(tape), statements_(tape.statements()), plain_(tape, is_open) {}

  Lowered run() && {
    const auto last = static_cast<std::uint32_t>(statements_.size() - 1);
    lower_block({Tape::returned, last}, Tape::returned);
    if (has(assigned_in({Tape::fault + 1, last}), Tape::fault)) report(plain_.number(Tape::fault));
    const std::uint32_t result = statements_[last].operands[0];
    Values yields = result != 0 ? plain_.leaves(result) : Values{};
    return std::move(plain_).finish(std::move(yields));
  }

 private:
  ir::Builder& builder() { return plain_.builder(); }
  Term term(ir::Value value) { return {builder(), value}; }
  Term number(std::uint32_t position) { return term(plain_.number(position)); }
  Range block_of(std::uint32_t opener) const { return {opener + 1, statements_[opener].immediate}; }

  /// Where the statement after this one starts, with all its blocks.
  std::uint32_t after(std::uint32_t position) const {
    const Kind kind = statements_[position].kind;
    if (kind < Kind::if_ || kind >= Kind::end) return position + 1;
    const std::uint32_t next = block_of(position).end + 1;
    const Kind following = statements_[next].kind;
    return following == Kind::else_ || following == Kind::body ? after(next) : next;
  }

  /// The variables from outside the range that it may change, in order.
  Variables assigned_in(Range range) const {
    Variables variables;
    for (std::uint32_t position = range.begin; position < range.end; ++position) {
      const Statement& statement = statements_[position];
      const Kind kind = statement.kind;
      const bool accesses = kind == Kind::store || kind == Kind::atomic ||
                            (kind == Kind::load && tape_.is_used(position));
      if (accesses && statement.operands[2] != 0) variables.push_back(Tape::fault);
      if (kind == Kind::assign && statement.operands[0] < range.begin)
        variables.push_back(statement.operands[0]);
    }
    std::ranges::sort(variables);
    variables.erase(std::ranges::unique(variables).begin(), variables.end());
    return variables;
  }

  Values values_of(const Variables& variables) {
    Values values;
    for (const std::uint32_t variable : variables)
      values = joined(std::move(values), plain_.leaves(variable));
    return values;
  }

  /// Ignores any values after those of the variables.
  void set(const Variables& variables, const Values& values) {
    auto next = values.begin();
    for (const std::uint32_t variable : variables) {
      for (ir::Value& leaf : plain_.leaves(variable)) leaf = *next++;
    }
  }

  /// Once `skip` may be true, the rest of the block becomes a branch.
  void lower_block(Range range, std::uint32_t skip) {
    for (std::uint32_t position = range.begin; position < range.end;) {
      const std::uint32_t next = after(position);
      switch (statements_[position].kind) {
        case Kind::if_: lower_if({position, next}, skip); break;
        case Kind::while_: lower_while({position, next}); break;
        case Kind::for_: lower_for({position, next}); break;
        default: plain_.lower(position);
      }
      if (next < range.end && has(assigned_in({position, next}), skip)) {
        const Range rest{next, range.end};
        return branch(~number(skip), rest, {}, assigned_in(rest), skip, sequel_limit);
      }
      position = next;
    }
  }

  void lower_if(Range whole, std::uint32_t skip) {
    const Range then = block_of(whole.begin);
    const Range otherwise = then.end + 1 < whole.end ? block_of(then.end + 1) : Range{};
    branch(number(statements_[whole.begin].operands[0]), then, otherwise, assigned_in(whole), skip,
           flattening_limit);
  }

  /// Whether the range may run where it was not asked to, and costs little.
  bool is_slight(Range range, int limit) const {
    int cost = 0;
    for (std::uint32_t position = range.begin; position < range.end; ++position) {
      const Statement& statement = statements_[position];
      if (statement.kind > Kind::assign || statement.kind == Kind::call) return false;
      if (statement.kind != Kind::apply) continue;
      const auto op = static_cast<Op>(statement.code);
      if (op == Op::quotient || op == Op::modulo) return false;
      cost += ir::info(op).cost;
    }
    return cost <= limit;
  }

  void branch(ir::Value condition, Range then, Range otherwise, const Variables& variables,
              std::uint32_t skip, int limit) {
    const Values before = values_of(variables);
    const auto side = [&](Range range) {
      set(variables, before);
      lower_block(range, skip);
      return values_of(variables);
    };
    if (!is_slight(then, limit) || !is_slight(otherwise, limit)) {
      return set(
          variables,
          builder().if_(condition, [&] { return side(then); }, [&] { return side(otherwise); }));
    }
    Values chosen = side(then);
    set(variables, builder().select(condition, std::move(chosen), side(otherwise)));
  }

  /// A loop's body, and what it hands from turn to turn. The two flags start each turn as false.
  struct Loop {
    Range body;
    std::uint32_t stop;
    std::uint32_t skip;
    Variables carried;
    bool may_stop;
  };

  Loop describe_loop(Range whole, std::uint32_t opener) const {
    const Statement& statement = statements_[opener];
    Loop loop{block_of(opener), statement.operands[3], statement.operands[4], assigned_in(whole)};
    loop.may_stop = has(loop.carried, loop.stop);
    std::erase(loop.carried, loop.stop);
    std::erase(loop.carried, loop.skip);
    return loop;
  }

  void lower_turn(const Loop& loop, const Values& carried) {
    set(loop.carried, carried);
    plain_.leaves(loop.stop) = plain_.leaves(loop.skip) = {builder().boolean(false)};
    lower_block(loop.body, loop.skip);
  }

  /// A `while_` that carries its own condition, as its last value.
  Values repeat(const Values& initial, const ir::Builder::Function& turn) {
    return builder().while_(initial, [](const Values& all) { return all.back(); }, turn);
  }

  void lower_for(Range whole) {
    const Statement& statement = statements_[whole.begin];
    const Loop loop = describe_loop(whole, whole.begin);
    const Term begin = number(statement.operands[0]);
    const Term end = number(statement.operands[1]);
    const Term step = number(statement.operands[2]);
    const Values initial = values_of(loop.carried);
    const auto turn = [&](ir::Value index, const Values& carried) {
      plain_.leaves(whole.begin) = {index};
      lower_turn(loop, carried);
      return values_of(loop.carried);
    };
    const std::optional<std::int64_t> known = builder().as_integer(step);
    const bool has_huge_step = known && static_cast<std::uint64_t>(*known) > UINT32_MAX;
    if (!loop.may_stop && known == 1)
      return set(loop.carried, builder().loop(begin, end, step, initial, turn));
    if (!loop.may_stop && !has_huge_step) {
      // The IR's loop steps past the end before it compares, so its range is moved down to where
      // that cannot overflow.
      const Term highest = INT64_MAX - (step - 1);
      const Term shift = end.apply(Op::maximum, highest) - highest;
      const auto shifted = [&](ir::Value index, const Values& carried) {
        return turn(index + shift, carried);
      };
      return set(loop.carried, builder().loop(begin - shift, end - shift, step, initial, shifted));
    }
    set(loop.carried, repeat(joined(initial, {begin, begin < end}), [&](const Values& all) {
          const Term index = term(all[initial.size()]);
          Values carried = turn(index, all);
          const Term next = index + step;
          const Term is_within = known == 1
                                     ? next < end
                                     : step.cast(DType::uint64) < (end - index).cast(DType::uint64);
          return joined(std::move(carried), {next, is_within & ~number(loop.stop)});
        }));
  }

  void lower_while(Range whole) {
    const Range test = block_of(whole.begin);
    const Loop loop = describe_loop(whole, test.end + 1);
    const auto condition = [&]() -> ir::Value {
      lower_block(test, 0);
      return number(statements_[test.end].operands[0]);
    };
    const bool only_reads = assigned_in(test).empty();
    if (!loop.may_stop && only_reads) {
      const auto before_turn = [&](const Values& carried) {
        set(loop.carried, carried);
        return condition();
      };
      const auto turn = [&](const Values& carried) {
        lower_turn(loop, carried);
        return values_of(loop.carried);
      };
      return set(loop.carried, builder().while_(values_of(loop.carried), before_turn, turn));
    }
    // The IR's condition yields no variables, and must not run after a `break_`. So it is built
    // twice: before the loop, and at the end of each turn.
    const auto tested = [&] {
      const ir::Value goes_on = condition();
      return joined(values_of(loop.carried), {goes_on});
    };
    set(loop.carried, repeat(tested(), [&](const Values& all) {
          lower_turn(loop, all);
          if (only_reads && is_slight(test, sequel_limit)) {
            Values next = tested();
            next.back() = term(next.back()) & ~number(loop.stop);
            return next;
          }
          const Values stopped = joined(values_of(loop.carried), {builder().boolean(false)});
          return builder().if_(number(loop.stop), [&] { return Values(stopped); }, tested);
        }));
  }

  /// A kernel gets one more buffer, of two int64 zeros: a lock, and the code of the item that takes
  /// it.
  void report(ir::Value code) {
    const Term is_fault = not_equal(term(code), 0);
    if (tape_.grid.target == nullptr) return schedule::report_fault(builder(), is_fault, code);
    const ir::Access report{.buffer = builder().add_buffer({.written = true})};
    const Term earlier = term(builder().atomic(ir::Atomic::exchange, report, builder().index(0),
                                               builder().integer(DType::int32, 1), is_fault));
    builder().store(report.buffer, builder().index(8), code, equal(earlier, 0) & is_fault);
  }

  const Tape& tape_;
  const std::vector<Statement>& statements_;
  StatementLowering plain_;
};

}  // namespace

Lowered lower(const Tape& tape, const std::vector<bool>& is_open) {
  return BlockLowering(tape, is_open).run();
}

}  // namespace kiln::trace
