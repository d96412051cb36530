// Factorisations and solvers, against known values and the identities that define them.
#include <cmath>
#include <cstdlib>
#include <limits>

#include "cuda_simulator/control.hpp"
#include "kiln/creation.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "linalg/reference.hpp"

namespace kiln::test {
namespace {

using linalg::LinAlgError;
using Complex = std::complex<double>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

double tolerance_for(DType type) { return real_type(type) == DType::float32 ? 2e-3 : 1e-10; }

bool is_upper_triangular(const Dense& x) {
  for (std::int64_t index = 0; index < std::ssize(x.values); ++index) {
    const bool is_below = index / x.columns() % x.rows() > index % x.columns();
    if (is_below && x.values[index] != Number(0)) return false;
  }
  return true;
}

::testing::AssertionResult has_orthonormal_columns(const Dense& x, double tolerance) {
  const Dense products = times(adjoint(x), x);
  return agree(products, identities(products.shape), tolerance);
}

/// A stack of two Hermitian positive definite matrices.
Dense positive_definite(std::int64_t order, DType type) {
  const Dense root = whole_numbers({2, order, order + 3}, type);
  return times(root, adjoint(root));
}

/// With NaN above the diagonal, or else below it.
AnyArray with_one_triangle(Dense x, DType type, bool keeps_upper = false) {
  for (std::int64_t index = 0; index < std::ssize(x.values); ++index) {
    const std::int64_t side = (index % x.columns()) - (index / x.columns() % x.rows());
    if (keeps_upper ? side < 0 : side > 0) x.values[index] = not_a_number;
  }
  return to_array(x, type);
}

void check_cholesky(DType type, std::int64_t order) {
  const Dense x = positive_definite(order, type);
  const Dense lower = linalg::cholesky(with_one_triangle(x, type));
  const Dense upper = linalg::cholesky(with_one_triangle(x, type, true), {.upper = true});
  EXPECT_TRUE(is_upper_triangular(upper));
  EXPECT_TRUE(agree(adjoint(lower), upper, tolerance_for(type)));
  EXPECT_TRUE(agree(times(lower, upper), x, tolerance_for(type)));
}

void check_qr(DType type, std::int64_t rows, std::int64_t columns, linalg::QrMode mode) {
  const auto x = whole_numbers({2, rows, columns}, type);
  const auto [q, r] = linalg::qr(x, {.mode = mode});
  const std::int64_t inner = mode == linalg::QrMode::complete ? rows : std::min(rows, columns);
  ASSERT_EQ(q.shape(), Shape({2, rows, inner}));
  ASSERT_EQ(r.shape(), Shape({2, inner, columns}));
  EXPECT_TRUE(is_upper_triangular(r));
  EXPECT_TRUE(has_orthonormal_columns(q, tolerance_for(type)));
  EXPECT_TRUE(agree(times(q, r), x, tolerance_for(type)));
}

void check_svd(DType type, std::int64_t rows, std::int64_t columns, bool is_full) {
  const auto x = whole_numbers({2, rows, columns}, type);
  const auto [u, s, vh] = linalg::svd(x, {.full_matrices = is_full});
  const std::int64_t count = std::min(rows, columns);
  ASSERT_EQ(u.shape(), Shape({2, rows, is_full ? rows : count}));
  ASSERT_EQ(vh.shape(), Shape({2, is_full ? columns : count, columns}));
  ASSERT_EQ(s.dtype(), real_type(type));
  const Dense values = s;
  for (std::int64_t k = 1; k < count; ++k)
    EXPECT_GE(values.values[k - 1].real(), values.values[k].real());
  EXPECT_TRUE(has_orthonormal_columns(u, tolerance_for(type)));
  EXPECT_TRUE(has_orthonormal_columns(adjoint(vh), tolerance_for(type)));
  const Dense middle = diagonal_matrices(values, u.shape()[2], vh.shape()[1]);
  EXPECT_TRUE(agree(times(times(u, middle), vh), x, tolerance_for(type)));
  EXPECT_TRUE(agree(linalg::svdvals(x), values, tolerance_for(type)));
}

void check_eigh(DType type, std::int64_t order) {
  const Dense x = positive_definite(order, type);
  const auto [values, vectors] = linalg::eigh(with_one_triangle(x, type));
  ASSERT_EQ(values.dtype(), real_type(type));
  EXPECT_TRUE(has_orthonormal_columns(vectors, tolerance_for(type)));
  EXPECT_TRUE(agree(times(x, vectors), times(vectors, diagonal_matrices(values, order, order)),
                    tolerance_for(type)));
  EXPECT_TRUE(agree(linalg::eigvalsh(to_array(x, type)), values, tolerance_for(type)));
}

void check_eig(DType type, std::int64_t order) {
  const auto x = whole_numbers({2, order, order}, type);
  const auto [values, vectors] = linalg::eig(x);
  ASSERT_EQ(vectors.dtype(), detail::complex_type(type));
  EXPECT_TRUE(agree(times(x, vectors), times(vectors, diagonal_matrices(values, order, order)),
                    tolerance_for(type)));
  const Dense lengths = times(adjoint(vectors), vectors);
  for (std::int64_t k = 0; k < order; ++k)
    EXPECT_NEAR(lengths.values[k * (order + 1)].real(), 1, 1e-5);
  EXPECT_TRUE(agree(linalg::eigvals(x), values, tolerance_for(type)));
}

void check_solve(DType type, const Shape& matrices, const Shape& sides) {
  const auto a = whole_numbers(matrices, type, 3);
  const Dense expected = whole_numbers(sides, type, 2);
  const Dense b = times(a, expected);
  // The solution has the whole batch, and these sides need not.
  EXPECT_TRUE(agree(linalg::solve(a, to_array(b, type)), times(identities(matrices), expected),
                    tolerance_for(type)));
}

void check_inverse(DType type, std::int64_t order) {
  const auto x = whole_numbers({2, order, order}, type, 5);
  EXPECT_TRUE(agree(times(x, linalg::inv(x)), identities(x.shape()), tolerance_for(type)));
}

// Complex numbers show a missing conjugate as well as a missing transpose.
KILN_DEVICE_SUITE(Decompositions);

TEST_P(Decompositions, Cholesky) { check_cholesky(DType::complex128, 5); }

TEST_P(Decompositions, Qr) {
  check_qr(DType::complex128, 5, 3, linalg::QrMode::complete);
  check_qr(DType::complex128, 3, 5, linalg::QrMode::reduced);
}

TEST_P(Decompositions, Svd) {
  check_svd(DType::complex128, 5, 3, false);
  check_svd(DType::complex128, 3, 5, true);
}

TEST_P(Decompositions, Eigh) { check_eigh(DType::complex128, 5); }
TEST_P(Decompositions, Eig) { check_eig(DType::float64, 5); }

TEST_P(Decompositions, SolveAndInvert) {
  check_solve(DType::complex128, {2, 5, 5}, {2, 5, 3});
  check_inverse(DType::complex128, 5);
}

TEST_P(Decompositions, DeterminantsFollowThePivots) {
  const auto x = array<double>({{{0, 2, 0}, {3, 0, 0}, {0, 0, 1}},
                                {{0, 1, 0}, {0, 0, 2}, {4, 0, 0}},
                                {{1, 2, 3}, {2, 4, 6}, {0, 0, 1}}});
  EXPECT_THAT(linalg::det(x), HasValues<double>({-6, 8, 0}));
}

TEST_P(Decompositions, ErrorsNameTheMatrix) {
  const auto with = [](Number value) {
    Dense x = identities({2, 5, 5});
    x.values[25 + 6] = value;
    return to_array(x, DType::complex128);
  };
  KILN_EXPECT_ERROR(linalg::inv(with(0)), LinAlgError,
                    "inv: the matrix at index (1,) of the batch is singular");
  KILN_EXPECT_ERROR(
      linalg::cholesky(with(-1)), LinAlgError,
      "index (1,) of the batch is not positive definite, from its leading minor of order 2");
  KILN_EXPECT_ERROR(linalg::eigh(with(infinity)), LinAlgError,
                    "index (1,) of the batch holds NaN or infinity");
  EXPECT_TRUE(agree(linalg::inv(with(1)), identities({2, 5, 5})));
}

TEST_P(Decompositions, AnIterationThatDoesNotConvergeIsNamed) {
  if (!GetParam().starts_with("cuda") || simulator::control() == nullptr)
    GTEST_SKIP() << "only the stand-in for cuSOLVER can be made to fail";
  const auto x = array<double>({{{1, 0}, {0, 2}}, {{13, 0}, {0, 2}}});
  setenv("KILN_SIMULATOR_UNCONVERGED", "13", 1);
  KILN_EXPECT_ERROR(
      linalg::eigh(x), LinAlgError,
      "eigh: the iteration does not converge for the matrix at index (1,) of the batch");
  KILN_EXPECT_ERROR(linalg::pinv(x), LinAlgError, "pinv: the iteration does not converge");
  unsetenv("KILN_SIMULATOR_UNCONVERGED");
  EXPECT_THAT(linalg::eigvalsh(x), IsCloseTo({1, 2, 2, 13}));
}

TEST_P(Decompositions, GoThroughTheHostWithoutTheirLibrary) {
  const WithoutLibrary off("cusolver");
  check_inverse(DType::complex128, 5);
}

class DecompositionsOnCpu : public CpuTest, public ::testing::WithParamInterface<DType> {};
INSTANTIATE_TEST_SUITE_P(, DecompositionsOnCpu,
                         ::testing::Values(DType::float32, DType::float64, DType::complex64,
                                           DType::complex128),
                         ::testing::PrintToStringParamName());

TEST_P(DecompositionsOnCpu, OfSquareMatrices) {
  for (const std::int64_t order : {0, 1, 6}) {
    SCOPED_TRACE(order);
    check_cholesky(GetParam(), order);
    check_eigh(GetParam(), order);
    check_eig(GetParam(), order);
    check_inverse(GetParam(), order);
  }
}

TEST_P(DecompositionsOnCpu, OfRectangles) {
  for (const auto& [rows, columns] : {std::pair{40, 34}, {2, 6}, {3, 0}, {0, 3}}) {
    SCOPED_TRACE(Shape({rows, columns}));
    for (const bool is_full : {false, true}) {
      check_qr(GetParam(), rows, columns,
               is_full ? linalg::QrMode::complete : linalg::QrMode::reduced);
      check_svd(GetParam(), rows, columns, is_full);
    }
  }
}

using SystemsOnCpu = CpuTest;

TEST_F(SystemsOnCpu, SolveBroadcasts) {
  check_solve(DType::float32, {4, 4}, {3, 4, 2});
  check_solve(DType::float64, {2, 1, 4, 4}, {3, 4, 2});
  check_solve(DType::float64, {2, 4, 4}, {4, 0});
  check_solve(DType::float64, {0, 4, 4}, {4, 2});
  const auto a = array<std::int32_t>({{{0, 2}, {1, 0}}, {{1, 1}, {0, 1}}});
  const Array<double> x = linalg::solve(a, array<std::int32_t>({4, 6}));
  EXPECT_THAT(x, IsArray<double>({2, 2}, {6, 2, -2, 6}));
  EXPECT_THAT(linalg::solve(a, array<double>({{4}, {6}})),
              IsArray<double>({2, 2, 1}, {6, 2, -2, 6}));
}

TEST_F(SystemsOnCpu, TakeViewsAndLeaveThemUnchanged) {
  const auto x = array<double>({{0, 9, 4}, {9, 9, 9}, {2, 9, 1}});
  const auto corners = transpose(x(slice({}, {}, -2), slice({}, {}, 2)));
  EXPECT_THAT(linalg::inv(corners), HasValues<double>({0.5, 0, -0.125, 0.25}));
  EXPECT_EQ(linalg::det(corners).item(), 8);
  linalg::det(x);
  linalg::svd(x(slice(2)));
  EXPECT_THAT(x, HasValues<double>({0, 9, 4, 9, 9, 9, 2, 9, 1}));
}

TEST_F(SystemsOnCpu, KnownValues) {
  EXPECT_THAT(linalg::eigvalsh(array<float>({{2, 1}, {1, 2}})), IsCloseTo({1, 3}));
  const Array<Complex> turns = linalg::eigvals(array<double>({{0, -1}, {1, 0}}));
  EXPECT_THAT(turns, IsCloseTo<Complex>({{0, 1}, {0, -1}}));
  EXPECT_THAT(linalg::det(array<Complex>({{Complex(0, 1), 2}, {3, 4}})),
              IsCloseTo<Complex>({{-6, 4}}));
  const Array<float16> factor = linalg::cholesky(array<float16>({{4, 2}, {2, 10}}));
  EXPECT_THAT(factor, IsCloseTo({2, 0, 1, 3}));
}

TEST_F(SystemsOnCpu, DeterminantsKeepTheirRange) {
  const auto scales =
      array<double>({{1e200, 1e200, -1e-200, 1e-200}, {1e200, 1e200, 1, 1}, {-1, 0, 1, 1}});
  const auto x = expand_dims(scales, 1) * eye<double>(4);
  EXPECT_THAT(linalg::det(x), IsCloseTo({-1, infinity, 0}, {1e-12, 0}));
  const auto [sign, logarithm] = linalg::slogdet(x);
  EXPECT_THAT(sign, HasValues<double>({-1, 1, 0}));
  EXPECT_THAT(logarithm, IsCloseTo({0, 400 * std::log(10), -infinity}, {0, 1e-12}));
  EXPECT_THAT(linalg::slogdet(array<Complex>({{0, Complex(0, 2)}, {3, 0}})).sign,
              IsCloseTo<Complex>({{0, -1}}));
  EXPECT_THAT(linalg::det(zeros<float>({2, 0, 0})), IsArray<float>({2}, {1, 1}));
}

TEST_F(SystemsOnCpu, NanPropagatesOrIsRefused) {
  const auto x = array<double>({{1, 2}, {not_a_number, 4}});
  EXPECT_TRUE(std::isnan(linalg::det(x).item()));
  EXPECT_TRUE(any(isnan(linalg::qr(x).r)));
  KILN_EXPECT_ERROR(linalg::svd(x), LinAlgError, "svd: the matrix holds NaN or infinity");
  KILN_EXPECT_ERROR(linalg::eigvals(x), LinAlgError, "eigvals: the matrix holds NaN");
  KILN_EXPECT_ERROR(linalg::pinv(x), LinAlgError, "pinv: the matrix holds NaN");
}

TEST_F(SystemsOnCpu, ASingularMatrixIsNamedInItsOwnBatch) {
  const auto a = broadcast_to(eye<double>(2), {2, 1, 3, 2, 2}).copy();
  a(1, 0, 2).fill(1);
  KILN_EXPECT_ERROR(linalg::solve(a, ones<double>({4, 1, 5, 1, 2, 1})), LinAlgError,
                    "solve: the matrix at index (1, 0, 2) of the batch is singular; use lstsq");
}

TEST_F(SystemsOnCpu, RefuseShapesThatDoNotFit) {
  const auto wide = ones<float>({2, 3});
  KILN_EXPECT_ERROR(linalg::inv(wide), ShapeError, "inv: takes square matrices, not shape (2, 3)");
  KILN_EXPECT_ERROR(linalg::qr(wide(0)), ShapeError, "qr: takes a matrix or a stack of matrices");
  KILN_EXPECT_ERROR(linalg::solve(eye<float>(3), wide), ShapeError,
                    "of shape (3,) or (..., 3, k), not (2, 3)");
  KILN_EXPECT_ERROR(linalg::solve(eye<float>(1), array(1.F)), ShapeError, "not ()");
}

TEST_F(SystemsOnCpu, RefuseWorkArraysBeyond32Bits) {
  KILN_EXPECT_ERROR(linalg::eigh(zeros<float>({32768, 32768})), ShapeError,
                    "eigh: matrices of 32768 by 32768 are too large for OpenBLAS");
}

TEST_F(SystemsOnCpu, SayWhenTheirLibraryIsOff) {
  const WithoutLibrary off("openblas");
  KILN_EXPECT_ERROR(linalg::det(eye<float>(2)), DeviceError,
                    "det: needs the openblas library, which is off");
}

}  // namespace
}  // namespace kiln::test
