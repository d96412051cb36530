// Joins and rolls are stored by the kernels that compute their pieces.
#include <array>

#include "schedule/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Parts);

float number(int i) { return static_cast<float>(i * 7 % 23 - 11); }

TEST_P(Parts, AStackOfComputedColumnsIsOneKernel) {
  constexpr int rows = 101;
  const auto x = from_host(tabulate<float>(2 * rows, number), {rows, 2});
  const auto a = x(slice(), 0);
  const auto b = x(slice(), 1);
  const LaunchCounter launches;
  const AllocatedBytesCounter bytes;
  const auto joined = stack({a * b, a - b, a + b}, 1);
  eval(joined);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_EQ(bytes.count(), joined.nbytes());
  EXPECT_THAT(joined, IsArray({rows, 3}, tabulate<float>(rows, 3, [](int i, int j) {
                                const float p = number(2 * i);
                                const float q = number(2 * i + 1);
                                return std::array{p * q, p - q, p + q}[j];
                              })));
}

TEST_P(Parts, PiecesOfDifferentLengthsAreNotStoredOnTheirOwn) {
  const auto x = from_host(tabulate<float>(5 * 7, number), {5, 7});
  const AllocatedBytesCounter bytes;
  const auto joined = concat({sum(x, 1, keepdims), x(slice(), slice(1, {})) * 2}, 1);
  eval(joined);
  EXPECT_EQ(bytes.count(), joined.nbytes());
  EXPECT_THAT(joined, IsArray({5, 7}, tabulate<float>(5, 7, [](int i, int j) {
                                if (j > 0) return 2.0 * number(7 * i + j);
                                return sum_over(7, [&](int k) { return number(7 * i + k); });
                              })));
}

// As in a lattice-Boltzmann step: each layer needs all of them, and then moves its own way.
TEST_P(Parts, RolledLayersAreSentToTheirPlaces) {
  constexpr int height = 6;
  constexpr int width = 37;
  constexpr int area = height * width;
  constexpr std::array<std::array<int, 2>, 4> moves{{{0, 0}, {1, 0}, {0, -1}, {-2, 5}}};
  const auto f = from_host(tabulate<float>(4 * area, number), {4, height, width});
  const auto step = [&] {
    const auto mixed = f * sum(f, 0);
    std::vector<Array<float>> layers;
    layers.reserve(moves.size());
    for (const auto& [down, right] : moves)
      layers.push_back(roll(mixed(layers.size()), {down, right}, {0, 1}));
    return stack(layers, 0);
  };
  const LaunchCounter launches;
  const auto next = step();
  EXPECT_THAT(next, IsArray({4, height, width}, tabulate<float>(4, area, [&](int layer, int to) {
                              const int row = (to / width - moves[layer][0] + height) % height;
                              const int from = row * width + (to - moves[layer][1] + width) % width;
                              return number(layer * area + from) *
                                     sum_over(4, [&](int k) { return number(k * area + from); });
                            })));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Parts, AReshapedRollMayBeJoined) {
  const auto x = array<float>({{1, 2, 3}, {4, 5, 6}});
  const auto y = array<float>({{7, 8}, {9, 10}, {11, 12}});
  const auto step = [&] { return stack({reshape(roll(x * 2, 1, 0), {3, 2}), y}, 0); };
  EXPECT_THAT(step(), HasValues<float>({8, 10, 12, 2, 4, 6, 7, 8, 9, 10, 11, 12}));
}

TEST_P(Parts, ARollOfABroadcastProductIsOneKernel) {
  const auto row = from_host(tabulate<float>(9, number));
  const LaunchCounter launches;
  EXPECT_THAT(roll(row(slice(), newaxis) * row, 4, 1),
              IsArray({9, 9}, tabulate<float>(9, 9, [](int i, int j) {
                        return number(i) * number((j + 5) % 9);
                      })));
  EXPECT_EQ(launches.count(), 1);
}

}  // namespace
}  // namespace kiln::test
