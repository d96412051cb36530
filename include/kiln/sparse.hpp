// Sparse matrices in compressed rows.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/placement.hpp"
#include "kiln/products.hpp"

namespace kiln {
namespace detail {

struct CsrParts {
  Shape shape;
  Handle row_starts;
  Handle columns;  ///< int32 where that holds them.
  Handle values;
};

namespace untyped {

KILN_API CsrParts csr_from_dense(const Handle& dense);
KILN_API CsrParts csr_from_triplets(const Shape& shape, const AnyArray& rows,
                                    const AnyArray& columns, const AnyArray& values);
KILN_API CsrParts csr_from_parts(const Shape& shape, const AnyArray& row_starts,
                                 const AnyArray& columns, const AnyArray& values);
KILN_API CsrParts csr_to(const CsrParts& matrix, const Placement& placement);
KILN_API CsrParts csr_transpose(const CsrParts& matrix);
KILN_API Handle csr_indices(const Handle& indices);
KILN_API Handle csr_to_dense(const CsrParts& matrix);
KILN_API Handle csr_product(const CsrParts& matrix, const Operand& dense);
KILN_API Handle csr_product(const Operand& dense, const CsrParts& matrix);

}  // namespace untyped
}  // namespace detail

/// A matrix that stores only some entries; the rest are zero. `Dense` is the class of the arrays
/// that it takes and gives. Like an array, it is a handle. Its pattern never changes. Building one
/// checks the indices, and waits for that.
template <class Dense>
class BasicCsrMatrix {
 public:
  /// Stores the entries that are not zero.
  static BasicCsrMatrix from_dense(const Dense& dense) {
    return BasicCsrMatrix(detail::untyped::csr_from_dense(dense.handle()));
  }

  /// From three 1-D arrays, in any order. Values with one place are added.
  static BasicCsrMatrix from_triplets(const Shape& shape, const AnyArray& rows,
                                      const AnyArray& columns, const Dense& values) {
    return BasicCsrMatrix(detail::untyped::csr_from_triplets(shape, rows, columns, values));
  }

  /// From copies of SciPy's `indptr`, `indices` and `data`.
  static BasicCsrMatrix from_parts(const Shape& shape, const AnyArray& row_starts,
                                   const AnyArray& columns, const Dense& values) {
    return BasicCsrMatrix(detail::untyped::csr_from_parts(shape, row_starts, columns, values));
  }

  const Shape& shape() const { return parts_.shape; }
  DType dtype() const { return values().dtype(); }
  Device device() const { return values().device(); }
  /// The number of stored entries.
  std::int64_t nnz() const { return values().size(); }

  /// The stored entries, row by row. Writing to them changes the matrix.
  Dense values() const { return Dense(detail::Handle(parts_.values)); }
  /// A copy of each entry's column.
  Array<std::int64_t> columns() const {
    return Array<std::int64_t>(detail::untyped::csr_indices(parts_.columns));
  }
  /// A copy of the position at which each row's entries start, and of their number.
  Array<std::int64_t> row_starts() const {
    return Array<std::int64_t>(detail::untyped::csr_indices(parts_.row_starts));
  }

  /// A copy with the zeros written out.
  Dense to_dense() const { return Dense(detail::untyped::csr_to_dense(parts_)); }
  BasicCsrMatrix to(const Placement& placement) const {
    return BasicCsrMatrix(detail::untyped::csr_to(parts_, placement));
  }

  /// For kiln's own use.
  const detail::CsrParts& parts() const { return parts_; }
  explicit BasicCsrMatrix(detail::CsrParts parts) : parts_(std::move(parts)) {}

 private:
  detail::CsrParts parts_;
};

template <Element T>
using CsrMatrix = BasicCsrMatrix<Array<T>>;
using AnyCsrMatrix = BasicCsrMatrix<AnyArray>;

/// A copy, which takes a sort.
template <class Dense>
BasicCsrMatrix<Dense> transpose(const BasicCsrMatrix<Dense>& matrix) {
  return BasicCsrMatrix<Dense>(detail::untyped::csr_transpose(matrix.parts()));
}

/// The product with a dense vector or matrix. It is lazy, and fuses with what reads it.
template <class Dense, detail::ArrayLike X>
auto matmul(const BasicCsrMatrix<Dense>& matrix, X&& x) {
  return detail::Result<detail::signatures::matmul, Dense, X>(
      detail::untyped::csr_product(matrix.parts(), std::forward<X>(x)));
}

/// The product from the other side. Each call transposes the matrix.
template <detail::ArrayLike X, class Dense>
auto matmul(X&& x, const BasicCsrMatrix<Dense>& matrix) {
  return detail::Result<detail::signatures::matmul, X, Dense>(
      detail::untyped::csr_product(std::forward<X>(x), matrix.parts()));
}

/// True for a sparse matrix and false for an array, for code that takes either.
template <class Dense>
constexpr bool is_sparse(const BasicCsrMatrix<Dense>& /*matrix*/) {
  return true;
}
template <detail::ArrayLike X>
constexpr bool is_sparse(const X& /*array*/) {
  return false;
}

}  // namespace kiln
