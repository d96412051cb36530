// The record of what a body did while it was traced.
//
// The IR's builder must know what a loop carries before it sees the loop's body, and a user's
// lambda should run once. So tracing appends statements to a tape, which is lowered afterwards.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "ir/kernel.hpp"
#include "kiln/detail/traced.hpp"
#include "trace/faults.hpp"

namespace kiln::trace {

using detail::Traced;

/// With the operands, and then what the immediate holds.
enum class Kind : std::uint8_t {
  parameter,
  input,     ///< ; its position in `inputs`.
  constant,  ///< ; its position in `constants`.
  zero,
  apply,             ///< Up to three; `code` is the operation.
  part,              ///< whole; the offset.
  with_part,         ///< whole, part; the offset.
  holds,             ///< whole; the alternative.
  read_alternative,  ///< whole; the alternative.
  make_alternative,  ///< payload; the alternative.
  call,              ///< Up to three; its position in `functions`.

  declare,  ///< The first value, or none for zero.
  read,     ///< variable.
  assign,   ///< variable, value.

  // These open a block, and their immediate is the position of its `end`.
  if_,  ///< condition. An `else_` may follow its end.
  else_,
  while_,  ///< The condition's block, whose `end` has it as an operand. A `body` follows.
  body,    ///< -, -, -, stop, skip.
  for_,    ///< begin, end, step, stop, skip. Its value is the index.
  end,

  // These start with offset, predicate, fault; their immediate is the buffer.
  load,    ///< `code` says whether it is misaligned, as for a store.
  store,   ///< value.
  atomic,  ///< operand, or expected and desired; `code` is the kind.

  group_id,
  item_id,
  barrier,
  group_reduce,  ///< value; `code` is the operation, as for a scan.
  group_scan,
  group_broadcast,  ///< value, item.
};

/// A value or a variable is named by the position of the statement that makes it; 0 is none. There
/// is no padding, so that a tape can be hashed as bytes.
struct Statement {
  Kind kind = Kind::zero;
  std::uint8_t code = 0;
  DType type = DType::bool_;
  std::array<std::uint32_t, 5> operands{};
  std::uint32_t immediate = 0;
};

/// The variables that `break_` and `continue_` set: whether to end the loop, and its present turn.
struct LoopFlags {
  Traced stop;
  Traced skip;
};

/// Where an array's elements lie.
struct Geometry {
  std::uint32_t buffer = 0;
  Traced origin;  ///< Of the first element in the buffer, unless that is 0.
  Traced size;
  std::vector<Traced> extents;
  std::vector<Traced> strides;
  bool is_dense = true;
  bool is_aligned = true;
  bool is_checked = false;
};

inline constexpr int grid_axis_limit = 3;

/// What only the trace of a kernel has.
struct GridFacts {
  const codegen::Target* target = nullptr;
  Shape group_size;
  std::vector<Traced> group_counts;
  bool is_checked = false;
};

/// While it lives, it is its thread's current tape.
class Tape {
 public:
  /// Two variables that every tape starts with: whether `return_` was reached, and the first fault.
  static constexpr std::uint32_t returned = 1;
  static constexpr std::uint32_t fault = 2;

  /// Errors start with `operation`.
  explicit Tape(std::string_view operation);
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape();

  /// Throws `ValueError` if nothing is being traced.
  static Tape& current();

  std::string_view operation() const { return operation_; }

  /// Throws `ValueError` if an operand may not be used here.
  Traced append(Kind kind, DType type, std::initializer_list<Traced> operands = {},
                std::size_t immediate = 0, std::uint8_t code = 0);
  /// Appends a statement that opens a block.
  Traced open(Kind kind, std::initializer_list<Traced> operands = {});
  /// Ends the innermost block.
  Traced close(Traced result = {});
  /// Gives another type to a variable that was declared as zero, and has not been used.
  Traced retype(Traced variable, DType type);
  /// Checks that the trace can end, with this result if it has one.
  void finish(Traced result = {});

  /// Whether nothing has been appended since.
  bool ends_with(Traced statement) const;
  /// Whether the innermost loop's condition is being traced.
  bool is_in_condition() const;
  /// Whether that of any open loop is.
  bool is_in_any_condition() const;
  Traced name_of(std::uint32_t position) const;

  const std::vector<Statement>& statements() const { return statements_; }
  bool is_used(std::uint32_t position) const { return uses_[position].is_used; }

  Traced add_view(DType type, Geometry geometry, ArrayName name);
  const Geometry& geometry(Traced view) const;
  const std::vector<ArrayName>& array_names() const { return array_names_; }
  std::uint32_t add_buffer(ir::Buffer buffer);

  std::vector<Constant> constants;  ///< None is complex, nor is an input.
  std::vector<Constant> inputs;
  std::vector<ir::Buffer> buffers;
  std::vector<graph::Handle> tables;  ///< One for each of the last global buffers.
  std::vector<Traced> table_views;    ///< Likewise.
  std::vector<schedule::FunctionPtr> functions;
  std::vector<LoopFlags> loops;  ///< Those that are open, outermost first.
  GridFacts grid;

 private:
  struct Use {
    std::uint32_t block = 0;  ///< The statement that opened it, or 0 for the outermost.
    bool is_used = false;
  };

  std::uint32_t use(Traced operand);
  void check_owner(Traced traced) const;

  std::string_view operation_;
  std::uint32_t number_;
  Tape* outer_;
  std::vector<Statement> statements_;
  std::vector<Use> uses_;
  std::vector<std::uint32_t> open_blocks_;
  std::vector<Geometry> views_;
  std::vector<ArrayName> array_names_;
};

}  // namespace kiln::trace
