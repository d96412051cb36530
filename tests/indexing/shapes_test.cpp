// Joining, rolling, padding, repeating and the like. Literal expectations are NumPy's.
#include <random>

#include "indexing/reference.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Shapes);
using ShapeForms = CpuTest;

std::int64_t wrap(std::int64_t position, std::int64_t extent) {
  return (position % extent + extent) % extent;
}

TEST_P(Shapes, APeriodicStencilIsOneKernel) {
  const auto u = counting({35, 71});
  const auto at = [](std::int64_t i, std::int64_t j) { return wrap(i, 35) * 71 + wrap(j, 71); };
  const LaunchCounter launches;
  EXPECT_THAT(roll(u, 1, 0) + 2 * roll(u, -1, 1) + 3 * roll(u + 1, {2, 40}, {0, 1}) - u,
              IsTabulated(u.shape(), [&](const Shape& i) {
                return at(i[0] - 1, i[1]) + 2 * at(i[0], i[1] + 1) +
                       3 * (at(i[0] - 2, i[1] - 40) + 1) - at(i[0], i[1]);
              }));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Shapes, JoiningFusesBothWays) {
  const auto a = counting({3, 40}), b = counting({3, 5});
  const LaunchCounter launches;
  EXPECT_THAT(concat({a * 2, -b, b}, 1) + 1, IsTabulated({3, 50}, [](const Shape& i) {
                if (i[1] < 40) return 2 * (i[0] * 40 + i[1]) + 1;
                return (i[1] < 45 ? -1 : 1) * (i[0] * 5 + i[1] % 5) + 1;
              }));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Shapes, PaddingFusesWithAStencil) {
  const auto u = counting({4, 45});
  const LaunchCounter launches;
  EXPECT_THAT(pad(u, {1, 2}, PadMode::edge) + pad(u, {2, 1}, 1000),
              IsTabulated({7, 48}, [](const Shape& i) {
                const bool is_inside = i[0] >= 2 && i[0] < 6 && i[1] >= 2 && i[1] < 47;
                return std::clamp<std::int64_t>(i[0] - 1, 0, 3) * 45 +
                       std::clamp<std::int64_t>(i[1] - 1, 0, 44) +
                       (is_inside ? (i[0] - 2) * 45 + i[1] - 2 : 1000);
              }));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Shapes, TheOthersRunEverywhere) {
  const auto a = counting({2, 2});
  const std::vector results = {tile(a, 2),
                               repeat(a, 2, 1),
                               meshgrid({ints({1, 2, 3, 4}), ints({5, 6})})[1],
                               diff(counting({2, 5}) * 3),
                               tril(counting({2, 4}), 1),
                               sliding_window_view(counting({5}), 4).copy(),
                               repeat(a, ints({1, 3}), 1)};
  eval(results);
  EXPECT_THAT(results[0], HasValues<int>({0, 1, 0, 1, 2, 3, 2, 3}));
  EXPECT_THAT(results[1], HasValues<int>({0, 0, 1, 1, 2, 2, 3, 3}));
  EXPECT_THAT(results[2], HasValues<int>({5, 5, 5, 5, 6, 6, 6, 6}));
  EXPECT_THAT(results[3], HasValues<int>({3, 3, 3, 3, 3, 3, 3, 3}));
  EXPECT_THAT(results[4], HasValues<int>({0, 1, 0, 0, 4, 5, 6, 0}));
  EXPECT_THAT(results[5], HasValues<int>({0, 1, 2, 3, 1, 2, 3, 4}));
  EXPECT_THAT(results[6], HasValues<int>({0, 1, 1, 1, 2, 3, 3, 3}));
}

TEST_F(ShapeForms, RollsOfRandomViews) {
  std::mt19937 random(3);
  for (int round = 0; round < 30; ++round) {
    const auto next = [&](int most) { return static_cast<std::int64_t>(random() % most); };
    const Shape shape{1 + next(4), 1 + next(5), 1 + next(70)};
    const Shape shifts{next(9) - 4, next(3) - 1, next(200) - 100};
    const auto stored = counting({shape[2], shape[1], shape[0]});
    const bool is_lazy = next(2) == 0;
    const auto x = flip(transpose(is_lazy ? astype<int>(astype<double>(stored)) : stored), 2);
    EXPECT_THAT(
        roll(x, shifts, {0, 1, 2}),
        IsTabulated(shape,
                    [&](const Shape& i) {
                      const auto from = [&](int k) { return wrap(i[k] - shifts[k], shape[k]); };
                      return ((shape[2] - 1 - from(2)) * shape[1] + from(1)) * shape[0] + from(0);
                    }))
        << shape << shifts;
  }
}

TEST_F(ShapeForms, Roll) {
  auto a = counting({2, 3});
  EXPECT_THAT(roll(a, 1), IsArray<int>({2, 3}, {5, 0, 1, 2, 3, 4}));
  EXPECT_THAT(roll(a, {1, 1}, {1, -1}), IsArray<int>({2, 3}, {1, 2, 0, 4, 5, 3}));
  EXPECT_THAT(roll(arange<int>(2, 6), -1), HasValues<int>({3, 4, 5, 2}));
  EXPECT_EQ(roll(zeros<int>({0, 2}), 1, 1).shape(), (Shape{0, 2}));
  roll(a, 0).fill(9);
  a.assign(roll(a, 1, 1));
  EXPECT_THAT(a, HasValues<int>({2, 0, 1, 5, 3, 4}));
  KILN_EXPECT_ERROR(roll(a, {1, 2}), ValueError, "need as many axes");
}

TEST_F(ShapeForms, ANewShiftCompilesNothing) {
  const auto a = counting({50, 60});
  eval(roll(a, {1, 1}, {0, 1}));
  const CompilationCounter compilations;
  eval(roll(counting({70, 90}), {-7, 31}, {0, 1}));
  EXPECT_EQ(compilations.count(), 0);
}

TEST_F(ShapeForms, Pad) {
  const auto a = ints({1, 2, 3});
  EXPECT_THAT(pad(a, {5, 1}, PadMode::reflect), HasValues<int>({2, 1, 2, 3, 2, 1, 2, 3, 2}));
  EXPECT_THAT(pad(a, {1, 5}, PadMode::symmetric), HasValues<int>({1, 1, 2, 3, 3, 2, 1, 1, 2}));
  EXPECT_THAT(pad(a, {4, 1}, PadMode::wrap), HasValues<int>({3, 1, 2, 3, 1, 2, 3, 1}));
  EXPECT_THAT(pad(ints({7}), 1, PadMode::reflect), HasValues<int>({7, 7, 7}));
  EXPECT_THAT(pad(counting({2, 2}), {{1, 0}, {0, 0}}), IsArray<int>({3, 2}, {0, 0, 0, 1, 2, 3}));
  EXPECT_THAT(pad(counting({2, 2}), {{1, 0}, {0, 1}}, PadMode::wrap),
              IsArray<int>({3, 3}, {2, 3, 2, 0, 1, 0, 2, 3, 2}));
  EXPECT_THAT(pad(zeros<int>({0}), 1, 4), HasValues<int>({4, 4}));
  EXPECT_THAT(pad(a, 0, 4), HasValues<int>({1, 2, 3}));
  KILN_EXPECT_ERROR(pad(a, -1), ValueError, "widths -1 and -1");
  KILN_EXPECT_ERROR(pad(zeros<int>({0}), 1, PadMode::edge), ValueError, "no elements");
}

TEST_F(ShapeForms, ConcatAndStack) {
  const auto a = counting({2, 2}), b = a + 4;
  EXPECT_THAT(stack({a, b}, 0), IsArray<int>({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7}));
  EXPECT_THAT(stack(std::vector{a, b}, -1), IsArray<int>({2, 2, 2}, {0, 4, 1, 5, 2, 6, 3, 7}));
  EXPECT_THAT(concat({transpose(a), zeros<int>({0}), b(0)}, {}),
              IsArray<int>({6}, {0, 2, 1, 3, 4, 5}));
  EXPECT_THAT(concat({a(0), array<float>({.5F})}), HasValues<double>({0, 1, .5}));
  EXPECT_THAT(unstack(a, 1)[1], HasValues<int>({1, 3}));
  KILN_EXPECT_ERROR(concat({a, counting({2, 3})}), ShapeError, "differ in more than axis 0");
  KILN_EXPECT_ERROR(stack({a, a(0)}), ShapeError, "(2, 2) and (2,)");
  KILN_EXPECT_ERROR(concat(std::vector<AnyArray>()), ValueError, "at least one");
}

TEST_F(ShapeForms, AnyNumberOfPieces) {
  for (const int count : {32, 300}) {
    const auto pieces = unstack(counting({count, 3}));
    EXPECT_THAT(stack(pieces, 1),
                IsTabulated({3, count}, [](const Shape& i) { return i[1] * 3 + i[0]; }));
  }
}

TEST_F(ShapeForms, TileAndRepeat) {
  auto a = counting({2, 2});
  EXPECT_THAT(tile(a, 2), IsArray<int>({2, 4}, {0, 1, 0, 1, 2, 3, 2, 3}));
  EXPECT_THAT(tile(a(1), {2, 1}), IsArray<int>({2, 2}, {2, 3, 2, 3}));
  EXPECT_THAT(repeat(transpose(a), 2), IsArray<int>({8}, {0, 0, 2, 2, 1, 1, 3, 3}));
  EXPECT_THAT(repeat(a, 2, 0), IsArray<int>({4, 2}, {0, 1, 0, 1, 2, 3, 2, 3}));
  EXPECT_THAT(repeat(a, ints({0, 3}), 1), IsArray<int>({2, 3}, {1, 1, 1, 3, 3, 3}));
  EXPECT_THAT(repeat(a, ints({2, 0, 0, 1})), IsArray<int>({3}, {0, 0, 3}));
  EXPECT_EQ(tile(a, 0).shape(), (Shape{2, 0}));
  std::vector<int> twos(20, 2);
  twos[0] = 0;
  EXPECT_EQ(tile(zeros<int>(twos), twos).shape()[19], 4);
  tile(a, 1).fill(9);
  const LaunchCounter launches;
  EXPECT_THAT(tile(a, {2, 1}) + repeat(a, 2, 0), HasValues<int>({0, 2, 2, 4, 2, 4, 4, 6}));
  EXPECT_EQ(launches.count(), 1);
  KILN_EXPECT_ERROR(repeat(a, -1), ValueError, "-1 times");
  KILN_EXPECT_ERROR(repeat(a, ints({1, -2}), 0), ValueError, "from -2 to 1");
}

TEST_F(ShapeForms, GridsAndBroadcasts) {
  const auto xy = meshgrid({ints({1, 2, 3}), ints({4, 5})});
  EXPECT_THAT(xy[0], IsArray<int>({2, 3}, {1, 2, 3, 1, 2, 3}));
  EXPECT_THAT(xy[1], IsArray<int>({2, 3}, {4, 4, 4, 5, 5, 5}));
  EXPECT_THAT(meshgrid({ints({1, 2}), ints({4})}, GridIndexing::ij)[1],
              IsArray<int>({2, 1}, {4, 4}));
  EXPECT_THAT(broadcast_arrays({counting({2, 1}), ints({7, 8})})[1],
              IsArray<int>({2, 2}, {7, 8, 7, 8}));
  EXPECT_EQ(broadcast_shapes({{2, 1}, {3}, {}}), (Shape{2, 3}));
}

TEST_F(ShapeForms, ADifferenceRefusesEndsOfAnotherShape) {
  const auto a = counting({2, 3});
  KILN_EXPECT_ERROR(diff(a, 1, 1, {.prepend = counting({})}), ShapeError, "give it shape (2, 1)");
  KILN_EXPECT_ERROR(diff(a, 0, 1, {.append = counting({4, 2})}), ShapeError,
                    "diff: shape (4, 2) cannot be joined to shape (2, 3) along axis 0");
}

TEST_F(ShapeForms, DifferencesTrianglesAndWindows) {
  const auto a = ints({1, 4, 9, 16});
  EXPECT_THAT(diff(a), HasValues<int>({3, 5, 7}));
  EXPECT_THAT(diff(a, 0, 2, {.prepend = ints({0})}), HasValues<int>({2, 2, 2}));
  EXPECT_THAT(diff(a > 4), HasValues<bool>({false, true, false}));
  EXPECT_EQ(diff(a, 0, 9).size(), 0);
  const auto m = counting({2, 3}) + 1;
  EXPECT_THAT(tril(m), HasValues<int>({1, 0, 0, 4, 5, 0}));
  EXPECT_THAT(triu(m, 1), HasValues<int>({0, 2, 3, 0, 0, 6}));
  EXPECT_THAT(tril(m, INT64_MIN), HasValues<int>({0, 0, 0, 0, 0, 0}));
  EXPECT_THAT(sum(sliding_window_view(a * 2, 3), -1), HasValues<std::int64_t>({28, 58}));
  EXPECT_THAT(sliding_window_view(m, {2, 2}), IsArray<int>({1, 2, 2, 2}, {1, 2, 4, 5, 2, 3, 5, 6}));
  KILN_EXPECT_ERROR(sliding_window_view(a, 5), ShapeError, "does not fit");
}

}  // namespace
}  // namespace kiln::test
