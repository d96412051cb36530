// The rotation agrees with its own plain C++ bit for bit, on every device.
#include <gmock/gmock.h>

#include "kernel_examples/examples.hpp"
#include "support/files.hpp"
#include "support/fixture.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(RotationExample);

TEST_P(RotationExample, WritesATurnedChessboard) {
  const ScratchFolder folder;
  const Outcome outcome = run_example(GetParam(), {"rotation", folder / "turned.png"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, testing::HasSubstr("agrees with plain C++ on all 65536"));
  const Picture picture(folder / "turned.png");
  ASSERT_EQ(picture.width, 256);
  // A corner is background. Beside the centre, the squares' borders have turned anticlockwise.
  EXPECT_THAT(picture.pixel(0, 0), testing::ElementsAre(128));
  EXPECT_THAT(picture.pixel(124, 147), testing::ElementsAre(0));
  EXPECT_THAT(picture.pixel(110, 140), testing::ElementsAre(255));
}

}  // namespace
}  // namespace kiln::test
