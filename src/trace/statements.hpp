// Lowers the statements that neither open nor end a block.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/builder.hpp"
#include "trace/lowering.hpp"

namespace kiln::trace {

/// Holds the leaves of each value, and of what each variable holds at the place being built.
class StatementLowering {
 public:
  StatementLowering(const Tape& tape, const std::vector<bool>& is_open);

  void lower(std::uint32_t position);

  /// Inputs and constants are built on first use, so that no kernel has arguments to spare.
  ir::Values& leaves(std::uint32_t position);
  ir::Value number(std::uint32_t position) {
    return position != 0 ? leaves(position)[0] : ir::Value{};
  }

  ir::Builder& builder() { return builder_; }
  Lowered finish(ir::Values yields) &&;

 private:
  ir::Values compute(const Statement& statement);
  ir::Values apply(const Statement& statement);
  ir::Values call(const Statement& statement);
  ir::Values across_group(const Statement& statement);
  ir::Value bind(DType type, Binding binding);
  /// Notes that the value is an item's or a group's id, or a part of one.
  ir::Value id(ir::Value value);
  bool divides_id(ir::Op op, ir::Value a, ir::Value b) const;

  ir::Values access(const Statement& statement);
  ir::Value guard(const Statement& statement);
  void store(const Statement& statement, ir::Value offset, ir::Value predicate);

  DType type_of(std::uint32_t position) const { return tape_.statements()[position].type; }

  const Tape& tape_;
  const std::vector<bool>& is_open_;
  ir::Builder builder_;
  std::vector<ir::Values> leaves_;
  std::vector<Binding> bindings_;
  ir::Values ids_;
};

}  // namespace kiln::trace
