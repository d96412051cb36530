// What NumPy computes for single elements and for runs of them, in plain C++.
#pragma once

#include <span>

#include "graph/program.hpp"

namespace kiln::random_programs {

/// The right answer, or the middle of the range of right answers.
struct Answer {
  Number value;
  /// Empty if only these bits are right. Zero allows either sign of zero; infinity, anything.
  std::optional<double> tolerance;

  /// Any NaN stands for any other.
  bool admits(Number number) const;
};

DType promoted(DType a, DType b);
Number converted(Number number, DType from, DType to);

/// A unary or binary action on operands of this type. A unary one ignores `b`.
Answer compute(Action action, DType type, Number a, Number b);

DType reduced_type(Action action, DType type);
Answer reduce(Action action, DType type, std::span<const Number> terms);

}  // namespace kiln::random_programs
