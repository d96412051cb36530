// Each kind of GPU kernel at a small, ragged size and without float64, for the slow checkers and
// the least devices. Most have just over 32,768 elements, below which plans are plainer.
#include <algorithm>
#include <cmath>

#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(SmallShapes);

/// Small integers, whose sums are exact in any order.
struct Matrix {
  Matrix(int rows, int columns) : rows(rows), columns(columns), values(rows * columns) {
    for (int i = 0; i < rows * columns; ++i) values[i] = static_cast<float>((i * 7 % 23) - 11);
  }

  float at(int row, int column) const { return values[(row * columns) + column]; }
  Array<float> upload() const { return from_host(values, {rows, columns}); }

  int rows;
  int columns;
  std::vector<float> values;
};

void expect_sums_and_maxima(const Matrix& matrix, int axis) {
  const int results = axis == 0 ? matrix.columns : matrix.rows;
  std::vector<float> sums(results);
  std::vector<std::int64_t> positions(results);
  for (int result = 0; result < results; ++result) {
    const auto at = [&](auto k) { return axis == 0 ? matrix.at(k, result) : matrix.at(result, k); };
    for (int k = 0; k < (axis == 0 ? matrix.rows : matrix.columns); ++k) {
      sums[result] += at(k);
      if (at(k) > at(positions[result])) positions[result] = k;
    }
  }
  const auto x = matrix.upload();
  const auto totals = sum(x, axis);
  const auto highest = argmax(x, axis);
  eval(totals, highest);
  EXPECT_THAT(totals, HasValues(sums));
  EXPECT_THAT(highest, HasValues(positions));
}

void expect_softmax(const Matrix& matrix) {
  std::vector<double> expected;
  for (int row = 0; row < matrix.rows; ++row) {
    double total = 0;
    for (int k = 0; k < matrix.columns; ++k) total += std::exp(double{matrix.at(row, k)});
    for (int k = 0; k < matrix.columns; ++k) {
      expected.push_back(std::exp(double{matrix.at(row, k)}) / total);
    }
  }
  const auto x = matrix.upload();
  const auto e = exp(x - max(x, -1, keepdims));
  EXPECT_THAT(e / sum(e, -1, keepdims), IsCloseTo(expected, {.relative = 1e-4}));
}

TEST_P(SmallShapes, MapsWithATailAndAnOffset) {
  const Matrix matrix(1, 33'003);
  const auto x = from_host(matrix.values);
  std::vector<float> doubled;
  std::vector<float> differences;
  for (int k = 0; k < matrix.columns; ++k) {
    doubled.push_back(2 * matrix.at(0, k));
    if (k > 0) differences.push_back(matrix.at(0, k) - matrix.at(0, k - 1));
  }
  EXPECT_THAT(2 * x, HasValues(doubled));
  EXPECT_THAT(x(slice(1, {})) - x(slice({}, -1)), HasValues(differences));
}

TEST_P(SmallShapes, ShortRows) { expect_sums_and_maxima({301, 5}, 1); }
TEST_P(SmallShapes, RowsThatShareAGroup) { expect_sums_and_maxima({483, 68}, 1); }
TEST_P(SmallShapes, RowsOfAGroupEach) { expect_sums_and_maxima({17, 2001}, 1); }
TEST_P(SmallShapes, WideColumns) { expect_sums_and_maxima({439, 75}, 0); }
TEST_P(SmallShapes, SplitRows) { expect_sums_and_maxima({1, 70'003}, 1); }
TEST_P(SmallShapes, SplitColumns) { expect_sums_and_maxima({23'001, 3}, 0); }
TEST_P(SmallShapes, SoftmaxOfShortRows) { expect_softmax({329, 100}); }
TEST_P(SmallShapes, SoftmaxOfRowsLargerThanLocalMemory) { expect_softmax({2, 17'001}); }

TEST_P(SmallShapes, TransposeWithPartialTiles) {
  const Matrix left(197, 169);
  const Matrix right(169, 197);
  std::vector<float> expected;
  for (int i = 0; i < left.rows; ++i) {
    for (int j = 0; j < left.columns; ++j) expected.push_back(left.at(i, j) + right.at(j, i));
  }
  EXPECT_THAT(left.upload() + transpose(right.upload()), HasValues(expected));
}

}  // namespace
}  // namespace kiln::test
