// Matrices on the host, with plain loops for their arithmetic.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "kiln/libraries.hpp"
#include "support/support.hpp"

namespace kiln::test {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An array's values on the host, in row-major order.
struct Dense {
  Dense(Shape extents, std::vector<Number> numbers)
      : shape(std::move(extents)), values(std::move(numbers)) {}
  Dense(const AnyArray& array) : shape(array.shape()), values(numbers_of(array)) {}
  template <class T>
  Dense(const Array<T>& array) : Dense(AnyArray(array)) {}

  std::int64_t rows() const { return shape[shape.size() - 2]; }
  std::int64_t columns() const { return shape.back(); }

  Shape shape;
  std::vector<Number> values;
};

/// Seeded whole numbers from -4 to 4, in both parts of a complex type, so that products are exact.
/// Bools are mostly false. It compiles no kernel.
AnyArray whole_numbers(const Shape& shape, DType type, unsigned seed = 1);

/// Converts the values on the host. A real type drops their imaginary parts.
AnyArray to_array(const Dense& dense, DType type);

/// The product of two stacks of matrices, which broadcast.
Dense times(const Dense& left, const Dense& right);

/// The conjugate transpose of each matrix.
Dense adjoint(const Dense& x);

/// Matrices with these vectors on their diagonals.
Dense diagonal_matrices(const Dense& vectors, std::int64_t rows, std::int64_t columns);

/// Identity matrices in the shape of a stack of square ones.
Dense identities(const Shape& shape);

/// The shapes are equal, and no two values differ by more than the tolerance.
::testing::AssertionResult agree(const Dense& actual, const Dense& expected, double tolerance = 0);

/// Turns a library off while it lives.
class WithoutLibrary {
 public:
  explicit WithoutLibrary(std::string name) : name_(std::move(name)) {
    set_library_enabled(name_, false);
  }
  WithoutLibrary(const WithoutLibrary&) = delete;
  WithoutLibrary& operator=(const WithoutLibrary&) = delete;
  ~WithoutLibrary() { set_library_enabled(name_, true); }

 private:
  std::string name_;
};

}  // namespace kiln::test
