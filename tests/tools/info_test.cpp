// The kiln command, run as a user runs it.
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(Info, ListsBackendsDevicesAndTheDefault) {
  const Outcome info = run_command({"KILN_DEVICE=opencl:0", KILN_COMMAND, "info"});
  EXPECT_EQ(info.status, 0);
  EXPECT_THAT(info.output, ContainsRegex("^kiln [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  EXPECT_THAT(info.output, ContainsRegex("cpu +on "));
  EXPECT_THAT(info.output, ContainsRegex("opencl +on "));
  EXPECT_THAT(info.output, HasSubstr(device("cpu").name()));
  EXPECT_THAT(info.output, HasSubstr("Default device: opencl:0\n"));
}

TEST(Info, SaysWhatMemoryEachDeviceHas) {
  const Outcome info =
      run_command({"KILN_INTERNAL_OPENCL_NO_SVM=1", "KILN_MEMORY=host", KILN_COMMAND, "info"});
  EXPECT_EQ(info.status, 0);
  EXPECT_THAT(info.output, HasSubstr("memory: device, unified, host; reaches pageable memory"));
  EXPECT_THAT(info.output, HasSubstr("memory: device, host; no pointers; pins wrapped memory"));
  EXPECT_THAT(info.output, ContainsRegex("Libraries\n.*openblas +o"));
  EXPECT_THAT(info.output, HasSubstr("Default memory: host\n"));
}

TEST(Info, SaysWhyABackendIsOff) {
  const ScratchFolder no_drivers;
  const Outcome info = run_command(
      {"OCL_ICD_VENDORS=" + no_drivers.path().string(), "KILN_DEVICE=cpu", KILN_COMMAND, "info"});
  EXPECT_EQ(info.status, 0);
  EXPECT_THAT(info.output, ContainsRegex("opencl +off +[^ \n]"));
}

TEST(Info, ListsTheDevicesBeforeRefusingAnAbsentDefault) {
  const Outcome info = run_command({"KILN_DEVICE=abacus:0", KILN_COMMAND, "info"});
  EXPECT_EQ(info.status, 1);
  EXPECT_THAT(info.output, ContainsRegex("Devices.*cpu.*kiln: .*abacus:0"));
}

TEST(Command, RefusesAnUnknownSubcommand) {
  const Outcome outcome = run_command({KILN_COMMAND, "frobnicate"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("--help"));
}

}  // namespace
}  // namespace kiln::test
