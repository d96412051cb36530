// Whole processes share one kernel cache, and survive whatever has happened to it.
#include <filesystem>
#include <future>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class SharedCache : public CpuTest {
 protected:
  /// Gives the report of another process that ran the first test below.
  std::string run_process() const {
    const Outcome outcome = run_command(
        {"KILN_CACHE_DIR=" + cache.string(), fs::read_symlink("/proc/self/exe"),
         "--gtest_filter=SharedCache.AProgramOfThreeKernels", "--gtest_output=json:/dev/stdout"});
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    return outcome.output;
  }

  std::vector<fs::path> entries() const { return {fs::directory_iterator(cache), {}}; }

  ScratchFolder folder;
  fs::path cache = folder / "not/yet/made";
};

TEST_F(SharedCache, AProgramOfThreeKernels) {
  const CompilationCounter compilations;
  const auto x = array<int>({1, 2, 3});
  EXPECT_THAT(x + x, HasValues<int>({2, 4, 6}));
  EXPECT_THAT(x * x, HasValues<int>({1, 4, 9}));
  EXPECT_THAT(-x, HasValues<int>({-1, -2, -3}));
  RecordProperty("compilations", static_cast<int>(compilations.count()));
}

TEST_F(SharedCache, EightProcessesFillAnEmptyOne) {
  std::vector<std::future<std::string>> processes(8);
  for (auto& process : processes)
    process = std::async(std::launch::async, [&] { return run_process(); });
  for (auto& process : processes) process.get();
  EXPECT_EQ(entries().size(), 3);
  EXPECT_THAT(run_process(), HasSubstr(R"("compilations": "0")"));
}

TEST_F(SharedCache, DamagedEntriesAreCompiledAgainOnce) {
  run_process();
  const std::vector<fs::path> files = entries();
  ASSERT_EQ(files.size(), 3);
  std::string code = read_file(files[0]);
  code[code.size() / 2] ^= 1;
  write_file(files[0], code);
  fs::resize_file(files[1], 100);
  fs::resize_file(files[2], 0);
  EXPECT_THAT(run_process(), HasSubstr(R"("compilations": "3")"));
  EXPECT_THAT(run_process(), HasSubstr(R"("compilations": "0")"));
}

}  // namespace
}  // namespace kiln::test
