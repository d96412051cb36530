// Runs programs eagerly, one step at a time: the reference for kiln's lazy engine.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "random/eager_array.hpp"

namespace kiln::random_programs {

class EagerMachine {
 public:
  /// What kiln gives for an elementwise step by itself, when its arrays hold these elements.
  using Oracle =
      std::function<Numbers(const Step& step, DType type, std::span<const Numbers> arrays)>;

  /// With an oracle, a math function must give the oracle's bits, wherever it is computed. Without
  /// one, the machine serves only to tell which steps are valid.
  explicit EagerMachine(Oracle oracle = {}) : oracle_(std::move(oracle)) {}

  /// Throws `InvalidStep`, and then has changed nothing. Only reads and computed results have
  /// expectations with answers.
  Expectation run(const Step& step);

  /// What the last step's `is_open` should be.
  bool was_open() const { return was_open_; }
  /// Replaces the elements of the last step's result.
  void adopt(const Step& step, const Numbers& elements) const;
  /// What the oracle gave for the last step, if it was asked.
  const std::optional<Numbers>& oracles_choice() const { return oracles_choice_; }

  const std::optional<EagerArray>& variable(int index) const { return variables_.at(index); }
  /// Throws `InvalidStep` unless the operand is a variable that holds an array.
  const EagerArray& array(const Operand& operand) const;

 private:
  bool has_uncertain_operand(const Step& step) const;
  Expectation compute_result(const Step& step);
  Expectation elementwise(const Step& step);
  void write(const Step& step);

  Oracle oracle_;
  std::array<std::optional<EagerArray>, variable_count> variables_;
  bool was_open_ = false;
  std::optional<Numbers> oracles_choice_;
};

}  // namespace kiln::random_programs
