// Each example of a custom kernel agrees with its own plain C++, on every device.
#include "kernel_examples/examples.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/fixture.hpp"

namespace kiln::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

KILN_DEVICE_SUITE(KernelExamples);

void expect_agreement(const std::string& device, const std::vector<std::string>& words, int count) {
  const Outcome outcome = run_example(device, words);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output,
              HasSubstr(device + " agrees with plain C++ on all " + std::to_string(count)));
}

TEST_P(KernelExamples, Histogram) { expect_agreement(GetParam(), {"histogram"}, 256); }
TEST_P(KernelExamples, TiledProduct) { expect_agreement(GetParam(), {"tiled_product"}, 100 * 90); }
TEST_P(KernelExamples, Particles) { expect_agreement(GetParam(), {"particles"}, 2000); }

TEST_P(KernelExamples, Mandelbrot) {
  const ScratchFolder folder;
  expect_agreement(GetParam(), {"mandelbrot", folder / "set.png"}, 750 * 600);
  const Picture picture(folder / "set.png");
  ASSERT_EQ(picture.width, 750);
  ASSERT_EQ(picture.height, 600);
  // The origin is in the set. The corner escapes in one step: 127.5 (1 + cos(0.15 + phase)).
  EXPECT_THAT(picture.pixel(300, 550), ElementsAre(0, 0, 0));
  EXPECT_THAT(picture.pixel(0, 0), ElementsAre(0, 22, 59));
}

TEST(KernelExampleArguments, AreRefusedWithAReason) {
  const Outcome bare = run_example("cpu", {"mandelbrot"});
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.output, HasSubstr("usage: mandelbrot FILE.png"));
  const ScratchFolder folder;
  const Outcome lost = run_example("cpu", {"mandelbrot", folder / "absent/set.png"});
  EXPECT_EQ(lost.status, 1);
  EXPECT_THAT(lost.output, HasSubstr("cannot write"));
}

}  // namespace
}  // namespace kiln::test
