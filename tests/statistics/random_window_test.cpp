// Blocks of random arrays.
#include "support/support.hpp"

namespace kiln::test {
namespace {

using RandomWindow = CpuTest;

TEST_F(RandomWindow, IsABlockOfTheWholeArray) {
  const Shape whole{6, 50, 64};
  const auto all = Rng(7, 3).uniform<float>(whole);
  eval(all);
  // The first three are made of whole Philox blocks.
  for (const auto& [origin, shape] :
       std::vector<std::pair<Shape, Shape>>{{{2, 0, 0}, {3, 50, 64}},
                                            {{0, 9, 0}, {6, 20, 64}},
                                            {{1, 1, 8}, {5, 40, 32}},
                                            {{1, 1, 7}, {5, 40, 32}},
                                            {{5, 49, 63}, {1, 1, 1}},
                                            {{6, 0, 0}, {0, 50, 64}}}) {
    const auto along = [first = origin, size = shape](std::size_t axis) {
      return slice(first[axis], first[axis] + size[axis]);
    };
    EXPECT_EQ(Rng(7, 3).window(whole, origin).uniform<float>(shape).to_vector(),
              all(along(0), along(1), along(2)).to_vector())
        << shape << " at " << origin;
  }
}

TEST_F(RandomWindow, RefusesWhatLeavesTheWhole) {
  Rng rng = Rng(1).window({4, 4}, {2, 0});
  KILN_EXPECT_ERROR(rng.normal<float>({3, 4}), ShapeError, "(3, 4) at (2, 0) does not lie within");
  KILN_EXPECT_ERROR(rng.normal<float>({2}), ShapeError, "does not lie within");
  KILN_EXPECT_ERROR(rng.permutation(2), ValueError, "cannot shuffle");
  KILN_EXPECT_ERROR(rng.window({2}, {0}), ValueError, "a window already");
  KILN_EXPECT_ERROR(Rng(1).window({4}, {-1}), ShapeError, "the origin (-1,)");
  EXPECT_EQ(rng.draws(), 0);
}

}  // namespace
}  // namespace kiln::test
