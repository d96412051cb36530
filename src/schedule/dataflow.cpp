// Decodes a description, resolving broadcasts and views into strides.
#include "schedule/dataflow.hpp"

#include <algorithm>
#include <bit>

#include "schedule/parts.hpp"

namespace kiln::schedule {
namespace {

void append_merging(Dimensions& dimensions, Dimension next) {
  if (next.extent == 1) return;
  if (!dimensions.empty() && dimensions.back().stride == next.stride * next.extent) {
    dimensions.back() = {dimensions.back().extent * next.extent, next.stride};
  } else {
    dimensions.push_back(next);
  }
}

void set_shape(Node& node, const Shape& shape) {
  std::ranges::copy_if(shape, std::back_inserter(node.extents), [](auto n) { return n != 1; });
  node.size = element_count(shape);
}

class Reader {
 public:
  explicit Reader(const Description& description)
      : words_(description.words()), functions_(description.functions()) {}

  Dataflow read() {
    while (position_ < words_.size()) read_node();
    if (nodes_.back().kind == Kind::write) separate_source();
    push_rolls(nodes_);
    return std::move(nodes_);
  }

 private:
  std::int64_t next() { return words_[position_++]; }

  Shape next_shape(std::int64_t rank) {
    Shape shape;
    while (rank-- > 0) shape.push_back(next());
    return shape;
  }

  void read_node() {
    Node node{std::bit_cast<NodeHeader>(next())};
    const std::int64_t rank_and_axes = next();
    const auto axes = static_cast<std::uint32_t>(rank_and_axes);
    const Shape shape = next_shape(rank_and_axes >> 32U);
    set_shape(node, shape);
    if (node.has_function()) read_function(node);
    tables_.clear();
    for (int i = 0; i < node.operand_count; ++i) {
      node.operands.push_back(node.kind == Kind::reduce ? read_edge(nullptr, axes)
                                                        : read_edge(&shape, 0));
    }
    if (node.kind == Kind::call && axes != 0) read_rearrangement(node, shape, axes);
    nodes_.push_back(std::move(node));
    shapes_.push_back(shape);
  }

  void read_rearrangement(Node& node, const Shape& shape, std::uint32_t axes) const {
    if (tables_.size() == 1) {
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if ((axes >> axis & 1U) != 0) node.rolled_extents.push_back(shape[axis]);
      }
      return;
    }
    const int axis = std::countr_zero(axes);
    const Layout whole = row_major_layout(DType::uint8, shape);
    std::int64_t start = 0;
    for (const auto& [operand, view] : tables_) {
      Node& part = node.parts.emplace_back(Node{{.kind = Kind::elementwise, .type = node.type}});
      set_shape(part, view.shape);
      part.operands.push_back(make_edge(operand, view, false, view.shape, 0));
      part.target.offset = start * whole.strides[axis];
      for (std::size_t i = 0; i < shape.size(); ++i)
        append_merging(part.target.outer, {view.shape[i], whole.strides[i]});
      start += view.shape[axis];
    }
  }

  void read_function(Node& node) {
    position_ += sizeof(runtime::Digest) / sizeof(std::int64_t);
    node.function = functions_.front().get();
    functions_ = functions_.subspan(1);
    if (node.function->can_fault) node.fault = fault_count_++;
  }

  /// The operand broadcasts to `shape`; without one, `axes` of it are folded.
  Edge read_edge(const Shape* shape, std::uint32_t axes) {
    const std::int64_t word = next();
    const auto tag =
        static_cast<Description::Operand>(word % (1U << Description::operand_tag_bits));
    const auto payload = static_cast<int>(word >> Description::operand_tag_bits);
    if (tag == Description::Operand::constant) {
      const auto earlier =
          static_cast<int>(word >> (Description::operand_tag_bits + Description::type_bits));
      return {.constant = earlier > 0 ? earlier - 1 : constant_count_++,
              .type = static_cast<DType>(static_cast<std::uint16_t>(payload))};
    }

    const Node& operand = nodes_[payload];
    const Layout view = tag == Description::Operand::whole
                            ? row_major_layout(operand.type, shapes_[payload])
                            : next_layout();
    const bool is_table = tag == Description::Operand::table;
    Edge edge = make_edge(payload, view, is_table, shape != nullptr ? *shape : view.shape, axes);
    if (is_table) {
      edge.table_bytes = next();
      tables_.emplace_back(payload, view);
    }
    return edge;
  }

  Edge make_edge(int number, const Layout& view, bool is_table, const Shape& domain,
                 std::uint32_t axes) const {
    const Node& operand = nodes_[number];
    const bool counts_bytes = is_table || operand.kind == Kind::input;
    const int unit = counts_bytes ? 1 : itemsize(operand.type);
    Edge edge{.node = number, .type = view.type, .offset = view.offset / unit};
    if (!counts_bytes && view.type != operand.type)
      edge.first_leaf = find_leaves(operand.type, view.type, static_cast<int>(view.offset % unit));
    const std::size_t added = domain.size() - view.shape.size();
    for (std::size_t axis = 0; axis < domain.size(); ++axis) {
      if (domain[axis] == 1) continue;
      const bool repeats = axis < added || view.shape[axis - added] == 1;
      const Dimension dimension{domain[axis], repeats ? 0 : view.strides[axis - added] / unit};
      if ((axes >> axis & 1U) != 0) {
        edge.folded.push_back(dimension);
      } else {
        append_merging(edge.outer, dimension);
        edge.folds_rows = edge.folded.empty();
      }
    }
    return edge;
  }

  Layout next_layout() {
    Layout layout{.type = static_cast<DType>(next())};
    layout.offset = next();
    const std::int64_t rank = next();
    layout.shape = next_shape(rank);
    layout.strides = next_shape(rank);
    return layout;
  }

  void separate_source() {
    Node write = nodes_.back();
    Node& copy = nodes_.back();
    copy.kind = Kind::elementwise;
    copy.op = ir::Op::convert;
    copy.flags = 0;
    copy.operands.pop_back();
    write.operands.front() = {.node = static_cast<int>(nodes_.size()) - 1, .type = write.type};
    append_merging(write.operands.front().outer, {write.size, 1});
    nodes_.push_back(std::move(write));
  }

  std::span<const std::int64_t> words_;
  std::span<const FunctionPtr> functions_;
  std::size_t position_ = 0;
  int fault_count_ = 0;
  int constant_count_ = 0;
  Dataflow nodes_;
  std::vector<Shape> shapes_;
  std::vector<std::pair<int, Layout>> tables_;  ///< Of the node that is being read.
};

}  // namespace

bool Edge::broadcasts() const {
  return std::ranges::any_of(outer, [](Dimension dimension) { return dimension.stride == 0; });
}

std::vector<int> count_readers(const Dataflow& graph) {
  std::vector<int> readers(graph.size());
  for (const Node& node : graph) {
    for (const Edge& edge : node.operands) {
      if (!edge.is_constant()) ++readers[edge.node];
    }
  }
  return readers;
}

int fault_count(const Dataflow& graph) {
  return static_cast<int>(
      std::ranges::count_if(graph, [](const Node& node) { return node.fault >= 0; }));
}

Dataflow read_dataflow(const Description& description) { return Reader(description).read(); }

}  // namespace kiln::schedule
