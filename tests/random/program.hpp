// Array programs as data, which kiln and a reference can both run.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "random/actions.hpp"
#include "random/numbers.hpp"

namespace kiln::random_programs {

using Integers = std::vector<std::int64_t>;

/// The number of variables in which a program keeps its handles.
inline constexpr int variable_count = 12;
inline constexpr int max_rank = 6;
inline constexpr std::int64_t max_elements = 400'000;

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

/// Its action's row in actions.hpp shows which fields it uses, and for what.
struct Step {
  Action action = Action::read;
  std::vector<Operand> operands;  ///< A write's first is its destination.
  int result = 0;                 ///< The variable to rebind, if the action has a result.
  DType type = DType::bool_;
  Integers list;
  Integers axes;
  std::int64_t n = 0;
  bool flag = false;
  std::vector<Subscript> subscripts;
  /// Whether its result has several right values, so that the reference must learn kiln's choice.
  bool is_open = false;

  std::int64_t axis() const { return axes.empty() ? 0 : axes.front(); }
};

using Program = std::vector<Step>;

template <class Extents>
std::int64_t size_of(const Extents& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

/// What an upload holds. By its seed, these are small whole numbers, whose sums are exact; numbers
/// with many digits; or small ones mixed with the type's extremes.
Numbers random_elements(DType type, std::int64_t count, std::int64_t seed);

}  // namespace kiln::random_programs
