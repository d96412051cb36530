// Runs programs through kiln's public API.
#pragma once

#include <array>
#include <variant>

#include "graph/program.hpp"
#include "kiln/array.hpp"

namespace kiln::random_programs {

/// In row-major order. Waits for them.
Numbers elements_of(const AnyArray& array);

/// Holds no handle but its variables', so that the scheduler sees what a user's program shows it.
class LazyMachine {
 public:
  /// Takes a valid step. A `read` is left to the caller.
  void run(const Step& step);

  const AnyArray& variable(int index) const { return variables_.at(index); }

 private:
  AnyArray array(const Operand& operand);
  std::variant<AnyArray, std::int64_t, double> array_or_scalar(const Operand& operand);
  /// Calls the function with two operands, of which at least one is an array.
  template <class Function>
  AnyArray with_pair(const Operand& left, const Operand& right, const Function& function);

  AnyArray result(const Step& step);
  void write(const Step& step);
  void evaluate(const Step& step);

  std::array<AnyArray, variable_count> variables_;
};

}  // namespace kiln::random_programs
