// The kernel IR: typed SSA values, computed by instructions in nested regions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/op.hpp"
#include "kiln/dtype.hpp"

namespace kiln::ir {

/// The unsigned integer type of as many bytes as `type`, which is not complex.
DType bits_type(DType type);
/// The type that holds a value in memory and in an argument.
inline DType stored_type(DType type) { return is_bool(type) ? DType::uint8 : type; }
/// The low bits that the type has, as a signed number.
std::int64_t sign_extended(std::uint64_t bits, DType type);

struct Value {
  std::uint32_t id = 0;  ///< Below the kernel's `value_count`. No value has the id 0.
  DType type = DType::bool_;
  std::uint8_t lanes = 1;  ///< More than one only after vectorising.

  explicit operator bool() const { return id != 0; }
  friend bool operator==(Value, Value) = default;
};

using Values = std::vector<Value>;

/// The values from `begin` up to `end`, or to the last.
Values slice(const Values& values, std::size_t begin, std::size_t end = SIZE_MAX);
Values joined(Values front, const Values& back);

/// How a load, a store or an atomic reaches memory.
struct Access {
  std::uint32_t buffer = 0;
  /// For a vector access with a scalar offset, the bytes from one lane's address to the next's.
  std::int32_t lane_stride = 0;
  /// A hint for a CPU. Such a store bypasses the caches where it is dense and aligned. Such a load
  /// only asks for its bytes to be brought nearer: it takes any address, and gives any value.
  bool streaming = false;
  /// Whoever sets this promises that the fields' total size is a power of two, of at most 16 bytes,
  /// that divides their address. A GPU then moves them in one access.
  bool aligned = false;

  friend bool operator==(const Access&, const Access&) = default;
};

struct Region;

// clang-format off
// | op           | operands                   | regions (parameters → yields)        | immediate |
// |--------------|----------------------------|--------------------------------------|-----------|
// | constant     |                            |                                      | the bits  |
// | scalar       |                            |                                      | its index |
// | load         | offset, predicate          |                                      |           |
// | store        | offset, predicate, fields… |                                      |           |
// | atomic       | offset, predicate, operand |                                      | Atomic    |
// |              | or …, expected, desired    |                                      |           |
// | loop         | begin, end, step, initial… | index, carried… → carried…           | Hoisting  |
// | if_          | condition                  | → results…; → results…               |           |
// | while_       | initial…                   | carried… → bool; carried… → carried… |           |
// | parallel     | extents…                   | indices… →                           |           |
// | reduce       | extents…, identities…      | indices… → terms…; left…, right… → … |           |
// | group_reduce | value                      |                                      | Op        |
// | group_scan   | value                      |                                      | Op        |
// | shuffle_xor  | value                      |                                      | the mask  |
// clang-format on
struct Instruction {
  Op op = Op::constant;
  Values operands;
  Values results;
  std::vector<Region> regions;
  std::uint64_t immediate = 0;
  Access access;
};

struct Region {
  Values parameters;
  std::vector<Instruction> body;
  Values yields;
};

/// What may move out of a loop when it does not depend on the loop.
enum class Hoisting : std::uint8_t {
  arithmetic,
  /// Also integer division and loads from read-only buffers: they are safe even if it never runs.
  loads,
};

enum class Space : std::uint8_t {
  global,  ///< Passed at launch.
  local,   ///< Shared by one group, uninitialised, and gone when the group ends.
  item,    ///< Likewise, but each item has its own. It takes no atomics.
};

/// Untyped memory. Every access is aligned to its field type; a bool takes one byte.
struct Buffer {
  Space space = Space::global;
  bool written = false;    ///< If false, nothing writes the bytes that the kernel reads from it.
  std::int64_t bytes = 0;  ///< Unless it is global. A local one starts on a 64-byte boundary.
};

/// A launch passes the global buffers, in order, and then the scalars.
struct Signature {
  std::vector<Buffer> buffers;
  std::vector<DType> scalars;       ///< Never complex: pass the two parts.
  DType index_type = DType::int64;  ///< Of offsets, extents, loop indices and ids; or int32.
};

/// A *logical* kernel's body is one `parallel`, after the values that it needs; it says what is
/// computed. A *mapped* kernel has no `parallel` or `reduce`, and says what one item (or one lane)
/// of one group does.
struct Kernel {
  Signature signature;
  Region body;
  std::uint32_t value_count = 1;
};

/// Calls `visit` on each instruction of the region and of those within it, in program order.
template <class Visit>
void walk(const Region& region, const Visit& visit) {
  for (const Instruction& instruction : region.body) {
    visit(instruction);
    for (const Region& inner : instruction.regions) walk(inner, visit);
  }
}

/// Calls `visit` on the instruction, and then on each one within it.
template <class Visit>
void walk_from(const Instruction& instruction, const Visit& visit) {
  visit(instruction);
  for (const Region& region : instruction.regions) walk(region, visit);
}

/// Whether the predicate holds for any instruction of the region, or of those within it.
template <class Predicate>
bool any_instruction(const Region& region, const Predicate& predicate) {
  bool found = false;
  walk(region, [&](const Instruction& inner) { found = found || predicate(inner); });
  return found;
}

/// Whether it holds for the instruction, or for one within it.
template <class Predicate>
bool any_instruction(const Instruction& instruction, const Predicate& predicate) {
  bool found = false;
  walk_from(instruction, [&](const Instruction& inner) { found = found || predicate(inner); });
  return found;
}

/// Finds the instructions that compute a kernel's values. The kernel must outlive it.
class Definitions {
 public:
  explicit Definitions(const Kernel& kernel);

  /// Null for a region's parameter.
  const Instruction* of(Value value) const { return by_id_[value.id]; }
  /// Null unless it is an `op`.
  const Instruction* of(Value value, Op op) const {
    const Instruction* definition = of(value);
    return definition != nullptr && definition->op == op ? definition : nullptr;
  }

 private:
  std::vector<const Instruction*> by_id_;
};

/// Every use of a value by the instruction or within it.
Values uses(const Instruction& instruction);

/// By id, whether anything uses each value.
std::vector<bool> used_values(const Kernel& kernel);

/// The bits of a `constant`, sign-extended.
std::int64_t signed_value(const Instruction& constant);

/// The number of axes of a `parallel` or a `reduce`.
inline std::size_t rank_of(const Instruction& loop) {
  return loop.regions.front().parameters.size();
}
/// What a load or an atomic gives, or a store writes.
Values fields_of(const Instruction& access);

/// Whether the instruction, or one within it, is an `op`.
bool contains(const Instruction& instruction, Op op);
bool contains(const Region& region, Op op);

/// Whether the instruction, or one within it, writes memory, prefetches or is a barrier.
bool has_effects(const Instruction& instruction);

/// Whether the instruction, or one within it, is one that all of a group's items must reach.
bool synchronises(const Instruction& instruction);

/// Removes what contributes to no effect.
void remove_dead_code(Kernel& kernel);

/// Throws `std::logic_error`, naming the instruction, unless the kernel is well formed.
void verify(const Kernel& kernel);

/// A readable listing that determines the kernel completely.
std::string to_string(const Kernel& kernel);

}  // namespace kiln::ir
