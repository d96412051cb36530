// Norms, ranks, least squares, powers, and the parts and products of the linalg extension.
#include <cmath>
#include <limits>

#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/linalg.hpp"
#include "kiln/operators.hpp"
#include "linalg/reference.hpp"

namespace kiln::test {
namespace {

using linalg::Norm;
using Complex = std::complex<double>;

KILN_DEVICE_SUITE(Measures);

TEST_P(Measures, FuseIntoFewKernels) {
  const auto x = array<float>({{1, 2, 2}, {0, -3, 4}, {2, 0, 0}});
  const auto lengths = linalg::vector_norm(x, 1);
  const auto crossed = linalg::cross(x(0), x(1));
  const auto total = linalg::trace(linalg::outer(x(0), x(1)));
  eval(lengths, crossed, total);
  EXPECT_THAT(lengths, IsCloseTo({3, 5, 2}));
  EXPECT_THAT(crossed, HasValues<float>({14, -4, -3}));
  EXPECT_EQ(total.item(), 2);
}

TEST_P(Measures, LeastSquaresFitsALine) {
  const auto fit =
      linalg::lstsq(array<double>({{0, 1}, {1, 1}, {2, 1}, {3, 1}}), array<double>({1, 2, 2, 5}));
  EXPECT_TRUE(agree(fit.solution, {{2}, {1.2, 0.7}}, 1e-12));
  EXPECT_TRUE(agree(fit.residuals, {{}, {1.8}}, 1e-12));
  EXPECT_EQ(fit.rank.item(), 2);
}

using MeasuresOnCpu = CpuTest;

TEST_F(MeasuresOnCpu, VectorNormsOfEveryOrder) {
  const auto x = array<Complex>({Complex(3, 4), -12, 2});
  const std::vector<std::pair<double, double>> norms = {{2, std::sqrt(173)},
                                                        {1, 19},
                                                        {0, 3},
                                                        {infinity, 12},
                                                        {-infinity, 2},
                                                        {3, std::cbrt(1861)},
                                                        {-1, 1 / (0.2 + (1 / 12.0) + 0.5)}};
  for (const auto& [order, expected] : norms) {
    const Array<double> norm = linalg::vector_norm(x, all_axes, {.ord = order});
    EXPECT_NEAR(norm.item(), expected, 1e-12) << order;
  }
}

TEST_F(MeasuresOnCpu, VectorNormsAlongAxes) {
  EXPECT_THAT(linalg::vector_norm(ones<std::int8_t>({2, 1, 8}), {0, -1}, keepdims),
              IsArray<double>({1, 1, 1}, {4}));
  EXPECT_THAT(linalg::vector_norm(array<float>({-3, 0}), {}), HasValues<float>({3, 0}));
  EXPECT_EQ(static_cast<float>(linalg::vector_norm(array<float16>({3000, 4000})).item()), 5000);
  const auto none = zeros<float>({2, 0});
  EXPECT_THAT(linalg::vector_norm(none, 1, {.ord = infinity}), HasValues<float>({0, 0}));
  EXPECT_EQ(linalg::vector_norm(none, 0, {.ord = -infinity}).shape(), Shape{0});
  KILN_EXPECT_ERROR(linalg::vector_norm(none, 1, {.ord = -infinity}), ValueError,
                    "takes a minimum");
  KILN_EXPECT_ERROR(linalg::vector_norm(none, 2), IndexError, "vector_norm: axis 2");
}

TEST_F(MeasuresOnCpu, MatrixNormsOfEveryOrder) {
  // The rows are orthogonal, so their lengths are the singular values.
  const auto x = array<double>({{3, -4, 0}, {8, 6, 0}});
  const std::vector<std::pair<linalg::MatrixOrder, double>> norms = {{Norm::fro, std::sqrt(125)},
                                                                     {Norm::nuc, 15},
                                                                     {1, 11},
                                                                     {-1, 0},
                                                                     {2, 10},
                                                                     {-2, 5},
                                                                     {infinity, 14},
                                                                     {-infinity, 7}};
  for (const auto& [order, expected] : norms) {
    EXPECT_NEAR(linalg::matrix_norm(x, {.ord = order}).item(), expected, 1e-12);
  }
  EXPECT_THAT(linalg::matrix_norm(ones<float>({2, 1, 4}), {}, keepdims),
              IsArray<float>({2, 1, 1}, {2, 2}));
  EXPECT_EQ(linalg::matrix_norm(zeros<float>({0, 3}), {.ord = 2}).item(), 0);
  KILN_EXPECT_ERROR(linalg::matrix_norm(zeros<float>({0, 3}), {.ord = -2}), ValueError,
                    "takes a minimum");
  KILN_EXPECT_ERROR(linalg::matrix_norm(x, {.ord = 3}), ValueError, "ord is 3");
}

TEST_F(MeasuresOnCpu, RankObeysItsTolerance) {
  const auto x = array<double>({{{1, 2}, {2, 4}}, {{1, 0}, {0, 1e-3}}, {{0, 0}, {0, 0}}});
  EXPECT_THAT(linalg::matrix_rank(x), HasValues<std::int64_t>({1, 2, 0}));
  EXPECT_THAT(linalg::matrix_rank(x, {.rtol = 1e-2}), HasValues<std::int64_t>({1, 1, 0}));
  EXPECT_THAT(linalg::matrix_rank(x, {.rtol = array<float>({2, 0, 0})}),
              HasValues<std::int64_t>({0, 2, 0}));
  EXPECT_EQ(linalg::matrix_rank(zeros<float>({3, 0})).item(), 0);
  KILN_EXPECT_ERROR(linalg::matrix_rank(x, {.rtol = ones<float>({2})}), ShapeError,
                    "does not broadcast");
  KILN_EXPECT_ERROR(linalg::pinv(x, {.rtol = array(Complex(1))}), TypeError, "rtol must be real");
}

TEST_F(MeasuresOnCpu, PseudoInverseMeetsPenrosesConditions) {
  for (const Shape& shape : {Shape{2, 6, 4}, Shape{2, 4, 6}, Shape{2, 0, 3}}) {
    const Dense x = times(whole_numbers({2, shape[1], 3}, DType::complex128),
                          whole_numbers({3, shape[2]}, DType::complex128, 2));
    const Dense inverse = linalg::pinv(to_array(x, DType::complex128));
    const Dense left = times(inverse, x);
    const Dense right = times(x, inverse);
    EXPECT_TRUE(agree(times(x, left), x, 1e-10));
    EXPECT_TRUE(agree(times(left, inverse), inverse, 1e-10));
    EXPECT_TRUE(agree(adjoint(left), left, 1e-10));
    EXPECT_TRUE(agree(adjoint(right), right, 1e-10));
  }
}

TEST_F(MeasuresOnCpu, SubnormalMatricesHaveInverses) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(linalg::pinv(array<double>({{1e-310, 0}, {0, -1e-310}})) + 0.0,
              HasValues<double>({infinity, 0, 0, -infinity}));
  // Its singular value is 2^-129, whose reciprocal float32 lacks.
  EXPECT_THAT(linalg::pinv(full({4, 4}, 0x1p-131F)),
              IsCloseTo(std::vector(16, 0x1p127), {.relative = 1e-5}));
  const auto tiny = array<Complex>({{Complex(0x1p-1040), 0}, {0, Complex(0, 0x1p-1041)}});
  EXPECT_THAT(linalg::lstsq(tiny, array<double>({0x1p-1039, 0x1p-1040})).solution,
              IsCloseTo<Complex>({2, Complex(0, -2)}));
}

TEST_F(MeasuresOnCpu, LeastSquaresGivesTheShortestSolution) {
  const auto fit = linalg::lstsq(ones<double>({2, 2}), array<double>({{{2}, {2}}, {{0}, {8}}}));
  EXPECT_TRUE(agree(fit.solution, {{2, 2, 1}, {1, 1, 2, 2}}, 1e-12));
  EXPECT_TRUE(agree(fit.residuals, {{2, 1}, {0, 32}}, 1e-12));
  EXPECT_TRUE(agree(fit.singular_values, {{2}, {2, 0}}, 1e-12));
  EXPECT_EQ(fit.rank.item(), 1);
}

TEST_F(MeasuresOnCpu, PowersGiveFibonacciNumbers) {
  const auto step = array<std::int64_t>({{1, 1}, {1, 0}});
  EXPECT_EQ(linalg::matrix_power(step, 90)(0, 1).item(), 2880067194370816120);
  EXPECT_THAT(linalg::matrix_power(expand_dims(step), 0),
              IsArray<std::int64_t>({1, 2, 2}, {1, 0, 0, 1}));
  linalg::matrix_power(step, 1).fill(7);
  EXPECT_THAT(linalg::matrix_power(astype<double>(step), -5), HasValues<double>({-3, 5, 5, -8}));
  KILN_EXPECT_ERROR(linalg::matrix_power(step, -1), TypeError, "int64 has no negative powers");
  KILN_EXPECT_ERROR(linalg::matrix_power(ones<float>({2, 2}), -2), linalg::LinAlgError,
                    "matrix_power: the matrix is singular");
}

TEST_F(MeasuresOnCpu, DiagonalsAreViews) {
  const auto x = array<std::int8_t>({{{1, 2, 3}, {4, 100, 6}}});
  EXPECT_THAT(linalg::diagonal(x, 1), IsArray<std::int8_t>({1, 2}, {2, 6}));
  EXPECT_THAT(linalg::diagonal(flip(x, -1), -1), IsArray<std::int8_t>({1, 1}, {6}));
  for (const std::int64_t offset :
       {std::int64_t{3}, std::int64_t{-2}, std::numeric_limits<std::int64_t>::min()}) {
    EXPECT_EQ(linalg::diagonal(x, offset).shape(), Shape({1, 0}));
  }
  linalg::diagonal(x).fill(100);
  EXPECT_THAT(linalg::trace(x), IsArray<std::int64_t>({1}, {200}));
  EXPECT_THAT(linalg::trace<std::int8_t>(x), HasValues<std::int8_t>({-56}));
  EXPECT_THAT(linalg::trace(x, 5, DType::float32), HasValues<float>({0}));
}

TEST_F(MeasuresOnCpu, CrossBroadcastsTheOtherAxes) {
  const auto columns = array<std::int32_t>({{{1, 0}, {0, 1}, {0, 0}}});
  EXPECT_THAT(linalg::cross(columns, array<std::int32_t>({{0}, {0}, {2}}), -2),
              IsArray<std::int32_t>({1, 3, 2}, {0, 2, -2, 0, 0, 0}));
  KILN_EXPECT_ERROR(linalg::cross(columns, columns), ShapeError, "takes vectors of 3 elements");
  KILN_EXPECT_ERROR(linalg::outer(columns, columns), ShapeError, "outer: takes two vectors");
  const AnyArray flags = ones<bool>({3});
  KILN_EXPECT_ERROR(linalg::cross(flags, flags), TypeError, "cross: takes numbers, not bool");
}

}  // namespace
}  // namespace kiln::test
