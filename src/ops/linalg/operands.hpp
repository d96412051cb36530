// Checks the operands of a function of linear algebra, and takes them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "kiln/array.hpp"
#include "ops/checks.hpp"
#include "ops/lazy.hpp"
#include "ops/linalg/matrices.hpp"

namespace kiln::ops {

/// The operands of a function that has its own rule for shapes.
class Operands {
 public:
  /// Checks that the operands, which must outlive this, share a device and suit the function.
  Operands(const detail::Signature& function, std::span<const Operand> operands);

  std::string_view name() const { return name_; }
  /// The type in which the function computes, if it were not for `working_type`.
  DType type() const { return type_; }
  const runtime::Device& device() const { return *device_; }
  /// Until the operands are taken.
  const Shape& shape(std::size_t index = 0) const {
    return graph::shape_of(*operands_[index].array());
  }

  /// Throws `ShapeError` unless the first operand is a matrix or a stack of them.
  void check_matrix() const;
  void check_square() const;
  /// Checks that the second operand holds right-hand sides for the first's matrices. Gives their
  /// shape once the batches have broadcast, and a vector has become a column.
  Shape check_right_sides() const;
  /// Throws `ShapeError` unless the result can have this shape.
  void check_result(const Shape& shape) const;
  /// The shape to which the first two operands' batches broadcast.
  Shape broadcast(const Shape& first, const Shape& second) const;

  /// Checks that two operands have vectors of one length along the axis, and that the other axes
  /// broadcast. Gives the axis as a negative number.
  std::int64_t check_vectors(std::int64_t axis) const;

  /// Takes them as arrays of one type. It comes after every other check.
  void take_into(std::span<AnyArray> arrays, DType type) const;

  template <std::size_t count>
  std::array<AnyArray, count> take(DType type) const {
    std::array<AnyArray, count> arrays;
    take_into(arrays, type);
    return arrays;
  }

  /// The only operand, in `working_type`.
  AnyArray take_widened() const { return std::move(take<1>(working_type(type_))[0]); }

  /// A result, in `type()` and in row-major order.
  Handle finish(AnyArray result) const;
  /// The same in the type of its parts.
  Handle finish_real(AnyArray result) const;

 private:
  std::string_view name_;
  std::span<const Operand> operands_;
  const runtime::Device* device_;
  DType type_ = DType::bool_;
};

void check_matrices(std::string_view operation, const Shape& shape);

}  // namespace kiln::ops
