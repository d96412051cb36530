// Index substitution, against taking each position apart by division.
#include "schedule/index.hpp"

#include <gtest/gtest.h>

#include <random>

namespace kiln::schedule {
namespace {

std::int64_t evaluate(const Index& index, std::int64_t i, std::int64_t j) {
  return index.offset + i * index.stride_of(0) + j * index.stride_of(1);
}

TEST(Index, SubstitutionIsExactWheneverItSucceeds) {
  std::mt19937 random(1);
  const auto between = [&](int low, int high) -> std::int64_t {
    return std::uniform_int_distribution(low, high)(random);
  };
  int successes = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Dimensions dimensions{{between(2, 5), between(-9, 9)}, {between(2, 8), between(-9, 9)}};
    const std::vector extents{between(2, 4), between(2, 6)};
    const std::int64_t size = dimensions[0].extent * dimensions[1].extent;
    Index index{.offset = between(0, static_cast<int>(size) - 1)};
    index.set_stride(0, between(-8, 8));
    index.set_stride(1, between(-2, 2));
    bool is_in_range = true;
    for (const std::int64_t i : {0L, extents[0] - 1}) {
      for (const std::int64_t j : {0L, extents[1] - 1}) {
        is_in_range = is_in_range && evaluate(index, i, j) >= 0 && evaluate(index, i, j) < size;
      }
    }
    if (!is_in_range) continue;
    const auto outcome = substitute(index, dimensions, extents);
    const auto* result = std::get_if<Index>(&outcome);
    if (result == nullptr) continue;
    ++successes;
    for (std::int64_t i = 0; i < extents[0]; ++i) {
      for (std::int64_t j = 0; j < extents[1]; ++j) {
        const auto [row, column] = std::div(evaluate(index, i, j), dimensions[1].extent);
        ASSERT_EQ(evaluate(*result, i, j),
                  row * dimensions[0].stride + column * dimensions[1].stride);
      }
    }
  }
  EXPECT_GT(successes, 1000);
}

TEST(Index, AnAxisAcrossTwoDimensionsAsksToBeSplit) {
  const auto outcome = substitute({.terms = {{0, 1}}}, {{3, 0}, {4, 1}}, std::vector{12L});
  EXPECT_EQ(std::get<AxisSplit>(outcome).inner_extent, 4);
}

TEST(Index, CoversOnlyWhenEachPositionIsTakenOnce) {
  const std::vector extents{3L, 4L};
  EXPECT_TRUE(covers({.offset = 2, .terms = {{0, -1}, {1, 3}}}, 12, extents));
  EXPECT_FALSE(covers({.terms = {{0, 4}, {1, 1}}}, 16, extents));
  EXPECT_FALSE(covers({.terms = {{0, 1}, {1, 1}}}, 12, extents));
}

}  // namespace
}  // namespace kiln::schedule
