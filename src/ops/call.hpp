// One call of an array function: its checks, its types, and the hand-over of its operands.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>

#include "graph/graph.hpp"
#include "kiln/array.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {

using detail::Signature;

class Call {
 public:
  /// Checks that the operands share a device, broadcast together and suit the function.
  template <class... Operands>
  explicit Call(const Signature& function, const Operands&... operands)
      : function_(function), typing_(detail::resolve(function.rule, {inspect(operands)...})) {
    // With an operand's own type and shape, the result is known to be possible.
    if (!typing_.accepted || broadcasts_ || typing_.computation != first_type_) check_result();
  }

  std::string_view name() const { return function_.name; }
  /// The type in which the function computes.
  DType type() const { return typing_.computation; }
  DType result_type() const { return typing_.result; }
  const Shape& shape() const { return shape_; }

  /// The result of a primitive on the operands, which it takes and converts to `type()`.
  template <class... Operands>
  Handle apply(ir::Op op, const Operands&... operands) const {
    auto taken = take_all(operands...);
    return graph::elementwise(op, result_type(), shape_, *device_, taken);
  }

  /// Takes the operands as arrays of `type()`, for a formula. A scalar gets rank 0.
  template <class... Operands>
  std::array<AnyArray, sizeof...(Operands)> arrays(const Operands&... operands) const {
    auto taken = take_all(operands...);
    std::array<AnyArray, sizeof...(Operands)> arrays;
    for (std::size_t index = 0; index < arrays.size(); ++index)
      arrays[index] = to_array(taken[index]);
    return arrays;
  }

  AnyArray array(const Operand& operand) const { return std::move(arrays(operand)[0]); }

  /// The result of a function that leaves values of this type as they are.
  Handle copy(const Operand& array) const {
    return graph::copy(take(name(), array), result_type());
  }

  /// The result of a function whose value does not depend on the array's, which it takes.
  Handle constant(const detail::Scalar& value, const Operand& array) const;

 private:
  template <class... Operands>
  std::array<graph::Operand, sizeof...(Operands)> take_all(const Operands&... operands) const {
    std::array<graph::Operand, sizeof...(Operands)> taken;
    take_into(taken, std::array{&operands...});
    return taken;
  }

  detail::OperandType inspect(const Operand& operand);
  void check_result() const;
  void take_into(std::span<graph::Operand> taken, std::span<const Operand* const> operands) const;
  AnyArray to_array(graph::Operand& operand) const;

  const Signature& function_;
  Shape shape_;
  runtime::Device* device_ = nullptr;
  DType first_type_ = DType::bool_;
  bool broadcasts_ = false;
  detail::Typing typing_;
};

/// A function that is one primitive for every type that it accepts.
template <class... Operands>
Handle primitive(const Signature& function, ir::Op op, const Operands&... operands) {
  return Call(function, operands...).apply(op, operands...);
}

}  // namespace kiln::ops
