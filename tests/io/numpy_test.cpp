// Loads the files that NumPy itself writes, and has it read what kiln saves of them.
#include <cstdlib>
#include <filesystem>

#include "kiln/npz.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

using RealNumPy = CpuTest;

TEST_F(RealNumPy, ReadsBackTheValuesOfEveryFileThatItWrote) {
  const char* const chosen = std::getenv("KILN_TEST_PYTHON");
  const std::string python = chosen != nullptr ? chosen : KILN_VENV_PYTHON;
  if (!fs::exists(python))
    GTEST_SKIP() << "it needs the Python of `make test`, or KILN_TEST_PYTHON";
  const ScratchFolder folder;
  const Outcome written = run_command({python, KILN_NUMPY_PEER, "write", folder.path()});
  ASSERT_EQ(written.status, 0) << written.output;

  int count = 0;
  for (const fs::path& path : fs::directory_iterator(folder / "given")) {
    const fs::path returned = folder / "returned" / path.filename();
    if (path.extension() == ".npy") {
      save(returned, load(path));
    } else {
      save_npz(returned, load_npz(path),
               path.stem() == "deflated" ? Compression::deflate : Compression::none);
    }
    ++count;
  }
  EXPECT_GT(count, 100);
  EXPECT_EQ(run_command({python, KILN_NUMPY_PEER, "check", folder.path()}).output,
            std::to_string(count) + " files agree\n");

  // Each is named for the cause, which must follow the name in the message.
  for (const fs::path& path : fs::directory_iterator(folder / "refused")) {
    EXPECT_THAT([&] { load(path); }, ::testing::ThrowsMessage<FormatError>(::testing::ContainsRegex(
                                         "npy': .*" + path.stem().string())));
  }
}

}  // namespace
}  // namespace kiln::test
