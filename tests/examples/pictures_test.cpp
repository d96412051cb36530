// The examples that draw pictures, run as a user runs them, against NumPy and against geometry.
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "examples/png.hpp"
#include "examples/program.hpp"
#include "support/files.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The figures are those of the same method in NumPy, in float64.
TEST(VortexStreet, MatchesNumPy) {
  const ScratchFolder folder;
  const Outcome outcome = run_on_cpu({"vortex_street", folder / "street.png", "200"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_NEAR(figure_after("drag coefficient:", outcome), 1.28281, 1e-3);
  EXPECT_NEAR(figure_after("lift coefficient:", outcome), -0.01877, 1e-3);

  const auto picture = examples::load_png(folder / "street.png");
  ASSERT_EQ(picture.shape(), Shape({160, 640, 3}));
  EXPECT_THAT(picture(80, 90).to_vector(), ElementsAre(60, 60, 60));
  // The fluid rolls over the cylinder clockwise, and under it the other way.
  EXPECT_GT(picture(67, 90, 0).item(), picture(67, 90, 2).item() + 100);
  EXPECT_GT(picture(93, 90, 2).item(), picture(93, 90, 0).item() + 100);
}

// Two noisy discs. The left one fades from bright to faint, and the right one is faint throughout.
TEST(Edges, FollowAFaintOutlineOnlyFromABrightPart) {
  constexpr int height = 100;
  constexpr int width = 200;
  constexpr double radius = 30;
  std::mt19937 random(1);
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const bool is_inside = std::hypot(x % 100 - 50, y - 50) < radius;
      const int contrast = 24 + 2 * std::max(50 - x, 0);
      pixels.push_back(100 + is_inside * contrast + random() % 9);
    }
  }
  const ScratchFolder folder;
  examples::save_png(folder / "discs.png", from_host(pixels, {height, width}));
  const Outcome outcome = run_on_cpu({"edges", folder / "discs.png", folder / "edges.png"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;

  const auto edges = examples::load_png(folder / "edges.png").to_vector();
  ASSERT_EQ(edges.size(), 3 * pixels.size());
  std::set<int> sectors;
  for (int i = 0; i < height * width; ++i) {
    if (edges[3 * i] == 0) continue;
    const int x = i % width - 50;
    const int y = i / width - 50;
    ASSERT_NEAR(std::hypot(x, y), radius, 1) << "at " << x << ", " << y;
    sectors.insert(static_cast<int>(36 * (1 + std::atan2(y, x) / std::numbers::pi)) % 72);
  }
  EXPECT_EQ(sectors.size(), 72);
}

TEST(PictureArguments, AreRefusedWithAReason) {
  const auto expect_refusal = [](const Outcome& outcome, const std::string& reason) {
    EXPECT_THAT(outcome.status, ::testing::AnyOf(1, 2));
    EXPECT_THAT(outcome.output, HasSubstr(reason));
  };
  const ScratchFolder folder;
  const std::string output = folder / "output.png";
  expect_refusal(run_on_cpu({"vortex_street"}), "usage: vortex_street FILE.png [STEPS]");
  expect_refusal(run_on_cpu({"vortex_street", output, "-1"}), "must be a whole number");
  expect_refusal(run_on_cpu({"vortex_street", output, "1e3"}), "must be a whole number");
  expect_refusal(run_on_cpu({"edges", output}), "usage: edges PICTURE.png EDGES.png");
  write_file(folder / "text.png", "not a picture");
  expect_refusal(run_on_cpu({"edges", folder / "text.png", output}), "cannot read");
}

}  // namespace
}  // namespace kiln::test
