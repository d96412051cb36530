// The k-means example, run as a user runs it, against plain loops.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <random>
#include <vector>

#include "examples/program.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::HasSubstr;

constexpr int features = 64;

/// The lines of the example's report that do not depend on the machine.
std::string expected_report(const std::vector<double>& points, int k) {
  const int count = static_cast<int>(points.size()) / features;
  std::vector<double> centers(points.begin(), points.begin() + k * features);
  std::vector<int> labels(count, -1);
  for (int iteration = 1;; ++iteration) {
    const std::vector<int> previous = labels;
    std::vector<double> totals(centers.size());
    std::vector<int> sizes(k);
    double inertia = 0;
    for (int i = 0; i < count; ++i) {
      std::vector<double> distances(k);
      for (int j = 0; j < k * features; ++j) {
        distances[j / features] += std::pow(points[i * features + j % features] - centers[j], 2);
      }
      labels[i] = static_cast<int>(std::ranges::min_element(distances) - distances.begin());
      inertia += distances[labels[i]];
      ++sizes[labels[i]];
      for (int j = 0; j < features; ++j)
        totals[labels[i] * features + j] += points[i * features + j];
    }
    if (labels == previous) {
      return fmt::format("inertia:    {:.3f}\nsizes:      {}\niterations: {}\n", inertia,
                         fmt::join(sizes, " "), iteration);
    }
    for (int j = 0; j < k * features; ++j) {
      if (sizes[j / features] > 0) centers[j] = totals[j] / sizes[j / features];
    }
  }
}

class Kmeans : public DeviceTest {
 protected:
  Outcome run(const AnyArray& points, const std::string& k) const {
    save(folder_ / "points.npy", points);
    return run_command(
        {"KILN_DEVICE=" + GetParam(), example_path("kmeans"), folder_ / "points.npy", k});
  }

 private:
  ScratchFolder folder_;
};
KILN_ON_EVERY_DEVICE(Kmeans);

TEST_P(Kmeans, MatchesPlainLoopsThoughAClusterStartsEmpty) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> uniform;
  std::vector<double> points(500 * features);
  for (double& value : points) value = uniform(random);
  // Of two equal centres, the second gets no point at first, and so must keep its place.
  std::copy_n(points.begin(), features, points.begin() + features);

  const Outcome outcome = run(from_host(points, {500, features}), "10");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("device:     " + GetParam()));
  EXPECT_THAT(outcome.output, HasSubstr(expected_report(points, 10)));
}

class KmeansArguments : public Kmeans {};
INSTANTIATE_TEST_SUITE_P(, KmeansArguments, ::testing::Values("cpu"), backend_name);

void expect_refusal(const Outcome& outcome, const std::string& reason) {
  EXPECT_THAT(outcome.status, ::testing::AnyOf(1, 2));
  EXPECT_THAT(outcome.output, HasSubstr(reason));
}

TEST_P(KmeansArguments, AreRefusedWithAReason) {
  expect_refusal(run_command({example_path("kmeans")}), "usage: kmeans FILE.npy K");
  expect_refusal(run_command({example_path("kmeans"), "absent.npy", "2"}),
                 "'absent.npy': No such file");
  for (const char* k : {"0", "-1", "4", "2.5", "two", ""}) {
    expect_refusal(run(ones<double>({3, 2}), k), "a whole number from 1 to the 3 points");
  }
  expect_refusal(run(ones<double>({3}), "1"), "has shape (3,)");
  expect_refusal(run(ones<double>({0, 2}), "1"), "has shape (0, 2)");
  expect_refusal(run(ones<std::complex<float>>({3, 2}), "1"), "must be real");
  expect_refusal(run(full({3, 2}, std::numeric_limits<double>::quiet_NaN()), "1"), "NaN");
}

}  // namespace
}  // namespace kiln::test
