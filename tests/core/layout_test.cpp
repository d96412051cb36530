// Shapes, and overlap between strided layouts.
#include "core/layout.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "kiln/error.hpp"

namespace kiln {
namespace {

std::set<std::int64_t> bytes_of(const Layout& layout) {
  std::set<std::int64_t> bytes;
  for (std::int64_t i = 0; i < layout.shape[0]; ++i) {
    for (std::int64_t j = 0; j < layout.shape[1]; ++j) {
      for (int byte = 0; byte < itemsize(layout.type); ++byte) {
        bytes.insert(layout.offset + i * layout.strides[0] + j * layout.strides[1] + byte);
      }
    }
  }
  return bytes;
}

TEST(Layout, OverlapIsNeverMissed) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const auto any_layout = [&] {
    return Layout{between(0, 1) == 0 ? DType::int8 : DType::int16,
                  {between(0, 3), between(1, 3)},
                  {8 * between(-2, 2), between(-4, 4)},
                  between(50, 70)};
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const Layout a = any_layout();
    const Layout b = any_layout();
    std::set<std::int64_t> both = bytes_of(a);
    std::set<std::int64_t> shared = bytes_of(b);
    both.merge(shared);
    ASSERT_TRUE(shared.empty() || may_overlap(a, b)) << "trial " << trial;
  }
}

TEST(Layout, ColumnsAndHalvesDoNotOverlap) {
  EXPECT_FALSE(may_overlap({DType::float32, {5}, {12}, 0}, {DType::float32, {5}, {12}, 8}));
  EXPECT_FALSE(may_overlap({DType::float32, {5}, {4}, 0}, {DType::float32, {5}, {-4}, 36}));
}

TEST(Shape, HoldsUpToThirtyTwoAxes) {
  Shape shape;
  for (int axis = 0; axis < max_rank; ++axis) shape.push_back(axis);
  const Shape copy = shape;
  EXPECT_THROW(shape.push_back(1), ShapeError);
  EXPECT_EQ(copy, shape);
  for (int axis = 0; axis < max_rank; ++axis) EXPECT_EQ(copy[axis], axis);
}

TEST(Shape, SizesThatOverflowAreRefused) {
  EXPECT_THROW(check_shape("zeros", {1L << 31, 1L << 31}, DType::int16), ShapeError);
  EXPECT_THROW(check_shape("zeros", {SIZE_MAX}, DType::int16), ShapeError);
  EXPECT_THROW(check_shape("zeros", {-1}, DType::int16), ShapeError);
  EXPECT_NO_THROW(check_shape("zeros", {1L << 31, 1L << 31}, DType::int8));
}

}  // namespace
}  // namespace kiln
