// Collects nodes in order of dependence, and then, knowing who else reads them, describes them.
#include "graph/survey.hpp"

#include <bit>

#include "core/record.hpp"
#include "graph/graph.hpp"

namespace kiln::graph {
namespace {

using schedule::Kind;
using schedule::NodeHeader;

/// Nodes, beyond which no more roots are taken in. It is more than one kernel holds.
constexpr std::size_t batch_size = 512;

/// The largest power of two, up to 64, that divides an address in the node's buffer.
int alignment_at(const Node& node, std::int64_t offset) {
  if (node.is_foreign() && node.buffer) return node.buffer->alignment(offset);
  return 1 << std::countr_zero(static_cast<std::uint64_t>(offset) | 64U);
}

}  // namespace

void Survey::take(const Request& request) {
  request_ = &request;
  stamp_ = new_stamp();
  entries_.clear();
  operands_.clear();
  has_failures_ = false;
  description_.clear();
  constants_.clear();
  check_constants_.clear();

  if (request.destination == nullptr) {
    add_roots(request.required, NodeHeader::requested);
    add_roots(request.wanted, NodeHeader::wanted);
    if (!request.is_exact) add_readers_of_retired_state();
    for (const Entry& entry : entries_) describe(entry);
    return;
  }
  source_ = visit(*request.source->node(), request.source->view());
  add_readers_of_retired_state();
  const int destination = add_destination();
  for (const Entry& entry : entries_) describe(entry);
  description_.add_node({.kind = Kind::write,
                         .type = type_of(*request.destination),
                         .operand_count = 2,
                         .flags = NodeHeader::requested},
                        shape_of(*request.destination));
  describe_operand(source_, request.source->view());
  describe_operand(destination, request.destination->view());
}

const Node* Survey::consumed() const {
  return request_->source != nullptr ? request_->source->node() : nullptr;
}

void Survey::add_roots(std::span<Node* const> nodes, std::uint8_t flag) {
  for (Node* node : nodes) {
    if (!node->is_lazy()) continue;
    if (entries_.size() >= batch_size && node->survey_stamp != stamp_) return;
    const int entry = visit_lazy(*node);
    entries_[entry].flags |= flag;
  }
}

// An iteration has moved on from a state that it once stored. Bringing every array that still
// depends on it up to date, as a well-placed `eval` would, frees it and keeps the kernels regular.
void Survey::add_readers_of_retired_state() {
  std::size_t next = 0;
  while (next < entries_.size()) {  // They grow meanwhile.
    const Node& node = *entries_[next++].node;
    if (!node.is_loop_state || node.is_held()) continue;
    HeldReaders readers(consumed());
    readers.add_those_of(node);
    for (Node* reader : readers.nodes()) {
      // A write must be the last thing that its evaluation does, so it takes in nothing new.
      const bool may_add = request_->destination == nullptr || reader->survey_stamp == stamp_;
      if (may_add) add_roots({&reader, 1}, NodeHeader::wanted);
    }
  }
}

int Survey::add_destination() {
  const Handle& destination = *request_->destination;
  Node& node = *destination.node();
  if (node.is_lazy())
    entries_.push_back({.node = &node, .is_input = true, .type = node.header.type});
  const int number = node.is_lazy() ? static_cast<int>(entries_.size()) - 1
                                    : visit_input(node, destination.view());
  Entry& entry = entries_[number];
  entry.flags |= NodeHeader::overlaps |
                 (alignment_at(node, entry.offset) == 64 ? NodeHeader::line_aligned : 0);
  return number;
}

int Survey::visit(Node& node, const View* view) {
  return node.is_lazy() ? visit_lazy(node) : visit_input(node, view);
}

int Survey::visit_lazy(Node& node) {
  if (node.survey_stamp == stamp_) return node.entry;
  const Entry entry{.node = &node, .first_operand = operands_.size()};
  const std::span<const Edge> edges = node.operands();
  for (std::size_t i = 0; i < edges.size(); ++i) operands_.push_back(-1);
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (edges[i].node == nullptr) continue;
    const int operand = visit(*edges[i].node, edges[i].view);
    operands_[entry.first_operand + i] = operand;
    ++entries_[operand].readers;
    const bool may_read_destination = node.has_table_at(i) && entries_[operand].is_input &&
                                      request_->destination != nullptr &&
                                      request_->destination->node() == edges[i].node;
    if (may_read_destination) entries_[operand].flags |= NodeHeader::overlaps;
  }
  node.survey_stamp = stamp_;
  node.entry = static_cast<int>(entries_.size());
  entries_.push_back(entry);
  return node.entry;
}

int Survey::visit_input(Node& node, const View* view) {
  const DType type = view != nullptr ? view->layout.type : node.header.type;
  const std::int64_t offset = node.origin + (view != nullptr ? view->layout.offset : 0);
  const int first = node.survey_stamp == stamp_ ? node.entry : -1;
  int number = first;
  while (number >= 0 && (entries_[number].offset != offset || entries_[number].type != type)) {
    number = entries_[number].next_alias;
  }
  if (number < 0) {
    node.survey_stamp = stamp_;
    number = node.entry = static_cast<int>(entries_.size());
    entries_.push_back(
        {.node = &node, .is_input = true, .type = type, .offset = offset, .next_alias = first});
    has_failures_ = has_failures_ || node.failure;
    const int alignment = alignment_at(node, offset);
    if (alignment < 64 && alignment < alignment_of(type))
      entries_.back().flags = NodeHeader::misaligned;
    // A CPU's loads take any alignment, so there the flag would only multiply plans.
    if (alignment >= 16 && !node.device->target().is_cpu())
      entries_.back().flags |= NodeHeader::pack_aligned;
  }

  const Handle* destination = request_->destination;
  if (destination != nullptr && destination->node() == &node &&
      (view == nullptr || destination->view() == nullptr ||
       may_overlap(view->layout, destination->view()->layout))) {
    entries_[number].flags |= NodeHeader::overlaps;
  }
  return number;
}

void Survey::describe(const Entry& entry) {
  Node& node = *entry.node;
  if (entry.is_input) {
    description_.add_node({.type = entry.type, .flags = entry.flags}, node.shape);
    return;
  }
  NodeHeader header = node.header;
  header.flags = entry.flags;
  if (is_held(node, consumed()) || node.reader_count > entry.readers)
    header.flags |= NodeHeader::needed;
  description_.add_node(header, node.shape, node.axes);
  if (node.call) description_.add_function(node.call->function);
  for (std::size_t i = 0; i < header.operand_count; ++i) {
    const Edge& edge = node.operands()[i];
    const int operand = operands_[entry.first_operand + i];
    if (node.has_table_at(i)) {
      describe_table(operand, edge);
    } else if (edge.node != nullptr) {
      describe_operand(operand, edge.view);
    } else {
      describe_constant(node, i);
    }
  }
}

// Checks of indices against equal extents share them, so that `x(i) + y(i)` computes one offset.
void Survey::describe_constant(Node& node, std::size_t operand) {
  const Constant& constant = node.operands()[operand].constant;
  if (node.call && node.call->raise && node.call->first_table == node.call->edges.size()) {
    for (const auto& [other, position, number] : check_constants_) {
      if (position == operand && other->function == node.call->function &&
          other->edges[operand].constant.words == constant.words) {
        description_.repeat_constant_operand(constant.type, number);
        return;
      }
    }
    check_constants_.push_back({node.call.get(), operand, static_cast<int>(constants_.size() / 2)});
  }
  description_.add_constant_operand(constant.type);
  for (const std::uint64_t word : constant.words) constants_.push_back(word);
}

void Survey::describe_table(int entry, const Edge& edge) {
  const Node& table = *edge.node;
  description_.add_table(
      entry,
      edge.view != nullptr ? edge.view->layout : row_major_layout(table.header.type, table.shape),
      entries_[entry].is_input, table.bytes());
}

void Survey::describe_operand(int entry, const View* view) {
  if (view == nullptr) {
    description_.add_operand(entry);
  } else {
    description_.add_operand(entry, view->layout, entries_[entry].is_input);
  }
}

}  // namespace kiln::graph
