// Builds the IR of a draft: its loops, and the values that are computed in them.
#include "schedule/kernel_writer.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <optional>
#include <set>

#include "ir/element.hpp"
#include "schedule/accumulator.hpp"
#include "schedule/addressing.hpp"
#include "schedule/arguments.hpp"
#include "schedule/parts.hpp"
#include "schedule/sort.hpp"

namespace kiln::schedule {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

/// Leaves room for a group's overshoot at the end of an axis.
constexpr double max_narrow_index = 1 << 30;

/// GPUs compute 32-bit indices faster. On a CPU they would only need widening.
DType index_type_for(const Draft& draft, const Dataflow& graph, const codegen::Target& target) {
  if (target.is_cpu()) return DType::int64;
  double reach = draft.most_runs();
  for (const Instance& instance : draft.instances) {
    for (const Edge& edge : graph[instance.node].operands)
      reach = std::max(reach, instance.is_computed ? static_cast<double>(edge.table_bytes) : 0);
    if (instance.is_table()) {
      const Node& table = graph[instance.node];
      reach = std::max(reach, static_cast<double>(table.size) * itemsize(table.type));
    }
    if (!uses_index(instance, graph)) continue;
    double span = 0;
    for (const auto [axis, stride] : instance.index.terms) {
      span += static_cast<double>(std::abs(stride) * draft.extents[axis]);
    }
    reach = std::max(reach, span);
  }
  return reach < max_narrow_index ? DType::int32 : DType::int64;
}

class Writer {
 public:
  Writer(const Draft& draft, const Dataflow& graph, const codegen::Target& target)
      : draft_(draft),
        graph_(graph),
        builder_({.index_type = index_type_for(draft, graph, target)}),
        arguments_(draft, graph, builder_, result_),
        values_(draft.instances.size()) {}

  WrittenKernel run() {
    write_loop(draft_.root);
    result_.problem.kernel = builder_.finish();
    return std::move(result_);
  }

 private:
  Term term(Value value) { return {builder_, value}; }

  void write_loop(int number) {
    const Loop& loop = draft_.loops[number];
    Values extents;
    for (const int axis : loop.axes) extents.push_back(arguments_.extent(loop, axis));
    if (loop.is_reduction) {
      write_reduction(number, extents);
    } else {
      builder_.parallel(extents, [&](const Values& indices) { write_body(number, indices); });
    }
  }

  void write_body(int number, const Values& indices) {
    for (std::size_t i = 0; i < indices.size(); ++i)
      arguments_.enter_axis(draft_.loops[number].axes[i], indices[i]);
    const std::vector<int> stored = instances_with(&Instance::stored_in, number);
    for (const int instance : stored) {
      if (node_of(instance).kind == Kind::write) read_destination(instance);
    }

    std::vector<int> children;
    for (int child = 0; child < std::ssize(draft_.loops); ++child) {
      if (draft_.loops[child].parent == number) children.push_back(child);
    }
    sort_descending(children, [&](int child) { return draft_.loops[child].stage; });
    for (const int child : children) {
      write_ready_calls(number);
      write_loop(child);
    }
    for (const int instance : stored) store(instance);
  }

  /// The builder lifts plain values out of the loop that first asks for them, but no branch or
  /// loop. So those that belong here are written as soon as their reductions have run.
  void write_ready_calls(int loop) {
    std::vector<std::optional<bool>> ready(draft_.instances.size());
    for (int number = 0; number < std::ssize(draft_.instances); ++number) {
      const Instance& instance = draft_.instances[number];
      const Node& node = node_of(number);
      if (instance.is_computed && node.kind == Kind::call && node.function->has_control &&
          draft_.home_of(instance) == loop && is_ready(number, ready)) {
        value(number);
      }
    }
  }

  bool is_ready(int number, std::vector<std::optional<bool>>& known) const {
    const Instance& instance = draft_.instances[number];
    if (!values_[number].empty() || !instance.is_computed) return true;
    std::optional<bool>& answer = known[number];
    if (!answer) {
      answer = node_of(number).kind != Kind::reduce &&
               std::ranges::all_of(instance.operands, [&](int operand) {
                 return operand < 0 || is_ready(operand, known);
               });
    }
    return *answer;
  }

  /// All the reductions of one loop share it, with their accumulators in one tuple.
  void write_reduction(int number, const Values& extents) {
    const std::vector<int> members = instances_with(&Instance::folded_in, number);
    const double length = draft_.runs(number) / draft_.runs(draft_.loops[number].parent);
    const DType position_type = length < max_narrow_index ? DType::int32 : DType::int64;
    Values initial;
    std::vector<std::size_t> starts{0};
    for (const int member : members) {
      initial = joined(initial, identities_of(member, position_type));
      starts.push_back(initial.size());
    }

    const auto terms = [&](const Values& indices) {
      write_body(number, indices);
      Values all;
      for (const int member : members) {
        all = joined(all, to_accumulators(builder_, operand(member, 0)));
        if (node_of(member).op == Op::relaxed_add)
          all.back() = builder_.apply(Op::relaxed_addend, all.back());
        if (!finds_position(node_of(member).reduction)) continue;
        all.back() = search_key(builder_, node_of(member).reduction, all.back());
        all.push_back(arguments_.linear(draft_.instances[member].position, 1).cast(position_type));
      }
      return all;
    };
    const auto combine_all = [&](const Values& both) {
      const Values right = slice(both, initial.size());
      Values all;
      for (std::size_t i = 0; i < members.size(); ++i) {
        const Node& node = node_of(members[i]);
        const Values first = slice(both, starts[i], starts[i + 1]);
        const Values second = slice(right, starts[i], starts[i + 1]);
        all = joined(all, node.function != nullptr
                              ? combine(builder_, *node.function, first, second)
                              : combine(builder_, node.reduction, first, second));
      }
      return all;
    };
    const Values results = builder_.reduce(extents, initial, terms, combine_all);
    for (std::size_t i = 0; i < members.size(); ++i) {
      const DType type = node_of(members[i]).type;
      values_[members[i]] =
          leaves_as(type, results, starts[i + 1] - leaves_of(type).size(), Op::cast);
    }
  }

  Values identities_of(int reduction, DType position_type) {
    const Node& node = node_of(reduction);
    if (node.function == nullptr)
      return identities(builder_, node.reduction, node.operands[0].type, position_type);
    Values given;
    for (std::size_t i = 1; i < node.operands.size(); ++i)
      given.push_back(arguments_.constant(node.operands[i]));
    return to_accumulators(builder_, given);
  }

  std::vector<int> instances_with(int Instance::* role, int loop) const {
    std::vector<int> found;
    for (int i = 0; i < std::ssize(draft_.instances); ++i) {
      if (draft_.instances[i].*role == loop) found.push_back(i);
    }
    return found;
  }

  const Node& node_of(int instance) const {
    return schedule::node_of(draft_.instances[instance], graph_);
  }

  // The builder lifts each value to the outermost loop that has its index, so one that was first
  // asked for in an inner loop is still there afterwards.
  const Values& value(int number) {
    if (values_[number].empty()) values_[number] = compute(number);
    return values_[number];
  }

  Values compute(int number) {
    const Instance& instance = draft_.instances[number];
    const Node& node = node_of(number);
    if (!instance.is_computed) return arguments_.load(number, false);
    if (node.kind == Kind::call) return call(number);
    if (node.kind == Kind::iota) {
      const Term position = arguments_.linear(instance.position, 1).cast(node.type);
      return {position + arguments_.scalar(node.type, instance.position.offset)};
    }
    std::vector<Values> operands(node.operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = operand(number, i);
    return apply(node, operands);
  }

  Values apply(const Node& node, std::vector<Values>& operands) {
    if (is_record(node.type)) {
      if (node.op != Op::select) return operands[0];
      return builder_.select(operands[0][0], operands[1], operands[2]);
    }
    if (ir::info(node.op).result == ir::ResultRule::given)
      return {builder_.apply(node.op, node.type, operands[0][0])};
    operands.resize(3, {Value{}});
    return {builder_.apply(node.op, operands[0][0], operands[1][0], operands[2][0])};
  }

  Values call(int number) {
    const Node& node = node_of(number);
    Values parameters;
    std::vector<int> tables;
    std::vector<DType> table_types;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (node.operands[i].is_table()) {
        tables.push_back(draft_.instances[number].operands[i]);
        table_types.push_back(node.operands[i].type);
        prepare_table(tables.back());
      } else {
        parameters = joined(parameters, operand(number, i));
      }
    }
    const auto relocate = [&](ir::Access& access, Value& offset) {
      offset = term(offset).cast(builder_.index_type());
      if (access.buffer >= tables.size()) {
        access.buffer = arguments_.fault_buffer_of(node);
        return;
      }
      const int table = tables[access.buffer];
      const int unit = itemsize(table_types[access.buffer]);
      offset = arguments_.linear(draft_.instances[table].index, unit) + offset;
      access.buffer = arguments_.buffer_of(table, false);
    };
    const auto intercept = [&](std::uint32_t buffer, Value offset, Value predicate) -> Value {
      if (!draft_.instances[tables[buffer]].is_computed) return {};
      Lookup lookup{predicate};
      const Values element =
          look_up(tables[buffer], term(offset).cast(builder_.index_type()), lookup);
      return builder_.select(predicate, element,
                             ir::zero_element(builder_, table_types[buffer]))[0];
    };
    return expand(*node.function, builder_, parameters, relocate, intercept);
  }

  /// Computes, outside the function's branches, what a table needs that is the same for all loads.
  void prepare_table(int number) {
    const Instance& instance = draft_.instances[number];
    if (!instance.is_table()) {
      value(number);
    } else if (prepared_.insert(number).second) {
      for (const int operand : instance.operands) {
        if (operand >= 0) prepare_table(operand);
      }
      for (const Edge& edge : node_of(number).operands) {
        if (instance.is_computed && edge.is_constant()) arguments_.constant(edge);
      }
    }
  }

  /// One load from a table that is not in memory.
  struct Lookup {
    Value predicate;
    std::map<int, Values> known = {};
  };

  Values look_up(int number, Term extra, Lookup& lookup) {
    const Instance& instance = draft_.instances[number];
    const Node& node = node_of(number);
    if (!instance.is_table()) return value(number);
    if (!instance.is_computed) return arguments_.load(number, false, extra, lookup.predicate);
    const int size = itemsize(node.type);
    const int shift = std::countr_zero(static_cast<unsigned>(size));
    if (node.kind == Kind::iota) {
      const Term bytes = (arguments_.linear(instance.position, size) + extra).cast(node.type);
      return {(bytes + arguments_.scalar(node.type, instance.position.offset)) >> shift};
    }
    if (lookup.known.contains(number)) return lookup.known[number];

    std::vector<Values> operands;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Edge& edge = node.operands[i];
      if (edge.is_constant()) {
        operands.push_back({arguments_.constant(edge)});
        continue;
      }
      const int operand_size = itemsize(graph_[edge.node].type);
      const Term further = operand_size == size ? extra : (extra >> shift) * operand_size;
      operands.push_back(leaves_as(edge.type, look_up(instance.operands[i], further, lookup),
                                   edge.first_leaf, Op::bitcast));
    }
    return lookup.known[number] = apply(node, operands);
  }

  Values operand(int instance, std::size_t position) {
    const Edge& edge = node_of(instance).operands[position];
    if (edge.is_constant()) return {arguments_.constant(edge)};
    return leaves_as(edge.type, value(draft_.instances[instance].operands[position]),
                     edge.first_leaf, Op::bitcast);
  }

  /// An element of `type`, from the values that start at `first`.
  Values leaves_as(DType type, const Values& values, std::size_t first, Op conversion) {
    Values leaves;
    for (const Leaf leaf : leaves_of(type))
      leaves.push_back(builder_.apply(conversion, leaf.type, values[first++]));
    return leaves;
  }

  /// An update in place loads from the buffer that it writes, before any loop within.
  void read_destination(int write) {
    const int destination = draft_.instances[write].operands[1];
    values_[destination] = arguments_.load(destination, true);
  }

  void store(int number) {
    if (node_of(number).kind == Kind::write) {
      arguments_.store(draft_.instances[number].operands[1], operand(number, 0));
    } else if (draft_.instances[number].part >= 0 && !node_of(number).rolled_extents.empty()) {
      store_rolled_part(number);
    } else {
      arguments_.store(number, value(number));
    }
  }

  void store_rolled_part(int number) {
    Values operands;
    for (std::size_t i = 1; i < node_of(number).operands.size(); ++i)
      operands.push_back(operand(number, i).front());
    Values extents;
    for (const std::int64_t extent : node_of(number).rolled_extents)
      extents.push_back(arguments_.scalar(builder_.index_type(), extent));
    const Value element = operand(number, 0).front();
    store_rolled(builder_, operands, extents, [&](Value distance, Value predicate) {
      arguments_.store(number, element, distance, predicate);
    });
  }

  const Draft& draft_;
  const Dataflow& graph_;
  ir::Builder builder_;
  WrittenKernel result_;
  Arguments arguments_;
  std::vector<Values> values_;  ///< By instance.
  std::set<int> prepared_;
};

}  // namespace

WrittenKernel write_kernel(const Draft& draft, const Dataflow& graph,
                           const codegen::Target& target) {
  return Writer(draft, graph, target).run();
}

}  // namespace kiln::schedule
