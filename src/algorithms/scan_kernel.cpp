// Walks a chunk in steps of a few elements, whose own prefixes do not wait for the running total.
#include "algorithms/scan_kernel.hpp"

#include <bit>
#include <functional>
#include <utility>
#include <vector>

#include "algorithms/vocabulary.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

using schedule::FunctionPtr;
using Values = std::vector<Value>;

/// What a kernel's code depends on.
struct Variant {
  DType term_type;
  ScanForm form;
  bool writes_results;
  int per_item;
};

/// A kernel's arguments, and what it does with them.
struct ChunkWalker {
  Work work;
  View terms;
  View totals;
  View results;
  Value identity;
  Value initial;
  Value chunk_length;
  Value team_bits;
  const FunctionPtr& function;
  Variant variant;

  struct Task {
    Value row;
    Value chunk;
    Value column;
    Value begin;
    Value end;
  };

  Value length() const { return terms.extent(1); }
  /// 1 if the results begin with the initial value.
  Value shift() const { return results.extent(1) - length(); }

  static trace::Element at(View array, const Task& task, Value position) {
    return array.rank() == 2 ? array(task.row, position) : array(task.row, position, task.column);
  }

  Value combine(Value earlier, Value later) const {
    return trace::call(function, identity.type(), {earlier, later});
  }

  Value converted(Value term) const { return term.cast(variant.term_type).cast(identity.type()); }

  Values prefixes(const std::function<Value(int)>& term, int count) const {
    Values values{term(0)};
    values.reserve(count);
    for (int k = 1; k < count; ++k) values.push_back(combine(values.back(), term(k)));
    return values;
  }

  /// Tasks go by column, then by chunk, then by row.
  Task locate(Value number) const {
    Value column = 0;
    if (terms.rank() == 3) {
      const std::int64_t width = variant.form == ScanForm::abreast ? work.group_size() : 1;
      const Value blocks = (terms.extent(2) + (width - 1)) / width;
      column = number % blocks;
      number = number / blocks;
      // The last block steps back, and repeats some of its neighbour's work, to need no masks.
      if (width > 1) column = minimum(column * width, terms.extent(2) - width) + work.local_id();
    }
    const Value chunks = (length() + chunk_length - 1) / chunk_length;
    const Value chunk = number % chunks;
    const Value begin = chunk * chunk_length;
    return {number / chunks, chunk, column, begin, minimum(begin + chunk_length, length())};
  }

  /// The total before the chunk.
  Value start(const Task& task, Value is_real, Value is_leader) const {
    if (!variant.writes_results) return identity;
    only_if(is_real && is_leader && task.chunk < shift(), at(results, task, 0)) = initial;
    const Value follows = is_real && task.chunk > 0;
    return select(follows, only_if(follows, at(totals, task, task.chunk - 1)), identity);
  }

  void walk_alone(const Task& task) const {
    Variable before = start(task, true, true);
    const std::int64_t stretch = steps_per_stretch * variant.per_item;
    for_(task.begin, task.end, stretch, [&](Value first) {
      Variable running = identity;
      const auto step = [&](Value position, int count) {
        const Values own =
            prefixes([&](int k) { return converted(at(terms, task, position + k)); }, count);
        if (variant.writes_results) {
          const Value base = combine(before, running);
          for (int k = 0; k < count; ++k) {
            at(results, task, position + shift() + k) = combine(base, own[k]);
          }
        }
        running = combine(running, own.back());
        // Makes the group sweep across its columns, as memory lies, before it moves down.
        if (variant.form == ScanForm::abreast) work.barrier();
      };
      const Value last = minimum(first + stretch, task.end);
      const Value tail = last - (last - first) % variant.per_item;
      for_(first, tail, variant.per_item,
           [&](Value position) { step(position, variant.per_item); });
      for_(tail, last, [&](Value position) { step(position, 1); });
      before = combine(before, running);
    });
    if (!variant.writes_results) at(totals, task, task.chunk) = before;
  }

  /// The total of the team's earlier members, and that of them all.
  std::pair<Value, Value> scan_team(View exchange, Value own, Value team) const {
    const Value item = work.local_id();
    const Value member = item & (team - 1);
    Variable side(DType::int64, 0);
    const auto behind = [&](Value distance) {
      const Value exists = member >= distance;
      return select(exists, only_if(exists, exchange(side, item - distance)), identity);
    };
    exchange(side, item) = own;
    work.barrier();
    Variable total = own;
    Variable distance(DType::int64, 1);
    while_([&] { return distance < team; },
           [&] {
             total = combine(behind(distance), total);
             side ^= 1;
             exchange(side, item) = total;
             work.barrier();
             distance *= 2;
           });
    return {behind(1), exchange(side, item | (team - 1))};
  }

  /// Neighbouring items touch neighbouring elements in global memory, and runs in local memory.
  void walk_in_team(const Task& task, Value is_real) const {
    const int per_item = variant.per_item;
    const View tile = local_array(identity.type(), {work.group_size() * per_item});
    const View exchange = local_array(identity.type(), {2, work.group_size()});
    const Value team = Value(1) << team_bits;
    const Value member = work.local_id() & (team - 1);
    const Value run = work.local_id() * per_item;
    const Value slot = (work.local_id() - member) * per_item + member;

    const Value before = start(task, is_real, member == 0);
    Variable running = identity;
    for_(0, chunk_length, team * per_item, [&](Value offset) {
      const auto position = [&](int k) { return task.begin + offset + member + k * team; };
      const auto exists = [&](int k) { return is_real && position(k) < task.end; };
      for (int k = 0; k < per_item; ++k) {
        const Value term = converted(only_if(exists(k), at(terms, task, position(k))));
        tile[slot + k * team] = select(exists(k), term, identity);
      }
      work.barrier();
      const Values own = prefixes([&](int k) -> Value { return tile[run + k]; }, per_item);
      const auto [earlier, all] = scan_team(exchange, own.back(), team);
      if (variant.writes_results) {
        const Value base = combine(before, combine(running, earlier));
        for (int k = 0; k < per_item; ++k) tile[run + k] = combine(base, own[k]);
        work.barrier();
        for (int k = 0; k < per_item; ++k) {
          only_if(exists(k), at(results, task, position(k) + shift())) = tile[slot + k * team];
        }
      }
      running = combine(running, all);
    });
    if (!variant.writes_results) {
      only_if(is_real && member == 0, at(totals, task, task.chunk)) = running;
    }
  }
};

void walk_chunks(Work work, View terms, View totals, View results, Value identity, Value initial,
                 Value chunk_length, Value team_bits, Value tasks, Value tasks_per_group,
                 const FunctionPtr& combine, Variant variant) {
  const ChunkWalker walker{work,    terms,        totals,    results, identity,
                           initial, chunk_length, team_bits, combine, variant};
  const Value first = work.group_id() * tasks_per_group;
  if (variant.form == ScanForm::teams) {
    const Value task = first + (work.local_id() >> team_bits);
    walker.walk_in_team(walker.locate(task), task < tasks);
    return;
  }
  const bool in_turn = variant.form == ScanForm::abreast || work.group_size() == 1;
  for_(in_turn ? first : first + work.local_id(), minimum(first + tasks_per_group, tasks),
       in_turn ? 1 : work.group_size(),
       [&](Value task) { walker.walk_alone(walker.locate(task)); });
}

void launch_walk(const ScanPlan& plan, const Monoid& monoid, const Handle& terms, DType term_type,
                 trace::ArrayArgument totals, const void* initial, const Handle& results) {
  const std::int64_t team_bits = std::countr_zero(static_cast<std::uint64_t>(plan.team));
  launch<walk_chunks>(
      "scan", {divide_up(plan.tasks, plan.tasks_per_group), plan.items}, in(terms), totals,
      out(results), trace::ScalarArgument{monoid.type, monoid.identity},
      trace::ScalarArgument{monoid.type, initial != nullptr ? initial : monoid.identity},
      plan.chunk, team_bits, plan.tasks, plan.tasks_per_group, monoid.combine,
      Variant{term_type, plan.form, !totals.written, plan.per_item});
}

}  // namespace

void total_chunks(const ScanPlan& plan, const Monoid& monoid, const Handle& terms, DType term_type,
                  const Handle& totals) {
  launch_walk(plan, monoid, terms, term_type, out(totals), nullptr, scratch(term_type, {0}, terms));
}

void scan_chunks(const ScanPlan& plan, const Monoid& monoid, const Handle& terms,
                 const Handle& totals, const void* initial, const Handle& results) {
  launch_walk(plan, monoid, terms, graph::type_of(results), in(totals), initial, results);
}

}  // namespace kiln::algorithms
