// Many more random programs, short and long.
#include <gtest/gtest.h>

#include "graph/program_check.hpp"
#include "support/fixture.hpp"

namespace kiln::random_programs {
namespace {

KILN_DEVICE_SUITE(ManyRandomPrograms);

TEST_P(ManyRandomPrograms, MatchTheEagerReference) {
  constexpr std::uint32_t first = 1000;
  const std::uint32_t count = on_cpu() ? 5000 : 150;
  for (std::uint32_t seed = first; seed < first + count; ++seed) {
    ASSERT_TRUE(agrees_with_reference(seed, 8 << (seed % 4)));
  }
}

}  // namespace
}  // namespace kiln::random_programs
