// Random nests of branches, loops and barriers give what running each item on its own would.
#include <gtest/gtest.h>

#include <array>

#include "codegen/random_control_flow.hpp"
#include "support/fixture.hpp"

namespace kiln::codegen {
namespace {

TEST(ControlFlow, RandomProgramsForLanesMatchTheHost) {
  constexpr std::array lanes = {1, 3, 4, 8, 20};
  for (unsigned seed = 0; seed < 50; ++seed) {
    check_random_control_flow(seed, {.lanes = lanes[seed % lanes.size()]});
  }
}

TEST(ControlFlow, RandomProgramsWithBarriersMatchTheHost) {
  constexpr std::array items = {1, 4, 5, 7, 37, 1024};
  for (unsigned seed = 0; seed < 30; ++seed) {
    check_random_control_flow(seed, {.items = items[seed % items.size()]});
  }
}

class DeviceControlFlow : public test::DeviceTest {};
KILN_ON_EVERY_DEVICE(DeviceControlFlow);

TEST_P(DeviceControlFlow, RandomProgramsWithBarriersMatchTheHost) {
  for (unsigned seed = 0; seed < 3; ++seed)
    check_random_control_flow(seed, {.items = 37}, GetParam());
}

}  // namespace
}  // namespace kiln::codegen
