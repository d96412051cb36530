// Runs programs eagerly, one step at a time: the reference for kiln's lazy engine.
#pragma once

#include <array>
#include <optional>

#include "graph/eager_arithmetic.hpp"
#include "graph/eager_array.hpp"

namespace kiln::random_programs {

/// What a step's result, or the array that it reads, must be.
struct Expectation {
  DType type = DType::bool_;
  Integers shape;
  std::vector<Answer> answers;
  /// Whether later steps can be predicted only once the result that kiln chose is known.
  bool is_open = false;
};

class EagerMachine {
 public:
  static constexpr std::int64_t max_elements = 150'000;

  /// Throws `InvalidStep`, and then has changed nothing. Only reads and computed results have
  /// expectations with answers.
  Expectation run(const Step& step);

  /// Replaces the elements of the last step's result.
  void adopt(const Step& step, const Numbers& elements) const;

  const std::optional<EagerArray>& variable(int index) const { return variables_.at(index); }
  /// Throws `InvalidStep` unless the operand is a variable that holds an array.
  const EagerArray& array(const Operand& operand) const;

 private:
  /// A scalar takes its type from the array beside it.
  EagerArray array_beside(const Operand& operand, const Operand& other) const;
  bool has_uncertain_operand(const Step& step) const;

  EagerArray view(const Step& step) const;
  Expectation compute_result(const Step& step) const;
  Expectation unary(const Step& step) const;
  Expectation binary(Action action, const Operand& left, const Operand& right) const;
  Expectation where(const Step& step) const;
  Expectation reduction(const Step& step) const;
  void write(const Step& step);

  std::array<std::optional<EagerArray>, variable_count> variables_;
};

}  // namespace kiln::random_programs
