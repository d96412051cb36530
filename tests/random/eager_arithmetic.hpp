// What NumPy computes for single elements, in plain C++.
#pragma once

#include "random/program.hpp"

namespace kiln::random_programs {

/// An elementwise function of operands of this type. It ignores those that it does not take.
Answer compute(Action action, DType type, Number a, Number b = {}, Number c = {});

/// Exact, whatever the operands' types were.
bool compare(Action action, Wide a, Wide b);

}  // namespace kiln::random_programs
