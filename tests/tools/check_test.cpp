// The kiln command's self-test, and that it can fail.
#include <filesystem>
#include <limits>
#include <stdexcept>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"
#include "tools/comparison.hpp"

namespace kiln::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(Check, PassesAndDescribesTheMachine) {
  const Outcome check = run_command({KILN_COMMAND, "check", "cpu"});
  EXPECT_EQ(check.status, 0) << check.output;
  EXPECT_THAT(check.output, ContainsRegex("^kiln [0-9.]+, built with .*Linux .*Backends"));
  EXPECT_THAT(check.output, HasSubstr(device("cpu").name()));
  EXPECT_THAT(check.output,
              ContainsRegex("Checks on cpu\n.*reductions +ok\n.* passed, 0 failed\n"));
}

TEST(Info, SaysWhereTheKernelCacheIsOrWhyItIsOff) {
  const ScratchFolder cache;
  const std::string path = cache.path().string();
  const auto info = [&] { return run_command({"KILN_CACHE_DIR=" + path, KILN_COMMAND, "info"}); };
  EXPECT_THAT(info().output, HasSubstr("Kernel cache: " + path + "\n"));
  std::filesystem::permissions(path, std::filesystem::perms::all);
  EXPECT_THAT(info().output, ContainsRegex("Kernel cache: off; [^\n]*writ"));
}

TEST(Check, RefusesAnAbsentDevice) {
  const Outcome check = run_command({KILN_COMMAND, "check", "abacus:0"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.output, ContainsRegex("Backends.*kiln: .*abacus:0"));
  EXPECT_THAT(check.output, Not(HasSubstr("passed")));
}

TEST(Check, CatchesAnOpenClCompilerThatIgnoresNan) {
  const ScratchFolder cache;
  const Outcome check =
      run_command({"POCL_EXTRA_BUILD_FLAGS=-cl-finite-math-only",
                   "KILN_CACHE_DIR=" + cache.path().string(), KILN_COMMAND, "check", "opencl:0"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.output, ContainsRegex("special values +FAILED: element [0-9] of 5 is "));
  EXPECT_THAT(check.output, HasSubstr(" passed, 1 failed\n"));
}

TEST(Check, ComparesSizesValuesAndSpecialValues) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_NO_THROW(tool::require_close({1000.5, nan, infinity}, {1000, nan, infinity}, 1e-3));
  EXPECT_THAT([] { tool::require_close({1, 2.5}, {1, 2}, 1e-3); },
              ThrowsMessage<std::runtime_error>("element 1 of 2 is 2.5, not 2"));
  EXPECT_THROW(tool::require_close({1}, {1, 2}, 1), std::runtime_error);
  EXPECT_THROW(tool::require_close({nan}, {1}, 1), std::runtime_error);
  EXPECT_THROW(tool::require_close({1}, {nan}, 1), std::runtime_error);
  EXPECT_THROW(tool::require_close({1}, {infinity}, 1), std::runtime_error);
}

}  // namespace
}  // namespace kiln::test
