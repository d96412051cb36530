// Matrix products against plain loops, through the libraries and through kiln's own kernels.
#include <limits>
#include <random>
#include <thread>

#include "graph/graph.hpp"
#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/products.hpp"
#include "kiln/stream.hpp"
#include "linalg/product_checks.hpp"

namespace kiln::test {
namespace {

/// CLBlast takes too long to compile its kernels; the long tests have it.
class Matmul : public DeviceTest {
  WithoutLibrary off_{"clblast"};
};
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
  const auto left = whole_numbers({2, 1, 33, 11}, DType::float32);
  const auto right = whole_numbers({3, 11, 34}, DType::float32, 2);
  EXPECT_TRUE(multiplies(left, right));
  EXPECT_TRUE(multiplies(left, right(0)));
  EXPECT_TRUE(multiplies(left(0, 0), right));
}

TEST_P(Matmul, MultipliesIntegersAcrossTiles) {
  const auto left = whole_numbers({2, 70, 37}, DType::int32);
  const auto right = whole_numbers({2, 67, 37}, DType::int32, 2);
  EXPECT_TRUE(agree(matmul(left, matrix_transpose(right)), times(left, adjoint(right))));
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

TEST_P(Matmul, PassesViewsToTheLibraryWithoutCopying) {
  if (GetParam().starts_with("opencl")) GTEST_SKIP() << "the long tests have CLBlast";
  for (const DType type : {DType::float32, DType::float64, DType::complex64, DType::complex128}) {
    expect_views_in_place(type, /*with_vectors=*/true);
  }
}

TEST_P(Matmul, SixteenBitFloatsRoundOnce) {
  const auto check = [](auto one, float expected) {
    using T = decltype(one);
    const auto x = from_host(std::vector<T>(9 * 2100, one), {9, 2100});
    EXPECT_THAT(matmul(x, transpose(x)), HasValues(std::vector<T>(81, T(expected))));
  };
  check(float16(1), 2100);
  if (!GetParam().starts_with("opencl")) check(bfloat16(1), 2096);
}

TEST_P(Matmul, KeepsItsOrderAcrossStreams) {
  auto x = whole_numbers({20, 20}, DType::float32);
  const Dense expected = times(times(x, x), x);
  const auto on_new_stream = [](const auto& work) {
    const Stream stream;
    const StreamScope scope(stream);
    return work();
  };
  const auto squared = on_new_stream([&] { return matmul(x, x); });
  const auto cubed = on_new_stream([&] { return matmul(squared, x); });
  x.fill(0);
  EXPECT_TRUE(agree(x, {x.shape(), std::vector<Number>(400)}));
  EXPECT_TRUE(agree(cubed, expected));
}

TEST_P(Matmul, KeepsTheKindOfMemory) {
  const auto x = from_host(std::vector<float>(400, 1), {20, 20}, {.memory = Memory::host});
  const auto product = matmul(x, x);
  EXPECT_EQ(graph::memory_of(product.handle()), Memory::host);
  EXPECT_THAT(product, HasValues(std::vector<float>(400, 20)));
  const auto mixed = matmul(x, whole_numbers({20, 20}, DType::float32));
  EXPECT_EQ(graph::memory_of(mixed.handle()), Memory::device);
}

using MatmulOnCpu = CpuTest;

/// A view with this shape whose axes are permuted, stepped, reversed and broadcast at random.
AnyArray random_view(const Shape& shape, DType type, std::mt19937& random) {
  Shape order;
  while (order.size() < shape.size()) order.push_back(std::ssize(order));
  if (random() % 2 == 0) std::shuffle(order.begin(), order.end(), random);
  Shape stored = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) stored[order[axis]] = 2 * shape[axis];
  AnyArray view = permute_dims(whole_numbers(stored, type, random()), order);
  for (const std::int64_t n : shape) {
    const std::array slices = {slice(n),         slice(n),        slice(1, n + 1), slice(n, {}),
                               slice({}, {}, 2), slice(n, 0, -1), slice(1)};
    view = moveaxis(std::move(view), 0, -1)(ellipsis, slices[random() % slices.size()]);
  }
  return broadcast_to(view, shape);
}

/// Some of the matrices are vectors, and the others have about this many rows and columns.
void multiply_random_views(int trials, int side) {
  std::mt19937 random(7);
  const auto pick = [&](std::initializer_list<int> list) {
    return list.begin()[random() % list.size()];
  };
  for (int trial = 0; trial < trials; ++trial) {
    const int outer = pick({1, 1, 2});
    const int inner = pick({1, 3});
    const int depth = pick({2, 17, 35});
    const auto left = random_view({outer, pick({1, inner}), pick({1, side, side + 4}), depth},
                                  DType::float64, random);
    const auto right = random_view({pick({1, outer}), inner, depth, pick({1, side + 1, side + 3})},
                                   DType::float64, random);
    ASSERT_TRUE(multiplies(left, right));
  }
}

TEST_F(MatmulOnCpu, TakesAnyStrides) { multiply_random_views(80, 9); }

TEST_F(MatmulOnCpu, TakesAnyStridesWithoutTheLibrary) {
  const WithoutLibrary off("openblas");
  multiply_random_views(25, 33);
}

TEST_F(MatmulOnCpu, TakesMisalignedElements) {
  const auto bytes = zeros<std::uint8_t>({40, 163});
  auto matrix = reinterpret<float>(bytes(slice(), slice(1, 161)));
  matrix.assign(whole_numbers({40, 40}, DType::float32));
  EXPECT_TRUE(multiplies(matrix, matrix));
  const WithoutLibrary off("openblas");
  EXPECT_TRUE(multiplies(matrix, matrix));
}

TEST_F(MatmulOnCpu, OwnKernelTakesEveryKindOfType) {
  const WithoutLibrary off("openblas");
  for (const DType type : {DType::bool_, DType::int8, DType::uint16, DType::int64, DType::float16,
                           DType::float32, DType::complex64, DType::complex128}) {
    const auto left = whole_numbers({165, 9}, type);
    const auto right = whole_numbers({9, 135}, type, 2);
    // Converting the exact product wraps an integer, and tells whether a bool is true.
    EXPECT_TRUE(agree(matmul(left, right), to_array(times(left, right), type))) << type;
  }
}

TEST_F(MatmulOnCpu, OwnKernelSumsInBlocks) {
  const WithoutLibrary off("openblas");
  const auto tenths = broadcast_to(array<float>({0.1F}), {33, 50'001});
  const auto product = matmul(tenths, broadcast_to(array<float>({1}), {50'001, 33}));
  // One running sum would be off by more than 1.
  EXPECT_NEAR(product(32, 32).item(), 5000.1, 0.05);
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
