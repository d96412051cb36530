// What a user meets on an OpenCL device that has only what the specification guarantees.
#include <numeric>

#include "runtime/device.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

/// Needs preload/least_device.cpp to be preloaded.
class OpenClLimits : public testing::Test {
 protected:
  Device device_ = device("opencl:0");
  DeviceScope scope_{device_};
};

TEST_F(OpenClLimits, ReachTheCodeGenerator) {
  const codegen::Target& target = device_.internal().target();
  EXPECT_FALSE(target.has_float64);
  EXPECT_EQ(target.argument_bytes, 1024);
  EXPECT_EQ(target.local_bytes, 32 << 10);
  EXPECT_EQ(target.group_size, 1);
}

TEST_F(OpenClLimits, Float64IsAnErrorThatNamesIt) {
  const auto x = array<float>({1, 2});
  EXPECT_FALSE(device_.has_float64());
  KILN_EXPECT_ERROR(eval(astype<double>(x) / 3), Error, "float64");
  EXPECT_THAT(x * 0.5, HasValues<float>({0.5, 1}));
}

TEST_F(OpenClLimits, NothingUsesFloat64BehindTheUsersBack) {
  const auto x = array<float>({1, 2, 3, 6});
  const auto average = mean(x);
  const auto spread = var(x);
  const auto range = linspace<float>(0, 1, 5);
  const auto root = sqrt(pow(x, 2));
  eval(average, spread, range, root);
  EXPECT_THAT(average, IsCloseTo({3}));
  EXPECT_THAT(spread, IsCloseTo({3.5}));
  EXPECT_THAT(range, IsCloseTo({0, 0.25, 0.5, 0.75, 1}));
  EXPECT_THAT(root, IsCloseTo({1, 2, 3, 6}));
}

TEST_F(OpenClLimits, TheLargestAllocationWorksAndALargerOneIsRefused) {
  std::vector<std::int32_t> values(8 << 20);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_THAT(from_host(values)(-1), HasValues<std::int32_t>({(8 << 20) - 1}));
  values.push_back(0);
  EXPECT_THROW(from_host(values), OutOfMemory);
}

TEST_F(OpenClLimits, MoreInputsThanALaunchTakesAreSplit) {
  auto total = array<std::int32_t>({0, 0});
  for (int k = 0; k < 100; ++k) total = total + array<std::int32_t>({k, 1});
  EXPECT_THAT(total, HasValues<std::int32_t>({99 * 50, 100}));
}

}  // namespace
}  // namespace kiln::test
