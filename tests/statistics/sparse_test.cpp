// Sparse matrices, against plain loops over their triplets.
#include "kiln/sparse.hpp"

#include <random>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Sparse);
using SparseForms = CpuTest;

TEST_P(Sparse, TripletsMultiplyAsTheirDenseMatrixDoes) {
  constexpr std::size_t rows = 37, columns = 300, width = 3;
  std::mt19937 random(1);
  std::vector<int> i, j;
  std::vector<float> values, dense(rows * columns), x(columns * width), product(rows * width);
  for (float& number : x) number = static_cast<float>(random() % 7);
  for (std::size_t entry = 0; entry < 500; ++entry) {
    // Row 4 is longer than a block, and the odd rows are empty.
    const std::size_t row = entry < 280 ? 4 : random() % 19 * 2;
    const std::size_t column = entry < 280 ? entry : random() % columns;
    i.push_back(static_cast<int>(row));
    j.push_back(static_cast<int>(column));
    values.push_back(static_cast<float>(random() % 9) - 4);
    dense[row * columns + column] += values.back();
    for (std::size_t k = 0; k < width; ++k)
      product[row * width + k] += values.back() * x[column * width + k];
  }
  const auto matrix = CsrMatrix<float>::from_triplets({rows, columns}, from_host(i), from_host(j),
                                                      from_host(values));
  EXPECT_THAT(matrix.to_dense(), IsArray({rows, columns}, dense));
  const auto operand = from_host(x, {columns, width});
  const LaunchCounter launches;
  EXPECT_THAT(matmul(matrix, operand) + 0, IsArray({rows, width}, product));
  EXPECT_EQ(launches.count(), 1);
}

TEST_F(SparseForms, PartsAreSciPys) {
  const auto matrix =
      CsrMatrix<int>::from_dense(array<int>({{0, 2, 3}, {0, 0, 0}, {4, 0, 0}, {0, 0, 5}}));
  EXPECT_TRUE(is_sparse(matrix));
  EXPECT_FALSE(is_sparse(matrix.values()));
  EXPECT_EQ(matrix.nnz(), 4);
  EXPECT_THAT(matrix.row_starts(), HasValues<std::int64_t>({0, 2, 2, 3, 4}));
  EXPECT_THAT(matrix.columns(), HasValues<std::int64_t>({1, 2, 0, 2}));
  EXPECT_THAT(transpose(matrix).values(), HasValues<int>({4, 2, 3, 5}));
  EXPECT_THAT(matmul(matrix, flip(array<float>({.5F, 1.F, 2.F}))),
              HasValues<double>({3.5, 0, 8, 2.5}));
  EXPECT_THAT(matmul(array<int>({{1, 1, 1, 1}}), matrix), IsArray<int>({1, 3}, {4, 2, 8}));

  const auto again =
      AnyCsrMatrix::from_parts({4, 3}, matrix.row_starts(), matrix.columns(), matrix.values());
  const AnyArray before = matmul(again, ones<int>({3}));
  again.values() *= 10;
  EXPECT_THAT(before, HasValues<int>({5, 0, 4, 5}));
  EXPECT_THAT(matmul(again, ones<std::complex<double>>({3})), IsCloseTo({50, 0, 40, 50}));
}

TEST_F(SparseForms, WithoutEntries) {
  const auto matrix = CsrMatrix<float>::from_dense(zeros<float>({2, 3}));
  EXPECT_THAT(matmul(matrix, ones<float>({3})), HasValues<float>({0, 0}));
  EXPECT_THAT(transpose(matrix).to_dense(), IsArray<float>({3, 2}, {0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(CsrMatrix<float>::from_dense(zeros<float>({2, 0})).row_starts().size(), 3);
}

TEST_F(SparseForms, BadPatternsAreRefused) {
  using Matrix = CsrMatrix<int>;
  const auto two = array<int>({0, 1});
  KILN_EXPECT_ERROR(Matrix::from_triplets({2, 1}, two, two, two), IndexError,
                    "have 1 at position 1");
  KILN_EXPECT_ERROR(Matrix::from_triplets({2, 2}, two(slice(1)), two, two), ShapeError,
                    "rows have shape (1,)");
  KILN_EXPECT_ERROR(Matrix::from_parts({2, 2}, array<int>({0, 2, 1}), two, two), ValueError,
                    "must ascend");
  KILN_EXPECT_ERROR(Matrix::from_dense(two), ShapeError, "not a matrix's");
  KILN_EXPECT_ERROR(matmul(Matrix::from_dense(eye<int>(3)), two), ShapeError, "(3, 3) and (2,)");
}

}  // namespace
}  // namespace kiln::test
