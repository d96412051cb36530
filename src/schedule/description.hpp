// A lazy graph, flattened into the words that a plan depends on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/layout.hpp"
#include "ir/op.hpp"
#include "schedule/function.hpp"
#include "schedule/reduction.hpp"

namespace kiln::schedule {

enum class Kind : std::uint8_t {
  input,  ///< Memory, from some offset on. One storage seen from two offsets is two inputs.
  iota,
  elementwise,
  call,  ///< Of a function, for each element.
  reduce,
  write,  ///< Of its first operand into its second, an input. Only the last node can be one.
};

struct NodeHeader {
  Kind kind = Kind::input;
  ir::Op op = ir::Op::convert;  ///< `relaxed_add` also marks a sum as relaxed.
  Reduction reduction = Reduction::sum;
  std::uint8_t times_computed = 0;  ///< By earlier evaluations, up to `max_times_computed`.
  DType type = DType::bool_;
  std::uint8_t operand_count = 0;
  std::uint8_t flags = 0;

  static constexpr std::uint8_t max_times_computed = 7;

  static constexpr std::uint8_t requested = 1U << 0U;  ///< Must be stored.
  static constexpr std::uint8_t wanted = 1U << 1U;     ///< Stored unless cheap to keep lazy.
  /// A handle, or a node that is not described, refers to it.
  static constexpr std::uint8_t needed = 1U << 2U;
  /// An input that may share bytes with what the write changes.
  static constexpr std::uint8_t overlaps = 1U << 3U;
  /// An input whose address is not a multiple of its type's alignment.
  static constexpr std::uint8_t misaligned = 1U << 4U;
  /// A write's destination that starts on a 64-byte boundary.
  static constexpr std::uint8_t line_aligned = 1U << 5U;
  /// An input on a GPU that starts on a 16-byte boundary.
  static constexpr std::uint8_t pack_aligned = 1U << 6U;

  bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
  bool has_function() const { return kind == Kind::call || reduction == Reduction::custom; }
  /// Whether it computes each element from one of each operand.
  bool is_pointwise() const { return kind == Kind::elementwise || kind == Kind::call; }
};

/// Nodes follow their operands, and are numbered from 0. Constants' values and inputs' addresses
/// are left out, so that new ones find the same plan; constants are numbered as they appear.
class Description {
 public:
  enum class Operand : std::uint8_t { whole, viewed, constant, table };
  static constexpr unsigned operand_tag_bits = 2;
  static constexpr unsigned type_bits = 16;

  void clear() {
    words_.clear();
    functions_.clear();
  }
  std::span<const FunctionPtr> functions() const { return functions_; }
  std::span<const std::int64_t> words() const { return words_; }

  /// Starts a node; a call for each operand follows. `axes` marks those that a reduction folds, or
  /// a join or a roll moves.
  void add_node(NodeHeader header, const Shape& shape, std::uint32_t axes = 0) {
    words_.push_back(__builtin_bit_cast(std::int64_t, header));
    words_.push_back(static_cast<std::int64_t>(shape.size() << 32U | axes));
    add(shape);
  }

  /// Follows a node that has one, before its operands.
  void add_function(const FunctionPtr& function) {
    words_.push_back(static_cast<std::int64_t>(function->digest.high));
    words_.push_back(static_cast<std::int64_t>(function->digest.low));
    functions_.push_back(function);
  }

  void add_constant_operand(DType type) { add(Operand::constant, static_cast<int>(type)); }
  /// One that was added before, by its number.
  void repeat_constant_operand(DType type, int constant) {
    add(Operand::constant, std::int64_t{constant + 1} << type_bits | static_cast<int>(type));
  }
  /// The whole of a node, in its own shape.
  void add_operand(int node) { add(Operand::whole, node); }
  /// A view of a node. Of an input, the layout's offset is ignored: the input starts there.
  void add_operand(int node, const Layout& view, bool is_input) {
    add(Operand::viewed, node);
    add(view, is_input);
  }
  /// A view from which a function may read anywhere in the node's `bytes`.
  void add_table(int node, const Layout& view, bool is_input, std::int64_t bytes) {
    add(Operand::table, node);
    add(view, is_input);
    words_.push_back(bytes);
  }

 private:
  void add(const Layout& view, bool is_input) {
    words_.push_back(static_cast<std::int64_t>(view.type));
    words_.push_back(is_input ? 0 : view.offset);
    words_.push_back(static_cast<std::int64_t>(view.shape.size()));
    add(view.shape);
    add(view.strides);
  }
  void add(Operand tag, std::int64_t payload) {
    words_.push_back(payload << operand_tag_bits | static_cast<std::int64_t>(tag));
  }
  void add(const Shape& numbers) {
    for (const std::int64_t number : numbers) words_.push_back(number);
  }

  std::vector<std::int64_t> words_;
  std::vector<FunctionPtr> functions_;
};

}  // namespace kiln::schedule
