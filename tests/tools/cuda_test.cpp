// What a whole process makes of a CUDA driver that is healthy, broken or old.
#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "cuda_simulator/control.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class OnSimulatedCuda : public ::testing::Test {
 protected:
  void SetUp() override {
    if (simulator::control() == nullptr) GTEST_SKIP() << "libcuda.so.1 is not the simulator";
  }
};

TEST_F(OnSimulatedCuda, ItIsTheDefaultDevice) {
  EXPECT_THAT(run_command({"-u", "KILN_DEVICE", KILN_COMMAND, "info"}).output,
              HasSubstr("Default device: cuda:0\n"));
}

TEST_F(OnSimulatedCuda, AnUnusableDriverTurnsTheBackendOffWithAReason) {
  for (const auto& [setting, reason] : std::map<std::string, std::string>{
           {"CUDA_VISIBLE_DEVICES=", "the driver finds no GPU"},
           {"KILN_SIMULATOR_DRIVER_VERSION=11080",
            "the driver supports CUDA 11.8, and kiln needs 12"},
           {"KILN_SIMULATOR_FAIL=cuDriverGetVersion:34", "libcuda.so.1 is the toolkit's stub"},
           {"KILN_SIMULATOR_FAIL=cuInit:803",
            "cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"},
           {"KILN_SIMULATOR_FAIL=cuGetProcAddress:1:1", "the driver lacks cuGetErrorName"},
           {"KILN_SIMULATOR_FAIL=cuDeviceGetAttribute:999", "cuDeviceGetAttribute failed with "}}) {
    const Outcome info = run_command({"-u", "KILN_DEVICE", setting, KILN_COMMAND, "info"});
    EXPECT_EQ(info.status, 0) << info.output;
    EXPECT_THAT(info.output, ContainsRegex("cuda +off +" + reason));
  }
}

TEST_F(OnSimulatedCuda, AnNvrtcNewerThanTheDriverIsNotUsed) {
  const Outcome info = run_command({"KILN_SIMULATOR_DRIVER_VERSION=12040", KILN_COMMAND, "info"});
  EXPECT_THAT(info.output,
              ContainsRegex("cuda +(off +NVRTC is missing: [^\n]* needs libnvrtc.so.12;"
                            "|on [^\n]*NVRTC 12)"));
}

TEST_F(OnSimulatedCuda, TheSelfTestPassesAndASecondProcessCompilesNothing) {
  const ScratchFolder cache;
  const auto binaries_after_a_run = [&] {
    const Outcome check =
        run_command({"KILN_CACHE_DIR=" + cache.path().string(), KILN_COMMAND, "check", "cuda:0"});
    EXPECT_EQ(check.status, 0) << check.output;
    // Whatever is compiled is stored as a new file.
    std::map<std::string, ino_t> files;
    for (const auto& entry : std::filesystem::directory_iterator(cache.path())) {
      struct stat status{};
      EXPECT_EQ(stat(entry.path().c_str(), &status), 0);
      files[entry.path().filename()] = status.st_ino;
    }
    return files;
  };
  const auto first = binaries_after_a_run();
  EXPECT_GT(first.size(), 10);
  EXPECT_EQ(binaries_after_a_run(), first);
}

TEST_F(OnSimulatedCuda, TheSelfTestReportsAFaultAndExitsCleanly) {
  const Outcome check =
      run_command({"KILN_SIMULATOR_FAIL=cuLaunchKernel:700:0:1", KILN_COMMAND, "check", "cuda:0"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.output, ContainsRegex("softmax +FAILED: cuda:0: the device has failed with "
                                          "CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_F(OnSimulatedCuda, InfoNeedsNoContext) {
  const Outcome info =
      run_command({"KILN_SIMULATOR_FAIL=cuDevicePrimaryCtxRetain:2", KILN_COMMAND, "info"});
  EXPECT_EQ(info.status, 0);
  EXPECT_THAT(info.output, HasSubstr("; peers: cuda:1\n"));
}

}  // namespace
}  // namespace kiln::test
