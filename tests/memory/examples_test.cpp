// Runs the programs of examples/interop, where they were built.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "memory/memory_support.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace kiln::test {
namespace {

using ::testing::HasSubstr;

[[maybe_unused]] std::string program_at(const char* relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / relative;
}

#ifdef KILN_PIPELINE
KILN_DEVICE_SUITE(Pipeline);

TEST_P(Pipeline, TransformsAFileLargerThanThePoolsLimit) {
  std::vector<float> values(20'011);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i) / 5000 - 2;
  const std::size_t bytes = values.size() * sizeof(float);
  const ScratchFolder folder;
  write_file(folder / "in", {reinterpret_cast<const char*>(values.data()), bytes});

  const Outcome outcome = run_command({"KILN_DEVICE=" + GetParam(), program_at(KILN_PIPELINE),
                                       folder / "in", folder / "out", "40"});
  ASSERT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("10 chunks on " + GetParam()));
  const std::string written = read_file(folder / "out");
  ASSERT_EQ(written.size(), bytes);
  std::vector<float> results(values.size());
  std::memcpy(results.data(), written.data(), bytes);
  for (float& value : values) value = std::tanh(value);
  EXPECT_THAT(results, ::testing::Pointwise(::testing::FloatNear(1e-6F), values));
}

TEST(PipelineInput, IsChecked) {
  const ScratchFolder folder;
  const auto run = [&](const char* limit) {
    return run_command(
        {"KILN_DEVICE=cpu", program_at(KILN_PIPELINE), folder / "in", folder / "out", limit});
  };
  EXPECT_THAT(run("40").output, HasSubstr("cannot open"));
  write_file(folder / "in", "12345");
  EXPECT_THAT(run("40").output, HasSubstr("ends within a float"));
  EXPECT_EQ(run("-1").status, 2);
  write_file(folder / "in", "");
  EXPECT_THAT(run("40").output, HasSubstr("0 chunks"));
}
#endif

#ifdef KILN_OPENCL_KERNEL
TEST(OpenClExample, RunsItsKernelOnAColumn) {
  if (std::ranges::count(tested_devices(), "opencl:0") == 0) GTEST_SKIP() << "it takes opencl:0";
  const Outcome outcome = run_command({program_at(KILN_OPENCL_KERNEL)});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("[[20. 20.]\n [20. 22.]\n [20. 24.]]\n"));
}
#endif

#ifdef KILN_CUDA_KERNEL
TEST(CudaExample, SaysThatItNeedsAGpu) {
  const Outcome outcome = run_command({"CUDA_VISIBLE_DEVICES=", program_at(KILN_CUDA_KERNEL)});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, HasSubstr("cuda_kernel: this example needs a CUDA GPU: "));
}
#endif

}  // namespace
}  // namespace kiln::test
