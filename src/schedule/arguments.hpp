// A kernel's way to the world outside it: its buffers, and its extents, strides and constants.
#pragma once

#include <cstdint>
#include <map>

#include "ir/term.hpp"
#include "schedule/kernel_writer.hpp"

namespace kiln::schedule {

/// Extents and strides become arguments, except for the few small ones that are worth a kernel of
/// their own. Instances are given by number.
class Arguments {
 public:
  /// Refers to all three. `result` gets the bindings, and the scalars' values.
  Arguments(const Draft& draft, const Dataflow& graph, ir::Builder& builder, WrittenKernel& result);

  /// From now on, this value is the axis's index.
  void enter_axis(int axis, ir::Value index) { axes_[axis] = index; }
  ir::Value extent(const Loop& loop, int axis);
  /// The index without its offset. `unit` is the stride of neighbouring elements.
  ir::Term linear(const Index& index, std::int64_t unit);

  ir::Value scalar(DType type, std::int64_t number);
  ir::Value constant(const Edge& edge);

  /// An element's leaves. Of a table, `extra` bytes further on, and only under the predicate.
  ir::Values load(int instance, bool is_written, ir::Value extra = {}, ir::Value predicate = {});
  void store(int instance, const ir::Values& leaves);
  /// Stores a number `extra` bytes further on, under the predicate.
  void store(int instance, ir::Value number, ir::Value extra, ir::Value predicate);

  /// The buffer that starts at the instance's first element.
  std::uint32_t buffer_of(int instance, bool is_written);
  /// The word in which the node reports a fault.
  std::uint32_t fault_buffer_of(const Node& node);

 private:
  ir::Term term(ir::Value value) { return {builder_, value}; }
  const Node& node_of(int instance) const { return graph_[draft_.instances[instance].node]; }

  std::uint32_t bind(BufferBinding binding, int alignment);
  bool is_interleaved(const Instance& instance) const;
  ir::Term start_of(int instance);
  bool is_aligned(int instance) const;
  bool is_literal_extent(int axis) const;
  bool is_literal_stride(const Index& index, std::int64_t stride, std::int64_t unit) const;
  ir::Value shared_scalar(ir::Value& known, std::int64_t number);

  const Draft& draft_;
  const Dataflow& graph_;
  ir::Builder& builder_;
  WrittenKernel& result_;
  bool specialises_;
  ir::Values axes_;
  std::map<int, ir::Value> constants_;
  std::map<std::pair<int, std::int64_t>, ir::Value> strides_;
  std::map<std::int64_t, ir::Value> pass_lengths_;
};

}  // namespace kiln::schedule
