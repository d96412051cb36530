// The benchmark's workloads: their results against plain loops, and how far they fuse.
#include "bench/workloads.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "schedule/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace workloads = bench::workloads;

// Odd, so that every loop has a vector tail.
constexpr int length = 1003;
constexpr int rows = 37;
constexpr int columns = 203;
constexpr Tolerance single = {.relative = 1e-5, .absolute = 1e-5};
constexpr Tolerance precise = {.relative = 1e-11, .absolute = 1e-11};

double squared(double x) { return x * x; }

class Workloads : public DeviceTest {
 protected:
  /// Since the test began, so building the graph counts too.
  std::int64_t launches() const { return launches_.count(); }

 private:
  LaunchCounter launches_;
};
KILN_ON_EVERY_DEVICE(Workloads);

TEST_P(Workloads, Triad) {
  const Sample<float> b({length}, -1, 1, 1);
  const Sample<float> c({length}, -1, 1, 2);
  const auto expected =
      tabulate<float>(length, [&](int i) { return b.values()[i] + 0.4F * c.values()[i]; });
  EXPECT_THAT(workloads::triad(b.array, c.array), HasValues(expected));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, BlackScholes) {
  const Sample<float> spot({length}, 5, 30, 1);
  const Sample<float> strike({length}, 1, 100, 2);
  const Sample<float> years({length}, 0.25, 10, 3);
  const auto prices = [&](double sign) {
    const auto cdf = [&](double d) { return std::erfc(-sign * d / std::numbers::sqrt2) / 2; };
    return tabulate(length, [&](int i) {
      const double spread = 0.3 * std::sqrt(years[i]);
      const double d1 = (std::log(spot[i] / strike[i]) + 0.065 * years[i]) / spread;
      return sign * (spot[i] * cdf(d1) - strike[i] * std::exp(-0.02 * years[i]) * cdf(d1 - spread));
    });
  };
  const auto [calls, puts] = workloads::black_scholes(spot.array, strike.array, years.array);
  eval(calls, puts);
  EXPECT_THAT(calls, IsCloseTo(prices(1), {.absolute = 1e-4}));
  EXPECT_THAT(puts, IsCloseTo(prices(-1), {.absolute = 1e-4}));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, Gelu) {
  const Sample<float> x({length}, -4, 4);
  const auto expected = tabulate(length, [&](int i) {
    return x[i] / 2 * (1 + std::tanh(0.7978845608 * (x[i] + 0.044715 * std::pow(x[i], 3))));
  });
  EXPECT_THAT(workloads::gelu(x.array), IsCloseTo(expected, single));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, Haversine) {
  const Sample<double> lat1({length}, -0.7, 0.7, 1);
  const Sample<double> lon1({length}, -0.7, 0.7, 2);
  const Sample<double> lat2({length}, -0.7, 0.7, 3);
  const Sample<double> lon2({length}, -0.7, 0.7, 4);
  const auto expected = tabulate(length, [&](int i) {
    const double along = squared(std::sin((lat2[i] - lat1[i]) / 2));
    const double across = squared(std::sin((lon2[i] - lon1[i]) / 2));
    return 12742 * std::asin(std::sqrt(along + std::cos(lat1[i]) * std::cos(lat2[i]) * across));
  });
  EXPECT_THAT(workloads::haversine(lat1.array, lon1.array, lat2.array, lon2.array),
              IsCloseTo(expected, precise));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, SquaredErrorTakesOneMoreKernelToCombineItsParts) {
  constexpr int count = 1'000'003;
  const Sample<float> a({count}, -1, 1, 1);
  const Sample<float> b({count}, -1, 1, 2);
  const double expected = sum_over(count, [&](int i) { return squared(a[i] - b[i]); });
  EXPECT_THAT(workloads::squared_error(a.array, b.array), IsCloseTo({expected}, single));
  EXPECT_LE(launches(), 2);
}

TEST_P(Workloads, Softmax) {
  const Sample<float> x({rows, columns}, -8, 8);
  const auto totals = tabulate(
      rows, [&](int i) { return sum_over(columns, [&](int j) { return std::exp(x(i, j)); }); });
  const auto expected =
      tabulate(rows, columns, [&](int i, int j) { return std::exp(x(i, j)) / totals[i]; });
  EXPECT_THAT(workloads::softmax(x.array), IsCloseTo(expected, {.relative = 1e-5}));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, LayerNorm) {
  const Sample<float> x({rows, columns}, -1, 1, 1);
  const Sample<float> gain({columns}, 0, 1, 2);
  const Sample<float> bias({columns}, 0, 1, 3);
  const auto expected = tabulate(rows, columns, [&](int i, int j) {
    const double mean = sum_over(columns, [&](int k) { return x(i, k); }) / columns;
    const double squares = sum_over(columns, [&](int k) { return squared(x(i, k) - mean); });
    return (x(i, j) - mean) / std::sqrt(squares / columns + 1e-5) * gain[j] + bias[j];
  });
  EXPECT_THAT(workloads::layer_norm(x.array, gain.array, bias.array), IsCloseTo(expected, single));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, Standardize) {
  constexpr int count = 20'011;
  const Sample<double> x({count, 20}, 0, 100);
  const auto means =
      tabulate(20, [&](int j) { return sum_over(count, [&](int i) { return x(i, j); }) / count; });
  const auto deviations = tabulate(20, [&](int j) {
    return std::sqrt(sum_over(count, [&](int i) { return squared(x(i, j) - means[j]); }) / count);
  });
  const auto expected =
      tabulate(count, 20, [&](int i, int j) { return (x(i, j) - means[j]) / deviations[j]; });
  EXPECT_THAT(workloads::standardize(x.array), IsCloseTo(expected, precise));
  EXPECT_LE(launches(), 5);
}

TEST_P(Workloads, Laplacian) {
  const Sample<float> u({rows + 2, columns + 2}, 0, 1);
  const auto expected = tabulate(rows, columns, [&](int i, int j) {
    return u(i, j + 1) + u(i + 2, j + 1) + u(i + 1, j) + u(i + 1, j + 2) - 4 * u(i + 1, j + 1);
  });
  EXPECT_THAT(workloads::laplacian(u.array), IsCloseTo(expected, single));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, TransposeAdd) {
  const Sample<float> a({rows, columns}, 0, 1, 1);
  const Sample<float> b({columns, rows}, 0, 1, 2);
  const auto expected =
      tabulate<float>(rows, columns, [&](int i, int j) { return a(i, j) + b(j, i); });
  EXPECT_THAT(workloads::transpose_add(a.array, b.array), HasValues(expected));
  EXPECT_EQ(launches(), 1);
}

TEST_P(Workloads, NearestCenterStoresNoDistances) {
  const Sample<float> points({length, 16}, 0, 1, 1);
  const Sample<float> centers({32, 16}, 0, 1, 2);
  const auto expected = tabulate<std::int64_t>(length, [&](int i) {
    const auto distances = tabulate(32, [&](int k) {
      return sum_over(16, [&](int j) { return squared(points(i, j) - centers(k, j)); });
    });
    return std::ranges::min_element(distances) - distances.begin();
  });
  const AllocatedBytesCounter bytes;
  EXPECT_THAT(workloads::nearest_center(points.array, centers.array), HasValues(expected));
  EXPECT_EQ(launches(), 1);
  EXPECT_LE(bytes.count(), 2 * length * 8);
}

TEST_P(Workloads, NbodyStoresNoPairs) {
  const Sample<float> x({columns}, 0.1, 1, 1);
  const Sample<float> y({columns}, 0.1, 1, 2);
  const Sample<float> z({columns}, 0.1, 1, 3);
  const Sample<float> mass({columns}, 0.1, 1, 4);
  const auto along = [&](const Sample<float>& p) {
    return tabulate(columns, [&](int i) {
      return sum_over(columns, [&](int j) {
        const double r2 = squared(x[j] - x[i]) + squared(y[j] - y[i]) + squared(z[j] - z[i]);
        return (p[j] - p[i]) * mass[j] / std::pow(r2 + 0.01, 1.5);
      });
    });
  };
  const AllocatedBytesCounter bytes;
  const auto accelerations = workloads::nbody(x.array, y.array, z.array, mass.array);
  eval(accelerations);
  EXPECT_THAT(accelerations[0], IsCloseTo(along(x), {.absolute = 1e-3}));
  EXPECT_THAT(accelerations[1], IsCloseTo(along(y), {.absolute = 1e-3}));
  EXPECT_THAT(accelerations[2], IsCloseTo(along(z), {.absolute = 1e-3}));
  EXPECT_EQ(launches(), 1);
  EXPECT_LE(bytes.count(), 2 * 3 * columns * 4);
}

TEST_P(Workloads, Small) {
  const Sample<float> a({1000}, 0, 1, 1);
  const Sample<float> b({1000}, 0, 1, 2);
  const auto expected = tabulate(1000, [&](int i) { return std::hypot(a[i], b[i]) / 2; });
  EXPECT_THAT(workloads::small(a.array, b.array), IsCloseTo(expected));
  EXPECT_EQ(launches(), 1);
}

}  // namespace
}  // namespace kiln::test
