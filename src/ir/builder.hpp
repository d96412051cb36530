// Builds kernels, simplifying, sharing and hoisting each value as it is made.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace kiln::ir {

/// A value without effects is placed in the outermost open region that has its operands, but never
/// leaves an `if_`. Asking twice for the same value gives the first. No rewrite changes a
/// floating-point result.
class Builder {
 public:
  explicit Builder(Signature signature = {});

  /// Removes dead code, and gives up the kernel.
  Kernel finish(Values yields = {});

  const Signature& signature() const { return signature_; }
  DType index_type() const { return signature_.index_type; }
  std::uint32_t add_buffer(Buffer buffer);
  /// Adds a parameter to a function: a kernel that is expanded within others, and yields values.
  Value add_parameter(DType type);
  /// Adds a launch argument and reads it.
  Value add_scalar(DType type);
  Value scalar(std::size_t index);

  // Constants are scalars, and never complex.
  Value constant_bits(DType type, std::uint64_t bits);
  Value integer(DType type, std::int64_t value);  ///< Wraps. Any non-complex type.
  Value real(DType type, double value);           ///< Rounds. Floating-point types.
  Value boolean(bool value) { return integer(DType::bool_, value ? 1 : 0); }
  Value index(std::int64_t value) { return integer(index_type(), value); }

  /// What leaves any value as it is under `op`, which is one that `group_reduce` takes.
  Value identity(Op op, DType type);

  /// The value of an integer or bool constant, sign-extended if its type is signed.
  std::optional<std::int64_t> as_integer(Value value) const;

  /// A scalar operation whose result type follows from its operands, which have equal lanes.
  Value apply(Op op, Value a, Value b = {}, Value c = {});
  /// `cast`, `bitcast` or `convert`.
  Value apply(Op op, DType result, Value a);
  /// Any scalar operation. `result` counts only where it does not follow from the operands.
  Value apply_any(Op op, DType result, Values operands);
  /// Chooses between two lists, value by value.
  Values select(Value condition, Values then, const Values& otherwise);

  /// Reads at a byte offset. Where the predicate is false, nothing is read and the result is zero.
  Value load(std::uint32_t buffer, DType type, Value offset, Value predicate = {});
  /// Reads `fields` adjacent values. The result has `lanes` lanes; the offset and the predicate
  /// each have that many, or one.
  Values load(Access access, DType type, int fields, int lanes, Value offset, Value predicate);
  void store(std::uint32_t buffer, Value offset, Value value, Value predicate = {});
  /// Writes adjacent values of one type. Of lanes with one address, the highest wins.
  void store(Access access, Value offset, const Values& fields, Value predicate);
  /// Updates a number of 32 or 64 bits in one step, which orders no other access. Returns what it
  /// held, or zero where the predicate is false. Floating point has no bit operations.
  Value atomic(Atomic kind, Access access, Value offset, Value operand, Value predicate = {});
  /// Likewise, writes `desired` if the number has the bits of `expected`.
  Value compare_exchange(Access access, Value offset, Value expected, Value desired,
                         Value predicate = {});

  using LoopBody = std::function<Values(Value index, const Values& carried)>;
  using Block = std::function<Values()>;
  using Function = std::function<Values(const Values&)>;

  /// `for (index = begin; index < end; index += step)`, with a positive step. Returns the last
  /// carried values.
  Values loop(Value begin, Value end, Value step, const Values& initial, const LoopBody& body,
              Hoisting hoisting = Hoisting::arithmetic);
  Values if_(Value condition, const Block& then, const Block& otherwise = {});
  Values while_(const Values& initial, const std::function<Value(const Values&)>& condition,
                const Function& body);

  // The logical level. Every extent is at least 1.

  /// Runs the body once for each index, in any order or at once. There may be no extents.
  void parallel(const Values& extents, const std::function<void(const Values&)>& body);
  /// Folds the body's terms in any order. `combine` takes two tuples, one after the other, and is
  /// associative and commutative. The body runs exactly once for each index, and may store.
  Values reduce(const Values& extents, const Values& identities, const Function& body,
                const Function& combine);

  // The mapped level. A launch is a row of groups. In a GPU, each group is a row of items, which
  // meet at barriers. In a CPU, it is one row of lanes, which run in lock step.

  Value group_id() { return pure(Op::group_id, index_type(), 1, {}); }
  Value item_id() { return pure(Op::item_id, index_type(), 1, {}); }
  /// Waits for the group's other items, and makes their writes visible. All must reach it.
  void barrier();
  /// Folds the values of the group's items, and gives each the result. `op` is `add`, `multiply`,
  /// `minimum`, `maximum` or a bit operation; complex values can only be added. All items must
  /// reach this and the next two, none of which is a barrier for other accesses.
  Value group_reduce(Op op, Value value) { return fold_group(Op::group_reduce, op, value); }
  /// Folds the values of the items before this one, which for item 0 gives the identity.
  Value group_scan(Op op, Value value) { return fold_group(Op::group_scan, op, value); }
  /// The value that `item` holds. All items must name the same one.
  Value group_broadcast(Value value, Value item);
  /// After vectorising, this is the vector 0, 1, 2… with that many `lanes`.
  Value lane_id(int lanes = 1) { return pure(Op::lane_id, index_type(), lanes, {}); }
  /// The value that lane `lane_id ^ mask` holds. All lanes must be active.
  Value shuffle_xor(Value value, int mask);
  /// The value that lane 0 holds.
  Value first_lane(Value value);

  // The vectorised level: control flow is scalar.

  Value splat(Value value, int lanes) { return pure(Op::splat, value.type, lanes, {value}); }
  Value any_lane(Value mask) { return pure(Op::any_lane, DType::bool_, 1, {mask}); }

 private:
  /// All that determines a value without effects.
  struct Expression {
    Op op = Op::constant;
    DType type = DType::bool_;
    int lanes = 1;
    std::array<Value, 3> operands{};
    std::uint64_t immediate = 0;
    Access access;

    friend bool operator==(const Expression&, const Expression&) = default;
  };
  struct ExpressionHash {
    std::size_t operator()(const Expression& expression) const;
  };

  /// What may leave a region; each level allows the ones before it.
  enum class Escape : std::uint8_t { nothing, arithmetic, loads };

  struct Scope {
    Region region;
    Escape escape = Escape::nothing;
    std::vector<Expression> known;
  };
  struct Definition {
    std::size_t depth = 0;
    std::optional<std::uint64_t> bits;
  };

  Value pure(Op op, DType type, int lanes, std::array<Value, 3> operands,
             std::uint64_t immediate = 0);
  Value fold_group(Op group_op, Op op, Value value);
  Values share(const Expression& expression, int result_count, Escape needed);
  Value define(DType type, int lanes, std::size_t depth);
  Region build_region(const Values& parameters_like, Escape escape, const Function& body);
  Values append(Instruction instruction, const Values& results_like);

  Signature signature_;
  std::vector<Scope> scopes_;
  std::vector<Definition> definitions_;
  std::unordered_map<Expression, Values, ExpressionHash> known_;
};

}  // namespace kiln::ir
