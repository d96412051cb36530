// A number whose type is known only at run time.
#pragma once

#include "kiln/detail/scalar.hpp"
#include "kiln/dtype.hpp"

namespace kiln {

/// Stands for the number that it was made from, which is weak as ever, in elementwise functions,
/// `assign`, `fill`, `pad` and the functions that make arrays of a `DType`. Elementwise results are
/// `AnyArray`s.
class AnyScalar {
 public:
  /// `false`.
  AnyScalar() = default;
  template <detail::ScalarLike T>
  explicit AnyScalar(T number) : value_(number) {}

  /// The type of the number that it was made from.
  DType dtype() const { return value_.type; }

  /// For kiln's own use.
  operator const detail::Scalar&() const { return value_; }

 private:
  detail::Scalar value_;
};

}  // namespace kiln
