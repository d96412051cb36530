// An item's place in a kernel's grid, and what the items of a group do together.
#pragma once

#include <cstdint>

#include "codegen/target.hpp"
#include "trace/value.hpp"

namespace kiln::trace {

/// Ids and counts are int64. The grid's last axis is the fastest, as an array's is. Axes beyond it
/// have one item.
class Work {
 public:
  Value global_id(int axis = 0) const;
  Value local_id(int axis = 0) const;
  Value group_id(int axis = 0) const;
  Value group_count(int axis = 0) const;
  Value global_size(int axis = 0) const { return group_count(axis) * group_size(axis); }
  /// It is compiled in, so plain C++ may use it.
  std::int64_t group_size(int axis = 0) const;
  /// The item's position in its group, in row-major order.
  Value item() const;

  const codegen::Target& target() const;

  // Every item of a group must reach these. Only `barrier` orders accesses to memory.

  void barrier() const;
  /// `op` is add, multiply, minimum, maximum, bit_and, bit_or or bit_xor.
  Value group_reduce(ir::Op op, Value value) const;
  /// Of the items before this one.
  Value group_scan(ir::Op op, Value value) const;
  /// What one `item()`, the same for all, holds.
  Value group_broadcast(Value value, Value item) const;
};

}  // namespace kiln::trace
