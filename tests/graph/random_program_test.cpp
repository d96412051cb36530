// Laziness never changes what a program sees: random programs match an eager reference.
#include <gtest/gtest.h>

#include "graph/program_check.hpp"
#include "support/fixture.hpp"

namespace kiln::random_programs {
namespace {

KILN_DEVICE_SUITE(RandomPrograms);

TEST_P(RandomPrograms, MatchTheEagerReference) {
  // An OpenCL driver takes a hundred times as long over each new kernel.
  const std::uint32_t count = on_cpu() ? 200 : 12;
  for (std::uint32_t seed = 0; seed < count; ++seed) {
    ASSERT_TRUE(agrees_with_reference(seed, 16));
  }
}

}  // namespace
}  // namespace kiln::random_programs
