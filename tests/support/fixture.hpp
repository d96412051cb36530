// Runs a test suite on every device, or on the CPU alone.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kiln/device.hpp"

namespace kiln::test {

/// Makes the parameter the default device. A device that is missing fails the test.
class DeviceTest : public ::testing::TestWithParam<std::string> {
 protected:
  bool on_cpu() const { return GetParam() == "cpu"; }

 private:
  DeviceScope scope_{device(GetParam())};
};

/// For sweeps that would compile too many kernels elsewhere, and for checks that compile none.
class CpuTest : public ::testing::Test {
 private:
  DeviceScope scope_{device("cpu")};
};

/// The devices in KILN_TEST_DEVICES, with commas between, or else "cpu" and "opencl:0".
std::vector<std::string> tested_devices();

inline auto every_device() { return ::testing::ValuesIn(tested_devices()); }

/// "cuda" for "cuda:0", and "cuda1" for "cuda:1".
std::string backend_name(const ::testing::TestParamInfo<std::string>& info);

}  // namespace kiln::test

/// Runs a suite derived from `DeviceTest` as `Suite.Test/cpu`, `Suite.Test/opencl` and so on.
#define KILN_ON_EVERY_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::kiln::test::every_device(), ::kiln::test::backend_name)

/// Declares such a suite too, for `TEST_P(Suite, …)`.
#define KILN_DEVICE_SUITE(Suite)                    \
  class Suite : public ::kiln::test::DeviceTest {}; \
  KILN_ON_EVERY_DEVICE(Suite)
