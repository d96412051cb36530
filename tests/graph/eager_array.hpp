// A model of arrays that share storage, with no code in common with kiln's layouts.
#pragma once

#include <memory>
#include <stdexcept>

#include "graph/program.hpp"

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

/// Where kiln has strides, this has the place in the storage of every element.
struct EagerArray {
  struct Storage {
    Numbers elements;
    /// Whether it depends on a result that has more than one right answer.
    bool is_uncertain = false;
  };

  static EagerArray holding(DType type, Integers shape, Numbers elements,
                            bool is_uncertain = false);

  std::int64_t ndim() const { return std::ssize(shape); }
  /// In row-major order.
  Numbers elements() const;

  EagerArray subscripted(const std::vector<Subscript>& subscripts) const;
  EagerArray permuted(const Integers& axes) const;
  /// A view if some strides describe it, and otherwise a copy.
  EagerArray reshaped(const Integers& new_shape) const;
  EagerArray broadcast(const Integers& new_shape) const;

  DType type = DType::bool_;
  Integers shape;
  std::shared_ptr<Storage> storage;
  Integers places;
  bool is_writable = true;
};

}  // namespace kiln::random_programs
