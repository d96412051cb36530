// The matchers that these tests rest on can fail.
#include <cmath>

#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::Not;

class Matchers : public CpuTest {};

TEST_F(Matchers, ExactOnesSeeTypeShapeSignAndLastBit) {
  const auto a = array<double>({0.0, 1, NAN});
  EXPECT_THAT(a, IsArray<double>({3}, {0.0, 1, NAN}));
  EXPECT_THAT(a, Not(IsArray<double>({1, 3}, {0.0, 1, NAN})));
  EXPECT_THAT(a, Not(HasValues<float>({0.0, 1, NAN})));
  EXPECT_THAT(a, Not(HasValues<double>({0.0, 1})));
  EXPECT_THAT(a, Not(HasValues<double>({-0.0, 1, NAN})));
  EXPECT_THAT(a, Not(HasValues<double>({0.0, 1 + 0x1p-52, NAN})));
  EXPECT_THAT(array(~std::uint64_t{0}), Not(HasValues<std::uint64_t>({~0ULL - 1})));
}

TEST_F(Matchers, CloseOnesKeepToTheirTolerance) {
  const auto a = array<float>({100});
  EXPECT_THAT(a, IsCloseTo({100.00001}));
  EXPECT_THAT(a, Not(IsCloseTo({100.001})));
  EXPECT_THAT(a, IsCloseTo({101}, {.relative = 0.01}));
  EXPECT_THAT(a, Not(IsCloseTo({101}, {.absolute = 0.5})));
  EXPECT_THAT(a, Not(IsCloseTo({INFINITY})));
  EXPECT_THAT(a, Not(IsCloseTo({NAN})));
}

}  // namespace
}  // namespace kiln::test
