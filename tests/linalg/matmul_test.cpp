// Matrix products against plain loops, through the libraries and through kiln's own kernels.
#include <limits>
#include <random>
#include <thread>

#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/products.hpp"
#include "linalg/reference.hpp"

namespace kiln::test {
namespace {

constexpr std::array blas_types = {DType::float32, DType::float64, DType::complex64,
                                   DType::complex128};

::testing::AssertionResult multiplies(const AnyArray& left, const AnyArray& right) {
  const AnyArray product = matmul(left, right);
  return agree(product, times(left, right))
         << " for " << left.dtype() << ' ' << left.shape() << " by " << left.strides() << " and "
         << right.shape() << " by " << right.strides();
}

class Matmul : public DeviceTest {};
KILN_ON_EVERY_DEVICE(Matmul);

TEST_P(Matmul, TakesATransposedView) {
  const auto matrix = transpose(reshape(arange<double>(4), {2, 2}));
  EXPECT_THAT(matmul(matrix, array<double>({1, 1})), IsArray<double>({2}, {2, 4}));
}

TEST_P(Matmul, DropsTheAxesOfVectors) {
  const auto matrix = whole_numbers({19, 21}, DType::float32);
  const auto column = whole_numbers({21, 1}, DType::float32, 2);
  const auto row = whole_numbers({1, 19}, DType::float32, 3);
  EXPECT_TRUE(agree(matmul(matrix, column(slice(), 0)), {{19}, times(matrix, column).values}));
  EXPECT_TRUE(agree(matmul(row(0), matrix), {{21}, times(row, matrix).values}));
  EXPECT_TRUE(agree(matmul(row(0), row(0)), {{}, times(row, adjoint(row)).values}));
}

TEST_P(Matmul, BroadcastsBatches) {
  const auto left = whole_numbers({2, 1, 9, 11}, DType::float32);
  const auto right = whole_numbers({3, 11, 10}, DType::float32, 2);
  EXPECT_TRUE(multiplies(left, right));
  EXPECT_TRUE(multiplies(left, right(0)));
  EXPECT_TRUE(multiplies(left(0, 0), right));
}

TEST_P(Matmul, MultipliesIntegersAcrossTiles) {
  EXPECT_TRUE(multiplies(whole_numbers({2, 70, 37}, DType::int32),
                         whole_numbers({2, 37, 67}, DType::int32, 2)));
}

TEST_P(Matmul, ManyTinyMatricesAreOneFusedKernel) {
  const auto left = whole_numbers({50, 3, 3}, DType::float32);
  const auto right = whole_numbers({50, 3, 3}, DType::float32, 2);
  const LaunchCounter launches;
  const AnyArray product = -matmul(-left, right);
  EXPECT_FALSE(product.is_ready());
  EXPECT_TRUE(agree(product, times(left, right)));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Matmul, TakesEmptyOperands) {
  EXPECT_THAT(matmul(ones<float>({2, 0}), ones<float>({0, 2})),
              IsArray<float>({2, 2}, {0, 0, 0, 0}));
  EXPECT_EQ(matmul(ones<float>({0, 20}), ones<float>({20, 30})).shape(), Shape({0, 30}));
  EXPECT_EQ(matmul(ones<float>({0, 20, 20}), ones<float>({20})).shape(), Shape({0, 20}));
}

using MatmulOnCpu = CpuTest;

TEST_F(MatmulOnCpu, PassesViewsToTheLibraryWithoutCopying) {
  for (const DType type : blas_types) {
    const auto stack = whole_numbers({4, 30, 30}, type);
    const AnyArray block = stack(1, slice(2, 22), slice(3, 23));
    const std::vector<std::pair<AnyArray, AnyArray>> pairs = {
        {block, transpose(block)},
        {transpose(block), block},
        {block(slice({}, {}, 2)), block},
        {block, block(slice(), slice(4, 5))},
        {transpose(block), transpose(block(slice(1)))},
        {block(slice(1)), transpose(block)},
        {transpose(block(slice(), slice(1))), block},
        {stack(slice({}, {}, 2)), matrix_transpose(stack(slice(2)))},
        {stack(0), matrix_transpose(stack(slice(), slice(1)))}};
    for (const auto& [left, right] : pairs) {
      const LaunchCounter launches;
      const AllocationCounter allocations;
      eval(matmul(left, right));
      EXPECT_EQ(launches.count(), 0);
      EXPECT_EQ(allocations.count(), 1);
      EXPECT_TRUE(multiplies(left, right));
    }
  }
}

/// A view with this shape whose axes are permuted, stepped, reversed and broadcast at random.
AnyArray random_view(const Shape& shape, DType type, std::mt19937& random) {
  Shape order;
  while (order.size() < shape.size()) order.push_back(std::ssize(order));
  if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
  Shape stored = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) stored[order[axis]] = 2 * shape[axis];
  AnyArray view = permute_dims(whole_numbers(stored, type, random()), order);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t n = shape[axis];
    const std::array slices = {slice(n),         slice(n),        slice(1, n + 1), slice(n, {}),
                               slice({}, {}, 2), slice(n, 0, -1), slice(1)};
    view = moveaxis(std::move(view), 0, -1)(ellipsis, slices[random() % slices.size()]);
  }
  return broadcast_to(view, shape);
}

void multiply_random_views(int trials) {
  std::mt19937 random(7);
  const auto pick = [&](std::initializer_list<int> list) {
    return list.begin()[random() % list.size()];
  };
  for (int trial = 0; trial < trials; ++trial) {
    const int outer = pick({1, 1, 2});
    const int inner = pick({1, 3});
    const int depth = pick({2, 17, 35});
    const auto left =
        random_view({outer, pick({1, inner}), pick({1, 9, 13}), depth}, DType::float64, random);
    const auto right =
        random_view({pick({1, outer}), inner, depth, pick({1, 10, 12})}, DType::float64, random);
    ASSERT_TRUE(multiplies(left, right));
  }
}

TEST_F(MatmulOnCpu, TakesAnyStrides) { multiply_random_views(80); }

TEST_F(MatmulOnCpu, TakesAnyStridesWithoutTheLibrary) {
  const WithoutLibrary off("openblas");
  multiply_random_views(40);
}

TEST_F(MatmulOnCpu, TakesMisalignedElements) {
  const auto bytes = zeros<std::uint8_t>({20, 83});
  auto matrix = reinterpret<float>(bytes(slice(), slice(1, 81)));
  matrix.assign(whole_numbers({20, 20}, DType::float32));
  EXPECT_TRUE(multiplies(matrix, matrix));
  const WithoutLibrary off("openblas");
  EXPECT_TRUE(multiplies(matrix, matrix));
}

TEST_F(MatmulOnCpu, OwnKernelTakesEveryKindOfType) {
  const WithoutLibrary off("openblas");
  for (const DType type : {DType::bool_, DType::int8, DType::uint16, DType::int64, DType::float16,
                           DType::float32, DType::complex64, DType::complex128}) {
    const auto left = whole_numbers({67, 141}, type);
    const auto right = whole_numbers({141, 70}, type, 2);
    // Converting the exact product wraps an integer, and tells whether a bool is true.
    EXPECT_TRUE(agree(matmul(left, right), to_array(times(left, right), type))) << type;
  }
}

TEST_F(MatmulOnCpu, SixteenBitFloatsRoundOnce) {
  for (const Shape& shape : {Shape{1, 5000}, Shape{20, 5000}}) {
    const auto x = ones<bfloat16>(shape);
    EXPECT_EQ(static_cast<float>(matmul(x, transpose(x))(0, 0).item()), 4992);
  }
}

TEST_F(MatmulOnCpu, PromotesTypes) {
  const Array<double> product = matmul(ones<std::int32_t>({20, 20}), ones<float>({20, 20}));
  EXPECT_EQ(product(3, 4).item(), 20);
}

TEST_F(MatmulOnCpu, IgnoresWhatItsResultsMemoryHeld) {
  const auto matrix = whole_numbers({32, 32}, DType::float32);
  for (const std::int64_t columns : {1, 32}) {
    const auto right = whole_numbers({32, columns}, DType::float32);
    eval(full({32, columns}, std::numeric_limits<float>::quiet_NaN()));
    EXPECT_TRUE(multiplies(matrix, right));
  }
}

TEST_F(MatmulOnCpu, ReadsOperandsBeforeALaterWrite) {
  for (const std::int64_t order : {2, 20}) {
    auto x = ones<float>({order, order});
    const auto product = matmul(x, x + 1);
    x.fill(0);
    EXPECT_EQ(product(0, 0).item(), 2 * order);
  }
}

TEST_F(MatmulOnCpu, TakesTheHighestRank) {
  std::vector<int> extents(max_rank, 1);
  extents[0] = extents[max_rank - 1] = extents[max_rank - 2] = 2;
  const auto x = whole_numbers(extents, DType::float32);
  EXPECT_TRUE(multiplies(x, x));
}

TEST_F(MatmulOnCpu, IsSafeFromSeveralThreads) {
  const auto x = whole_numbers({70, 70}, DType::float64);
  const Dense expected = times(x, x);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 5; ++round) EXPECT_TRUE(agree(matmul(x, x), expected));
    });
  }
}

TEST_F(MatmulOnCpu, RefusesShapesThatDoNotFit) {
  auto x = ones<float>({2, 3});
  KILN_EXPECT_ERROR(matmul(std::move(x), ones<float>({4, 5})), ShapeError,
                    "matmul: shapes (2, 3) and (4, 5) do not fit: the summed axes have 3 and 4");
  KILN_EXPECT_ERROR(matmul(x, ones<float>({1})), ShapeError, "have 3 and 1");
  KILN_EXPECT_ERROR(matmul(x, array(1.F)), ShapeError, "must each have an axis");
  KILN_EXPECT_ERROR(matmul(ones<float>({2, 2, 2}), ones<float>({3, 2, 2})), ShapeError,
                    "the batches (2,) and (3,) do not broadcast");
  KILN_EXPECT_ERROR(matmul(x, Array<float>()), ValueError,
                    "matmul: the array is default-constructed");
}

}  // namespace
}  // namespace kiln::test
