// A program under construction: its variables, and random steps of one operation each.
#pragma once

#include <array>

#include "random/chance.hpp"
#include "random/eager_machine.hpp"

namespace kiln::random_programs {

/// Proposes steps that are likely to fit, and throws `InvalidStep` if the eager machine refuses
/// one. Arrays are named by their variables.
class ProgramBuilder : protected Chance {
 protected:
  explicit ProgramBuilder(std::uint32_t seed);

  DType random_type();
  Integers random_shape();
  Operand random_scalar();

  /// A copy, as appending a step may rebind the variable.
  Integers shape_of(int variable) const { return machine_.array({variable}).shape; }
  DType type_of(int variable) const { return machine_.array({variable}).type; }
  std::int64_t random_axis(int variable) { return pick(counting(std::ssize(shape_of(variable)))); }
  std::vector<int> live_variables() const;
  int any_array();
  /// The last use of an array that this statement made usually takes its handle.
  Operand use(int variable);

  void append(Step step);
  int define(Step step, std::optional<int> variable = {});

  int source(const Integers& shape, std::optional<DType> type = {});
  int subscript(Operand base, std::vector<Subscript> subscripts);
  int view(Operand base);
  int reduction(Operand operand, bool keepdims);
  int as_type(int variable, DType type);
  /// An array that broadcasts to the variable's shape, and often aliases it or derives from it.
  int partner(int variable);
  /// Integers that are in range along an axis of this extent.
  int indices(const Integers& shape, std::int64_t extent);
  int mask(int variable);

  bool is_large() const { return scale_ == Scale::large; }

  EagerMachine machine_;
  Program program_;
  // Of the current statement:
  std::vector<int> in_use_;
  std::vector<int> temporaries_;

 private:
  enum class Scale : std::uint8_t { small, medium, large };

  std::int64_t small_extent();
  Subscript random_subscript(std::int64_t extent);
  Integers regrouped(const Integers& shape);
  Integers some_axes(std::size_t rank);

  Scale scale_;
  /// Most of a program's arrays have one of a few types, so that they are not all promoted.
  std::array<DType, 2> usual_types_{};
  int latest_ = 0;
};

}  // namespace kiln::random_programs
