// Array programs as data, which kiln and a reference can both run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kiln/dtype.hpp"

namespace kiln::random_programs {

using Integers = std::vector<std::int64_t>;

/// An element. Floating-point types use `real`; the others use `integer`.
struct Number {
  std::int64_t integer = 0;
  double real = 0;
};

using Numbers = std::vector<Number>;

// clang-format off
#define KILN_ACTIONS(ROW)                                                                      \
  ROW(upload) ROW(full) ROW(arange)                                                            \
  ROW(share) ROW(subscript) ROW(permute_dims) ROW(reshape) ROW(broadcast_to)                   \
  ROW(copy) ROW(astype) ROW(negative) ROW(sqrt) ROW(where)                                     \
  ROW(add) ROW(subtract) ROW(multiply) ROW(divide) ROW(floor_divide) ROW(maximum) ROW(minimum) \
  ROW(less) ROW(less_equal) ROW(equal) ROW(not_equal)                                          \
  ROW(sum) ROW(prod) ROW(min) ROW(max) ROW(any) ROW(all) ROW(argmin) ROW(argmax)               \
  ROW(assign) ROW(add_assign) ROW(fill)                                                        \
  ROW(drop) ROW(eval) ROW(synchronize) ROW(read)
// clang-format on

enum class Action : std::uint8_t {
#define KILN_ROW(name) name,
  KILN_ACTIONS(KILN_ROW)
#undef KILN_ROW
};

inline bool is_source(Action action) { return action <= Action::arange; }
inline bool is_view(Action action) { return action >= Action::share && action < Action::copy; }
inline bool is_comparison(Action action) { return action >= Action::less && action < Action::sum; }
inline bool is_reduction(Action action) { return action >= Action::sum && action < Action::assign; }
inline bool is_write(Action action) { return action >= Action::assign && action < Action::drop; }
inline bool has_result(Action action) { return action < Action::assign; }

/// The number of variables in which a program keeps its handles.
inline constexpr int variable_count = 10;
inline constexpr int max_rank = 6;

/// A variable, or else a weak scalar.
struct Operand {
  std::optional<int> variable;
  bool is_moved = false;  ///< The step takes the variable's handle.
  double scalar = 0;      ///< An `int64_t` if it is whole, and otherwise a `double`.

  bool is_whole() const { return scalar == static_cast<double>(static_cast<std::int64_t>(scalar)); }
};

/// One item between an array's brackets, with Python's meaning.
struct Subscript {
  enum class Kind : std::uint8_t { slice, integer, newaxis };

  Kind kind = Kind::slice;
  std::optional<std::int64_t> start;  ///< Or the integer.
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

struct Step {
  Action action = Action::read;
  std::vector<Operand> operands;  ///< A write's first is its destination.
  int result = 0;                 ///< The variable to rebind, if the action has a result.
  DType type = DType::bool_;      ///< Of a source, or for `astype`.
  Integers numbers;               ///< A shape, a permutation, or the axes to reduce.
  std::vector<Subscript> subscripts;
  bool keepdims = false;
  std::uint32_t seed = 0;  ///< Of an upload's elements.
};

using Program = std::vector<Step>;

std::int64_t size_of(const Integers& shape);

/// What an `upload` holds. By its seed, these are small whole numbers, whose sums are exact;
/// numbers with many digits; or small ones mixed with the type's extremes.
Numbers uploaded_elements(const Step& upload);

/// A numbered line for each step, in NumPy's notation.
std::string listing(const Program& program);

}  // namespace kiln::random_programs
