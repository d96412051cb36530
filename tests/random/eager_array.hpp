// A model of arrays that share storage, with no code in common with kiln's layouts.
#pragma once

#include <memory>
#include <stdexcept>

#include "random/program.hpp"

namespace kiln::random_programs {

/// A step is an error in kiln, or lies outside what the model covers.
class InvalidStep : public std::runtime_error {
 public:
  InvalidStep() : std::runtime_error("the step is not valid") {}
};

inline void require(bool condition) {
  if (!condition) throw InvalidStep();
}

/// Empty if the shapes do not broadcast.
std::optional<Integers> broadcast_shapes(const Integers& a, const Integers& b);

/// Throws `InvalidStep` if they do not broadcast, or if the result is too large.
Integers common_shape(const Integers& a, const Integers& b);
/// Throws `InvalidStep` if an array of this shape is too large for the model.
void check_size(const Integers& shape);

/// 0, 1, 2…
Integers counting(std::int64_t count);

/// Where kiln has strides, this has the place in the storage of every element.
struct EagerArray {
  struct Storage {
    Numbers elements;
    /// Whether it depends on a result that has more than one right answer.
    bool is_uncertain = false;
    /// If positive, all its elements are known to lie from 0 to below this, even if uncertain.
    std::int64_t bound = 0;
  };

  static EagerArray holding(DType type, Integers shape, Numbers elements,
                            bool is_uncertain = false);

  std::int64_t ndim() const { return std::ssize(shape); }
  /// In row-major order.
  Numbers elements() const;
  Numbers elements_as(DType new_type, const Integers& new_shape) const;
  /// Throws `InvalidStep` unless the array has the axis.
  std::int64_t extent(std::int64_t axis) const;

  EagerArray subscripted(const std::vector<Subscript>& subscripts) const;
  EagerArray permuted(const Integers& axes) const;
  /// A view if some strides describe it, and otherwise a copy.
  EagerArray reshaped(const Integers& new_shape) const;
  EagerArray broadcast(const Integers& new_shape) const;
  /// The elements in row-major order, as a view even where kiln would copy.
  EagerArray with_shape(const Integers& new_shape) const;
  EagerArray with_axis_moved(std::int64_t from, std::int64_t to) const;
  EagerArray with_new_axis(std::int64_t axis) const;
  EagerArray windows(std::int64_t length, std::int64_t axis) const;
  /// The slices at these positions along an axis. Position -1, and so place -1, is none.
  EagerArray taken(std::int64_t axis, const Integers& positions) const;

  DType type = DType::bool_;
  Integers shape;
  std::shared_ptr<Storage> storage;
  Integers places;
  bool is_writable = true;
};

/// What a step's result, or the array that it reads, must be.
struct Expectation {
  static Expectation exactly(DType type, const Integers& shape, const Numbers& elements);
  static Expectation of(const EagerArray& x) { return exactly(x.type, x.shape, x.elements()); }

  Numbers values() const;
  bool has_tolerance() const;

  DType type = DType::bool_;
  Integers shape;
  Answers answers;
};

}  // namespace kiln::random_programs
