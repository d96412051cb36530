// The array API standard's `linalg` extension, and `lstsq`.
//
// Matrices are the last two axes of an array, and the others are a batch. Functions that factorise
// or solve compute integers in float64 and 16-bit floats in float32, and wait for their result.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "kiln/error.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/products.hpp"
#include "kiln/reduction.hpp"

namespace kiln::linalg {

/// A matrix that is singular, not positive definite or not finite, or on which an iteration does
/// not converge. The message has its index in the batch.
class KILN_API LinAlgError : public ValueError {
 public:
  using ValueError::ValueError;
};

struct CholeskyOptions {
  bool upper = false;
};

enum class QrMode : std::uint8_t { reduced, complete };

struct QrOptions {
  QrMode mode = QrMode::reduced;
};

struct SvdOptions {
  bool full_matrices = true;
};

/// A number, or a real array that broadcasts to the batch.
class RelativeTolerance {
 public:
  RelativeTolerance() = default;
  RelativeTolerance(double number) : number_(number) {}
  template <detail::ArrayLike A>
  RelativeTolerance(A array) : array_(std::move(array)) {}

  const std::optional<double>& number() const { return number_; }
  const std::optional<AnyArray>& array() const { return array_; }

 private:
  std::optional<double> number_;
  std::optional<AnyArray> array_;
};

struct RankOptions {
  /// Singular values up to this times the largest count as zero. By default it is the epsilon of
  /// the type that they are computed in, times the matrix's longer side.
  RelativeTolerance rtol = {};
};

struct VectorNormOptions {
  /// Any number: 0 counts what is not zero, and infinities give the extreme magnitudes.
  double ord = 2;
};

/// The Frobenius norm, and the sum of the singular values.
enum class Norm : std::uint8_t { fro, nuc };

/// A `Norm`; or 1, 2 or infinity, for the largest column sum, singular value or row sum; or one of
/// those negated, for the smallest.
class MatrixOrder {
 public:
  MatrixOrder(Norm named) : named_(named) {}
  MatrixOrder(double number) : number_(number) {}

  const std::optional<Norm>& named() const { return named_; }
  double number() const { return number_; }

 private:
  std::optional<Norm> named_;
  double number_ = 0;
};

struct MatrixNormOptions {
  MatrixOrder ord = Norm::fro;
};

template <class Values, class Vectors>
struct EigResult {
  Values eigenvalues;
  Vectors eigenvectors;  ///< Columns of length 1.
};

template <class Matrix>
struct QrResult {
  Matrix q;
  Matrix r;
};

template <class Matrix, class Real>
struct SvdResult {
  Matrix u;
  Real s;  ///< In descending order.
  Matrix vh;
};

template <class Sign, class Real>
struct SlogdetResult {
  Sign sign;
  Real logabsdet;
};

template <class Matrix, class Real, class Count>
struct LstsqResult {
  Matrix solution;
  Real residuals;  ///< The squared length of what each right-hand side misses by.
  Count rank;
  Real singular_values;
};

}  // namespace kiln::linalg

// The library's entries, and the types of their results.
namespace kiln::detail::linear {

using linalg::RankOptions;

inline constexpr Signature inexact{"linalg", rules::division};
inline constexpr Signature real{"linalg", rules::spread};
inline constexpr Signature numeric{"linalg", rules::numeric};
inline constexpr Signature common{"linalg", rules::any_type};
inline constexpr Signature total{"linalg", rules::accumulation};

template <class... X>
using Inexact = Result<inexact, X...>;
template <class... X>
using Real = Result<real, X...>;
template <class X>
using Complex = std::conditional_t<Untyped<X>, AnyArray,
                                   Array<element_t<complex_type(static_type<Inexact<X>>)>>>;
template <class... X>
using Count = std::conditional_t<Untyped<X...>, AnyArray, Array<std::int64_t>>;

KILN_API Handle cholesky(const Operand& x, linalg::CholeskyOptions options);
KILN_API Handle cross(const Operand& x1, const Operand& x2, std::int64_t axis);
KILN_API Handle det(const Operand& x);
KILN_API Handle diagonal(const Operand& x, std::int64_t offset);
KILN_API linalg::EigResult<Handle, Handle> eig(const Operand& x);
KILN_API linalg::EigResult<Handle, Handle> eigh(const Operand& x);
KILN_API Handle eigvals(const Operand& x);
KILN_API Handle eigvalsh(const Operand& x);
KILN_API Handle inv(const Operand& x);
KILN_API linalg::LstsqResult<Handle, Handle, Handle> lstsq(const Operand& x1, const Operand& x2,
                                                           const RankOptions& options);
KILN_API Handle matrix_norm(const Operand& x, linalg::MatrixNormOptions options, KeepDims keep);
KILN_API Handle matrix_power(const Operand& x, std::int64_t n);
KILN_API Handle matrix_rank(const Operand& x, const RankOptions& options);
KILN_API Handle outer(const Operand& x1, const Operand& x2);
KILN_API Handle pinv(const Operand& x, const RankOptions& options);
KILN_API linalg::QrResult<Handle> qr(const Operand& x, linalg::QrOptions options);
KILN_API linalg::SlogdetResult<Handle, Handle> slogdet(const Operand& x);
KILN_API Handle solve(const Operand& x1, const Operand& x2);
KILN_API linalg::SvdResult<Handle, Handle> svd(const Operand& x, linalg::SvdOptions options);
KILN_API Handle svdvals(const Operand& x);
KILN_API Handle trace(const Operand& x, std::int64_t offset, std::optional<DType> type);
KILN_API Handle vector_norm(const Operand& x, const Axes& axes, linalg::VectorNormOptions options,
                            KeepDims keep);

}  // namespace kiln::detail::linear

namespace kiln::linalg {

using kiln::matmul;
using kiln::matrix_transpose;
using kiln::tensordot;
using kiln::vecdot;

// Products and parts.

/// The lazy cross product of vectors of three elements along an axis; the others broadcast.
template <detail::ArrayLike X1, detail::ArrayLike X2>
  requires detail::Accepts<detail::linear::numeric, X1, X2>
auto cross(X1&& x1, X2&& x2, detail::Integer axis = -1) {
  return detail::Result<detail::linear::numeric, X1, X2>(
      detail::linear::cross(std::forward<X1>(x1), std::forward<X2>(x2), axis));
}

/// The lazy matrix of all products of two vectors' elements.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto outer(X1&& x1, X2&& x2) {
  return detail::Result<detail::linear::common, X1, X2>(
      detail::linear::outer(std::forward<X1>(x1), std::forward<X2>(x2)));
}

/// A writable view of the elements where `column - row == offset`.
template <detail::ArrayLike X>
auto diagonal(X&& x, detail::Integer offset = 0) {
  return std::remove_cvref_t<X>(detail::linear::diagonal(std::forward<X>(x), offset));
}

/// The sum of a diagonal, in the type that `sum` gives.
template <detail::ArrayLike X>
auto trace(X&& x, detail::Integer offset = 0) {
  return detail::Result<detail::linear::total, X>(
      detail::linear::trace(std::forward<X>(x), offset, std::nullopt));
}

/// The same after converting the elements, and in their new type.
template <Element T, detail::ArrayLike X>
  requires detail::ConvertibleTo<X, T>
Array<T> trace(X&& x, detail::Integer offset = 0) {
  return Array<T>(detail::linear::trace(std::forward<X>(x), offset, dtype_of<T>));
}

template <detail::ArrayLike X>
AnyArray trace(X&& x, detail::Integer offset, DType type) {
  return AnyArray(detail::linear::trace(std::forward<X>(x), offset, type));
}

/// By repeated squaring, in the operand's type. A negative power inverts first, and is a
/// `TypeError` for integers.
template <detail::ArrayLike X>
auto matrix_power(X&& x, detail::Integer n) {
  return std::remove_cvref_t<X>(detail::linear::matrix_power(std::forward<X>(x), n));
}

// Factorisations.

/// The lower triangular L with `x = L Lᴴ`, or the upper U with `x = Uᴴ U`. It reads only that
/// triangle of `x`, which must be positive definite.
template <detail::ArrayLike X>
auto cholesky(X&& x, CholeskyOptions options = {}) {
  return detail::linear::Inexact<X>(detail::linear::cholesky(std::forward<X>(x), options));
}

/// `x = q r`, with orthonormal columns in `q` and an upper triangular `r`. Of m × n matrices, `q`
/// has min(m, n) columns, or m if it is complete.
template <detail::ArrayLike X>
auto qr(X&& x, QrOptions options = {}) {
  using Matrix = detail::linear::Inexact<X>;
  auto parts = detail::linear::qr(std::forward<X>(x), options);
  return QrResult<Matrix>{Matrix(std::move(parts.q)), Matrix(std::move(parts.r))};
}

/// `x = u diag(s) vh`. Full matrices are square; others have as many vectors as there are values.
template <detail::ArrayLike X>
auto svd(X&& x, SvdOptions options = {}) {
  using Matrix = detail::linear::Inexact<X>;
  using Real = detail::linear::Real<X>;
  auto parts = detail::linear::svd(std::forward<X>(x), options);
  return SvdResult<Matrix, Real>{Matrix(std::move(parts.u)), Real(std::move(parts.s)),
                                 Matrix(std::move(parts.vh))};
}

/// The `s` of `svd` alone.
template <detail::ArrayLike X>
auto svdvals(X&& x) {
  return detail::linear::Real<X>(detail::linear::svdvals(std::forward<X>(x)));
}

/// Of symmetric or Hermitian matrices, of which it reads the lower triangle. The values ascend.
template <detail::ArrayLike X>
auto eigh(X&& x) {
  using Values = detail::linear::Real<X>;
  using Vectors = detail::linear::Inexact<X>;
  auto parts = detail::linear::eigh(std::forward<X>(x));
  return EigResult<Values, Vectors>{Values(std::move(parts.eigenvalues)),
                                    Vectors(std::move(parts.eigenvectors))};
}

/// The eigenvalues of `eigh` alone.
template <detail::ArrayLike X>
auto eigvalsh(X&& x) {
  return detail::linear::Real<X>(detail::linear::eigvalsh(std::forward<X>(x)));
}

/// Of any square matrices. The results are always complex, and in no particular order.
template <detail::ArrayLike X>
auto eig(X&& x) {
  using Complex = detail::linear::Complex<X>;
  auto parts = detail::linear::eig(std::forward<X>(x));
  return EigResult<Complex, Complex>{Complex(std::move(parts.eigenvalues)),
                                     Complex(std::move(parts.eigenvectors))};
}

/// The eigenvalues of `eig` alone.
template <detail::ArrayLike X>
auto eigvals(X&& x) {
  return detail::linear::Complex<X>(detail::linear::eigvals(std::forward<X>(x)));
}

// Equations.

/// The `y` with `matmul(x1, y) == x2`. Batches broadcast; only an `x2` of rank 1 is a vector.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto solve(X1&& x1, X2&& x2) {
  return detail::linear::Inexact<X1, X2>(
      detail::linear::solve(std::forward<X1>(x1), std::forward<X2>(x2)));
}

/// Of square matrices. A singular one is a `LinAlgError`.
template <detail::ArrayLike X>
auto inv(X&& x) {
  return detail::linear::Inexact<X>(detail::linear::inv(std::forward<X>(x)));
}

/// The shortest `y` that brings `matmul(x1, y)` closest to `x2`, for matrices of any shape and
/// rank. The operands pair as in `solve`; the rank and the singular values have the batch of `x1`.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto lstsq(X1&& x1, X2&& x2, const RankOptions& options = {}) {
  using Matrix = detail::linear::Inexact<X1, X2>;
  using Real = detail::linear::Real<X1, X2>;
  using Count = detail::linear::Count<X1, X2>;
  auto parts = detail::linear::lstsq(std::forward<X1>(x1), std::forward<X2>(x2), options);
  return LstsqResult<Matrix, Real, Count>{
      Matrix(std::move(parts.solution)), Real(std::move(parts.residuals)),
      Count(std::move(parts.rank)), Real(std::move(parts.singular_values))};
}

/// The Moore-Penrose pseudo-inverse.
template <detail::ArrayLike X>
auto pinv(X&& x, const RankOptions& options = {}) {
  return detail::linear::Inexact<X>(detail::linear::pinv(std::forward<X>(x), options));
}

// Measures.

/// Of square matrices. A singular one gives 0.
template <detail::ArrayLike X>
auto det(X&& x) {
  return detail::linear::Inexact<X>(detail::linear::det(std::forward<X>(x)));
}

/// `det = sign * exp(logabsdet)`, without its overflow. A singular matrix gives 0 and -infinity.
template <detail::ArrayLike X>
auto slogdet(X&& x) {
  using Sign = detail::linear::Inexact<X>;
  using Real = detail::linear::Real<X>;
  auto parts = detail::linear::slogdet(std::forward<X>(x));
  return SlogdetResult<Sign, Real>{Sign(std::move(parts.sign)), Real(std::move(parts.logabsdet))};
}

/// The number of singular values that count, as int64.
template <detail::ArrayLike X>
auto matrix_rank(X&& x, const RankOptions& options = {}) {
  return detail::linear::Count<X>(detail::linear::matrix_rank(std::forward<X>(x), options));
}

/// A norm of each matrix, by default the Frobenius one.
template <detail::ArrayLike X>
auto matrix_norm(X&& x, MatrixNormOptions options = {}, KeepDims keep = KeepDims(false)) {
  return detail::linear::Real<X>(detail::linear::matrix_norm(std::forward<X>(x), options, keep));
}

/// The lazy norm of the elements along the axes, as one vector.
template <detail::ArrayLike X>
auto vector_norm(X&& x, const Axes& axes = all_axes, VectorNormOptions options = {},
                 KeepDims keep = KeepDims(false)) {
  return detail::linear::Real<X>(
      detail::linear::vector_norm(std::forward<X>(x), axes, options, keep));
}

template <detail::ArrayLike X>
auto vector_norm(X&& x, const Axes& axes, KeepDims keep, VectorNormOptions options = {}) {
  return linalg::vector_norm(std::forward<X>(x), axes, options, keep);
}

}  // namespace kiln::linalg
