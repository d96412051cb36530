// Products through CLBlast, which compiles for seconds before the first of each type.
#include <limits>

#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/products.hpp"
#include "linalg/product_checks.hpp"

namespace kiln::test {
namespace {

class ClBlast : public ::testing::Test {
  DeviceScope scope_{device("opencl:0")};
};

TEST_F(ClBlast, TakesRealViewsInPlace) {
  expect_views_in_place(DType::float32, /*with_vectors=*/false);
}

TEST_F(ClBlast, TakesComplexViewsInPlace) {
  expect_views_in_place(DType::complex128, /*with_vectors=*/false);
}

TEST_F(ClBlast, IgnoresWhatItsResultsMemoryHeld) {
  // It has other kernels for batches, and for large matrices.
  for (const Shape& shape : {Shape{1, 32, 32}, Shape{2, 32, 32}, Shape{1, 1000, 1000}}) {
    const auto x = from_host(std::vector<float>(shape[0] * shape[1] * shape[2], 1), shape);
    eval(full(shape, std::numeric_limits<float>::quiet_NaN()));
    EXPECT_THAT(matmul(x, x),
                HasValues(std::vector<float>(x.size(), static_cast<float>(shape[1]))));
  }
}

TEST_F(ClBlast, CopiesWhatItCannotRead) {
  const auto x = whole_numbers({2, 20, 40}, DType::float32);
  EXPECT_TRUE(multiplies(x(ellipsis, slice({}, {}, 2)), flip(x)));
}

}  // namespace
}  // namespace kiln::test
