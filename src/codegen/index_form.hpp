// What is known of a value of a logical kernel, as a function of the indices around it.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace kiln::codegen {

/// A constant, plus multiples of axes, plus an unknown rest. Axes go by their values' ids.
struct IndexForm {
  static constexpr int no_rest = 64;

  /// If there is a rest, a guess at the value where every index is 0.
  std::int64_t constant = 0;
  std::vector<std::pair<std::uint32_t, std::int64_t>> terms;
  int rest_zeros = 0;                    ///< The low bits of the rest that are clear.
  std::vector<std::uint32_t> rest_axes;  ///< Those that the rest depends on.
  bool is_literal = false;

  bool is_exact() const { return rest_zeros >= no_rest; }
  std::int64_t factor(std::uint32_t axis) const;
  /// Makes the rest depend on all that `other` depends on.
  void depend_on(const IndexForm& other);
};

/// The form of the instruction's results, given those of all earlier values, by id.
IndexForm form_of(const ir::Instruction& instruction, std::span<const IndexForm> forms,
                  std::span<const std::int64_t> scalars);

}  // namespace kiln::codegen
