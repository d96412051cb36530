// Chooses between literals and arguments, and spells loads and stores.
#include "schedule/arguments.hpp"

#include <algorithm>
#include <cstdlib>

#include "ir/element.hpp"

namespace kiln::schedule {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

constexpr std::int64_t max_literal_extent = 32;
/// In elements: a column of a narrow matrix, such as one channel of an image.
constexpr std::int64_t max_literal_stride = 4;
constexpr int buffer_alignment = 64;
constexpr int pack_alignment = 16;

/// A kernel over a few hundred elements gains nothing from knowing its extents.
bool is_worth_specialising(const Draft& draft) {
  const auto is_long = [&](int axis) { return draft.extents[axis] > max_literal_extent; };
  return draft.most_runs() > max_literal_extent * max_literal_extent * max_literal_extent ||
         std::ranges::any_of(draft.loops, [&](const Loop& loop) {
           return std::ranges::any_of(loop.axes, is_long);
         });
}

/// A power of two that divides the address of that byte of the node.
int address_alignment(const Node& node, std::int64_t offset) {
  const bool starts_line = node.kind != Kind::input || node.has(NodeHeader::line_aligned);
  if (starts_line && offset % buffer_alignment == 0) return buffer_alignment;
  const bool starts_pack = starts_line || node.has(NodeHeader::pack_aligned);
  return starts_pack && offset % pack_alignment == 0 ? pack_alignment : 1;
}

}  // namespace

Arguments::Arguments(const Draft& draft, const Dataflow& graph, ir::Builder& builder,
                     WrittenKernel& result)
    : draft_(draft),
      graph_(graph),
      builder_(builder),
      result_(result),
      specialises_(is_worth_specialising(draft)),
      axes_(draft.extents.size()) {}

// Passes of one length share an argument, so that mapping can tell that they are alike.
Value Arguments::extent(const Loop& loop, int axis) {
  const std::int64_t number = draft_.extents[axis];
  if (is_literal_extent(axis)) return builder_.index(number);
  const bool is_pass = loop.parent == draft_.root && loop.axes.size() == 1;
  return is_pass ? shared_scalar(pass_lengths_[number], number)
                 : scalar(builder_.index_type(), number);
}

// Summed from the outermost axis in, so that parts of it hoist.
Term Arguments::linear(const Index& index, std::int64_t unit) {
  std::vector<Index::Term> terms = index.terms;
  std::ranges::sort(terms, {}, [&](Index::Term step) { return axes_[step.axis].id; });
  Term sum = term(builder_.index(0));
  for (const auto [axis, stride] : terms) {
    const Value factor = is_literal_stride(index, stride, unit)
                             ? builder_.index(stride)
                             : shared_scalar(strides_[{axis, stride}], stride);
    sum = sum + term(axes_[axis]) * factor;
  }
  return sum;
}

Value Arguments::scalar(DType type, std::int64_t number) {
  result_.problem.scalars.push_back(number);
  return builder_.add_scalar(type);
}

Value Arguments::constant(const Edge& edge) {
  Value& known = constants_[edge.constant];
  if (known) return known;
  const DType type = real_type(edge.type);
  const auto part = [&](int byte) {
    result_.constants.push_back({static_cast<int>(result_.problem.scalars.size()),
                                 2 * edge.constant + byte / 8, byte % 8 * 8});
    return scalar(type, 0);
  };
  known = part(0);
  if (is_complex(edge.type))
    known = builder_.apply(ir::Op::make_complex, known, part(itemsize(type)));
  return known;
}

Values Arguments::load(int instance, bool is_written, Value extra, Value predicate) {
  const DType type = node_of(instance).type;
  const std::uint32_t buffer = buffer_of(instance, is_written);
  Term start = start_of(instance);
  if (extra) start = start + extra;
  return ir::load_element(builder_, buffer, type, start, is_aligned(instance), predicate);
}

void Arguments::store(int instance, const Values& leaves) {
  const DType type = node_of(instance).type;
  const std::uint32_t buffer = buffer_of(instance, true);
  ir::store_element(builder_, buffer, type, start_of(instance), is_aligned(instance), leaves);
}

void Arguments::store(int instance, Value number, Value extra, Value predicate) {
  builder_.store(buffer_of(instance, true), start_of(instance) + extra, number, predicate);
}

// Such parts share a buffer, so that mapping can tell that they are neighbours.
bool Arguments::is_interleaved(const Instance& instance) const {
  const std::int64_t limit = max_literal_stride * itemsize(graph_[instance.node].type);
  return specialises_ && instance.part >= 0 &&
         std::ranges::any_of(instance.index.terms, [&](Index::Term step) {
           return instance.index.offset < step.stride && step.stride <= limit;
         });
}

Term Arguments::start_of(int instance) {
  const Instance& subject = draft_.instances[instance];
  return linear(subject.index, itemsize(node_of(instance).type)) +
         (is_interleaved(subject) ? subject.index.offset : 0);
}

std::uint32_t Arguments::buffer_of(int instance, bool is_written) {
  const Instance& subject = draft_.instances[instance];
  const std::int64_t offset = is_interleaved(subject) ? 0 : subject.index.offset;
  // Mapping cannot tell what a function or a roll adds to an address.
  const bool is_moved =
      subject.is_table() ||
      (subject.part >= 0 && !schedule::node_of(subject, graph_).rolled_extents.empty());
  return bind({subject.node, offset, is_written},
              is_moved ? 1 : address_alignment(node_of(instance), offset));
}

std::uint32_t Arguments::fault_buffer_of(const Node& node) {
  return bind({fault_slot(graph_), node.fault * std::int64_t{sizeof(std::int64_t)}, true}, 1);
}

std::uint32_t Arguments::bind(BufferBinding binding, int alignment) {
  for (std::uint32_t known = 0; known < result_.buffers.size(); ++known) {
    if (result_.buffers[known] == binding && result_.problem.alignments[known] == alignment)
      return known;
  }
  result_.buffers.push_back(binding);
  result_.problem.alignments.push_back(alignment);
  return builder_.add_buffer({.written = binding.written});
}

bool Arguments::is_aligned(int instance) const {
  const Node& node = node_of(instance);
  const auto keeps_alignment = [&](Index::Term step) {
    return step.stride % alignment_of(node.type) == 0;
  };
  return !node.has(NodeHeader::misaligned) &&
         std::ranges::all_of(draft_.instances[instance].index.terms, keeps_alignment);
}

bool Arguments::is_literal_extent(int axis) const {
  return specialises_ && draft_.extents[axis] <= max_literal_extent;
}

// Literal if it is one element or a few, or one dense run of an axis whose extent is literal.
bool Arguments::is_literal_stride(const Index& index, std::int64_t stride,
                                  std::int64_t unit) const {
  if (specialises_ && std::abs(stride) <= max_literal_stride * unit) return true;
  return std::abs(stride) == unit || std::ranges::any_of(index.terms, [&](Index::Term inner) {
           return is_literal_extent(inner.axis) &&
                  std::abs(inner.stride) * draft_.extents[inner.axis] == std::abs(stride) &&
                  is_literal_stride(index, inner.stride, unit);
         });
}

Value Arguments::shared_scalar(Value& known, std::int64_t number) {
  if (!known) known = scalar(builder_.index_type(), number);
  return known;
}

}  // namespace kiln::schedule
