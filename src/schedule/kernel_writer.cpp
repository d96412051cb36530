// Builds the IR of a draft. Extents and strides become arguments here, except for the few small
// ones that are worth a kernel of their own.
#include "schedule/kernel_writer.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "ir/term.hpp"
#include "ir/unaligned.hpp"
#include "schedule/accumulator.hpp"
#include "schedule/addressing.hpp"
#include "schedule/sort.hpp"

namespace kiln::schedule {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;

constexpr std::int64_t max_literal_extent = 32;
/// Leaves room for a group's overshoot at the end of an axis.
constexpr double max_narrow_index = 1 << 30;
constexpr int buffer_alignment = 64;
constexpr int pack_alignment = 16;

/// GPUs compute 32-bit indices faster. On a CPU they would only need widening.
DType index_type_for(const Draft& draft, const Dataflow& graph, const codegen::Target& target) {
  if (target.is_cpu()) return DType::int64;
  double reach = draft.most_runs();
  for (const Instance& instance : draft.instances) {
    if (!uses_index(instance, graph)) continue;
    double span = 0;
    for (const auto [axis, stride] : instance.index.terms) {
      span += static_cast<double>(std::abs(stride) * draft.extents[axis]);
    }
    reach = std::max(reach, span);
  }
  return reach < max_narrow_index ? DType::int32 : DType::int64;
}

/// A kernel over a few hundred elements gains nothing from knowing its extents.
bool is_worth_specialising(const Draft& draft) {
  const auto is_long = [&](int axis) { return draft.extents[axis] > max_literal_extent; };
  return draft.most_runs() > max_literal_extent * max_literal_extent * max_literal_extent ||
         std::ranges::any_of(draft.loops, [&](const Loop& loop) {
           return std::ranges::any_of(loop.axes, is_long);
         });
}

/// A power of two that divides the address of that byte of the node.
int alignment_of(const Node& node, std::int64_t offset) {
  const bool starts_line = node.kind != Kind::input || node.has(NodeHeader::line_aligned);
  if (starts_line && offset % buffer_alignment == 0) return buffer_alignment;
  const bool starts_pack = starts_line || node.has(NodeHeader::pack_aligned);
  return starts_pack && offset % pack_alignment == 0 ? pack_alignment : 1;
}

class Writer {
 public:
  Writer(const Draft& draft, const Dataflow& graph, const codegen::Target& target)
      : draft_(draft),
        graph_(graph),
        builder_({.index_type = index_type_for(draft, graph, target)}),
        specialises_(is_worth_specialising(draft)),
        axes_(draft.extents.size()),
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
    for (const int axis : loop.axes) extents.push_back(extent(loop, axis));
    if (loop.is_reduction) {
      write_reduction(number, extents);
    } else {
      builder_.parallel(extents, [&](const Values& indices) { write_body(number, indices); });
    }
  }

  void write_body(int number, const Values& indices) {
    for (std::size_t i = 0; i < indices.size(); ++i)
      axes_[draft_.loops[number].axes[i]] = indices[i];
    const std::vector<int> stored = instances_with(&Instance::stored_in, number);
    for (const int instance : stored) {
      if (node_of(instance).kind == Kind::write) read_destination(instance);
    }

    std::vector<int> children;
    for (int child = 0; child < std::ssize(draft_.loops); ++child) {
      if (draft_.loops[child].parent == number) children.push_back(child);
    }
    sort_descending(children, [&](int child) { return draft_.loops[child].stage; });
    for (const int child : children) write_loop(child);
    for (const int instance : stored) store(instance);
  }

  /// All the reductions of one loop share it, with their accumulators in one tuple.
  void write_reduction(int number, const Values& extents) {
    const std::vector<int> members = instances_with(&Instance::folded_in, number);
    const double length = draft_.runs(number) / draft_.runs(draft_.loops[number].parent);
    const DType position_type = length < max_narrow_index ? DType::int32 : DType::int64;
    Values initial;
    std::vector<std::size_t> starts{0};
    for (const int member : members) {
      const Node& node = node_of(member);
      initial = joined(initial,
                       identities(builder_, node.reduction, node.operands[0].type, position_type));
      starts.push_back(initial.size());
    }

    const auto terms = [&](const Values& indices) {
      write_body(number, indices);
      Values all;
      for (const int member : members) {
        const Term next = term(operand(member, 0));
        all.push_back(next.cast(accumulator_type(next.type())));
        if (!finds_position(node_of(member).reduction)) continue;
        all.push_back(linear(draft_.instances[member].position, 1).cast(position_type));
      }
      return all;
    };
    const auto combine_all = [&](const Values& both) {
      const Values right = slice(both, initial.size());
      Values all;
      for (std::size_t i = 0; i < members.size(); ++i) {
        all = joined(all, combine(builder_, node_of(members[i]).reduction,
                                  slice(both, starts[i], starts[i + 1]),
                                  slice(right, starts[i], starts[i + 1])));
      }
      return all;
    };
    const Values results = builder_.reduce(extents, initial, terms, combine_all);
    for (std::size_t i = 0; i < members.size(); ++i) {
      values_[members[i]] = term(results[starts[i + 1] - 1]).cast(node_of(members[i]).type);
    }
  }

  std::vector<int> instances_with(int Instance::* role, int loop) const {
    std::vector<int> found;
    for (int i = 0; i < std::ssize(draft_.instances); ++i) {
      if (draft_.instances[i].*role == loop) found.push_back(i);
    }
    return found;
  }

  const Node& node_of(int instance) const { return graph_[draft_.instances[instance].node]; }

  // The builder lifts each value to the outermost loop that has its index, so one that was first
  // asked for in an inner loop is still there afterwards.
  Value value(int number) {
    if (values_[number]) return values_[number];
    const Instance& instance = draft_.instances[number];
    const Node& node = node_of(number);
    Value result;
    if (!instance.is_computed) {
      result = load(number, false);
    } else if (node.kind == Kind::iota) {
      result = linear(instance.position, 1).cast(node.type) +
               argument(node.type, instance.position.offset);
    } else if (ir::info(node.op).result == ir::ResultRule::given) {
      result = builder_.apply(node.op, node.type, operand(number, 0));
    } else {
      std::array<Value, 3> operands;
      for (std::size_t i = 0; i < node.operands.size(); ++i) operands.at(i) = operand(number, i);
      result = builder_.apply(node.op, operands[0], operands[1], operands[2]);
    }
    return values_[number] = result;
  }

  Value operand(int instance, std::size_t position) {
    const Edge& edge = node_of(instance).operands[position];
    if (edge.is_constant()) return constant(edge);
    return term(value(draft_.instances[instance].operands.at(position))).bitcast(edge.type);
  }

  Value constant(const Edge& edge) {
    Value& known = constants_[edge.constant];
    if (known) return known;
    const DType type = real_type(edge.type);
    const auto part = [&](int byte) {
      result_.constants.push_back({static_cast<int>(result_.problem.scalars.size()),
                                   2 * edge.constant + byte / 8, byte % 8 * 8});
      return argument(type, 0);
    };
    known = part(0);
    if (is_complex(edge.type))
      known = builder_.apply(Op::make_complex, known, part(itemsize(type)));
    return known;
  }

  /// An update in place loads from the buffer that it writes, before any loop within.
  void read_destination(int write) {
    const int destination = draft_.instances[write].operands[1];
    values_[destination] = load(destination, true);
  }

  Value load(int number, bool is_written) {
    const DType type = node_of(number).type;
    const std::uint32_t buffer = bind(number, is_written);
    const Value offset = linear(draft_.instances[number].index, itemsize(type));
    return is_aligned(number) ? builder_.load(buffer, type, offset)
                              : ir::load_unaligned(builder_, buffer, type, offset);
  }

  void store(int number) {
    const bool is_write = node_of(number).kind == Kind::write;
    const Value stored = is_write ? operand(number, 0) : value(number);
    const int place = is_write ? draft_.instances[number].operands[1] : number;
    const std::uint32_t buffer = bind(place, true);
    const Value offset = linear(draft_.instances[place].index, itemsize(stored.type));
    if (is_aligned(place)) {
      builder_.store(buffer, offset, stored);
    } else {
      ir::store_unaligned(builder_, buffer, offset, stored);
    }
  }

  bool is_aligned(int instance) const {
    const Node& node = node_of(instance);
    const auto keeps_alignment = [&](Index::Term step) {
      return step.stride % itemsize(real_type(node.type)) == 0;
    };
    return !node.has(NodeHeader::misaligned) &&
           std::ranges::all_of(draft_.instances[instance].index.terms, keeps_alignment);
  }

  /// The buffer that starts at the instance's first element.
  std::uint32_t bind(int number, bool written) {
    const Instance& instance = draft_.instances[number];
    const auto known = std::ranges::find_if(result_.buffers, [&](const BufferBinding& buffer) {
      return buffer.node == instance.node && buffer.offset == instance.index.offset &&
             buffer.written == written;
    });
    if (known != result_.buffers.end()) return known - result_.buffers.begin();

    result_.buffers.push_back({instance.node, instance.index.offset, written});
    result_.problem.alignments.push_back(alignment_of(node_of(number), instance.index.offset));
    return builder_.add_buffer({.written = written});
  }

  /// The index without its offset, summed from the outermost axis in, so that parts of it hoist.
  Term linear(const Index& index, std::int64_t unit) {
    std::vector<Index::Term> terms = index.terms;
    std::ranges::sort(terms, {}, [&](Index::Term step) { return axes_[step.axis].id; });
    Term sum = term(builder_.index(0));
    for (const Index::Term step : terms)
      sum = sum + term(axes_[step.axis]) * stride(index, step, unit);
    return sum;
  }

  /// Literal if it is one element, or one dense run of an axis whose extent is literal.
  bool is_literal_stride(const Index& index, std::int64_t stride, std::int64_t unit) const {
    return std::abs(stride) == unit || std::ranges::any_of(index.terms, [&](Index::Term inner) {
             return is_literal_extent(inner.axis) &&
                    std::abs(inner.stride) * draft_.extents[inner.axis] == std::abs(stride) &&
                    is_literal_stride(index, inner.stride, unit);
           });
  }

  Value stride(const Index& index, Index::Term step, std::int64_t unit) {
    if (is_literal_stride(index, step.stride, unit)) return builder_.index(step.stride);
    return shared_argument(strides_[{step.axis, step.stride}], step.stride);
  }

  bool is_literal_extent(int axis) const {
    return specialises_ && draft_.extents[axis] <= max_literal_extent;
  }

  /// Passes of one length share an argument, so that mapping can tell that they are alike.
  Value extent(const Loop& loop, int axis) {
    const std::int64_t number = draft_.extents[axis];
    if (is_literal_extent(axis)) return builder_.index(number);
    if (!is_pass(loop)) return argument(builder_.index_type(), number);
    return shared_argument(pass_lengths_[number], number);
  }

  bool is_pass(const Loop& loop) const {
    return loop.parent == draft_.root && loop.axes.size() == 1;
  }

  Value shared_argument(Value& known, std::int64_t number) {
    if (!known) known = argument(builder_.index_type(), number);
    return known;
  }

  Value argument(DType type, std::int64_t number) {
    result_.problem.scalars.push_back(number);
    return builder_.add_scalar(type);
  }

  const Draft& draft_;
  const Dataflow& graph_;
  ir::Builder builder_;
  bool specialises_;
  Values axes_;
  Values values_;  ///< By instance.
  std::map<int, Value> constants_;
  std::map<std::pair<int, std::int64_t>, Value> strides_;
  std::map<std::int64_t, Value> pass_lengths_;
  WrittenKernel result_;
};

}  // namespace

WrittenKernel write_kernel(const Draft& draft, const Dataflow& graph,
                           const codegen::Target& target) {
  return Writer(draft, graph, target).run();
}

}  // namespace kiln::schedule
