// The process's own devices, seen through the public API and the environment.
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

#include "kiln/device.hpp"
#include "kiln/error.hpp"
#include "kiln/stats.hpp"
#include "runtime/device.hpp"

namespace kiln {
namespace {

bool is_loaded(std::string_view file) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(file)) return true;
  }
  return false;
}

/// Prints the default device, or the error, and then the modules that were loaded.
[[noreturn]] void report_default(const char* id, const char* threads) {
  setenv("KILN_DEVICE", id, 1);
  setenv("KILN_THREADS", threads, 1);
  try {
    std::cerr << "on " << default_device().id();
  } catch (const DeviceError& error) {
    std::cerr << error.what();
  }
  std::cerr << " cpu=" << is_loaded("/cpu.so") << " opencl=" << is_loaded("/opencl.so");
  std::exit(0);
}

class NewProcess : public testing::Test {
 protected:
  NewProcess() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  testing::ExitedWithCode cleanly_{0};
};

TEST_F(NewProcess, LoadsOnlyTheBackendThatTheEnvironmentNames) {
  EXPECT_EXIT(report_default("cpu", ""), cleanly_, "on cpu cpu=1 opencl=0");
  EXPECT_EXIT(report_default("opencl:0", ""), cleanly_, "on opencl:0 cpu=0 opencl=1");
}

TEST_F(NewProcess, ExplainsBadSettings) {
  EXPECT_EXIT(report_default("gpu", ""), cleanly_,
              "KILN_DEVICE: there is no device \"gpu\"; choose from .*cpu");
  for (const char* threads : {"0", "2x", "99999999999"}) {
    EXPECT_EXIT(report_default("cpu", threads), cleanly_,
                std::string("KILN_THREADS is \"") + threads + "\", not a whole number from 1 to");
  }
}

TEST(Devices, EachIsFoundByItsId) {
  EXPECT_THAT(devices(), testing::Contains(device("cpu")));
  for (const Device listed : devices()) {
    EXPECT_EQ(device(listed.id()), listed);
    EXPECT_NE(listed.name(), "");
    EXPECT_GT(listed.memory_bytes(), 0);
  }
  EXPECT_THAT(backends(),
              testing::Contains(testing::FieldsAre("cpu", true, testing::HasSubstr("LLVM 19"))));
}

TEST(Devices, ScopesNestAndBelongToTheirThread) {
  const Device usual = default_device();
  const Device other = device(usual.id() == "cpu" ? "opencl:0" : "cpu");
  {
    const DeviceScope outer(other);
    {
      const DeviceScope inner(usual);
      EXPECT_EQ(default_device(), usual);
    }
    EXPECT_EQ(default_device(), other);
    std::jthread([&] { EXPECT_EQ(default_device(), usual); }).join();
  }
  EXPECT_EQ(default_device(), usual);
}

TEST(Devices, PoolsAndStatsReportAllocations) {
  const Device cpu = device("cpu");
  const Pool pool = cpu.pool();
  pool.trim();
  const Stats before = stats();
  auto buffer = cpu.internal().current_stream().allocate(4000);
  EXPECT_EQ(pool.used_bytes(), 4096);
  buffer.reset();
  EXPECT_EQ(pool.cached_bytes(), 4096);
  EXPECT_EQ(stats().allocations - before.allocations, 1);
  EXPECT_EQ(stats().allocated_bytes - before.allocated_bytes, 4000);
  pool.set_limit(1024);
  EXPECT_EQ(pool.limit(), 1024);
  EXPECT_EQ(pool.cached_bytes(), 0);
  pool.set_limit(std::nullopt);
}

}  // namespace
}  // namespace kiln
