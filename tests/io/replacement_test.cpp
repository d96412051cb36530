// Both formats replace a file whole or not at all, and keep what surrounds it.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "kiln/npz.hpp"
#include "support/files.hpp"
#include "support/restrictions.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::ElementsAre;

class Replacement : public CpuTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void save_to(const fs::path& name) const {
    GetParam() == "npy" ? save(name, values) : save_npz(name, {{"a", values}});
  }

  bool is_saved(const fs::path& name) const {
    const AnyArray found = GetParam() == "npy" ? load(name) : load_npz(name, "a");
    return found.to_vector<int>() == values.to_vector();
  }

  struct stat status() const {
    struct stat found{};
    EXPECT_EQ(stat(path.c_str(), &found), 0);
    return found;
  }

  Array<int> values = from_host(std::vector(10'000, 7));
  ScratchFolder folder;
  fs::path path = folder / "file";
};

INSTANTIATE_TEST_SUITE_P(, Replacement, ::testing::Values("npy", "npz"),
                         [](const auto& info) { return info.param; });

TEST_P(Replacement, AFullDiskLeavesTheOldFileAndNoOther) {
  write_file(path, "old");
  // At the first write, in the middle, and when the last buffer is flushed.
  for (const int room : {0, 20'000, 40'127}) {
    {
      const FileSizeLimit limit(room);
      KILN_EXPECT_ERROR(save_to(path), FormatError, "File too large");
    }
    EXPECT_EQ(read_file(path), "old");
    EXPECT_THAT(folder.files(), ElementsAre(path));
  }
}

TEST_P(Replacement, AReaderOfTheOldFileKeepsIt) {
  write_file(path, "old");
  std::ifstream reader(path);
  save_to(path);
  std::string word;
  reader >> word;
  EXPECT_EQ(word, "old");
  EXPECT_TRUE(is_saved(path));
}

TEST_P(Replacement, ANewFileObeysTheMaskAndAnOldOneKeepsItsRights) {
  const mode_t mask = umask(027);
  save_to(path);
  EXPECT_EQ(status().st_mode & ACCESSPERMS, 0640);
  chmod(path.c_str(), 0664);
  const bool is_given_away = chown(path.c_str(), nobody, nobody) == 0;
  save_to(path);
  umask(mask);
  EXPECT_EQ(status().st_mode & ACCESSPERMS, 0664);
  EXPECT_EQ(status().st_uid == nobody && status().st_gid == nobody, is_given_away);
}

TEST_P(Replacement, LinksAreFollowedEvenToAFileThatIsNotThereYet) {
  fs::create_directory(folder / "inner");
  fs::create_symlink("inner/second", folder / "first");
  fs::create_symlink("../file", folder / "inner/second");
  save_to(folder / "first");
  EXPECT_TRUE(fs::is_symlink(folder / "first") && fs::is_symlink(folder / "inner/second"));
  EXPECT_TRUE(is_saved(path));
  fs::create_symlink("loop", folder / "loop");
  KILN_EXPECT_ERROR(save_to(folder / "loop"), FormatError, "Too many levels of symbolic links");
}

TEST_P(Replacement, WhatIsProtectedOrNoFileIsLeftAlone) {
  write_file(path, "old");
  KILN_EXPECT_ERROR(save_to(path.string() + "\0.new"s), FormatError, "has a null byte");
  KILN_EXPECT_ERROR(is_saved(path.string() + "\0.new"s), FormatError, "has a null byte");
  mkfifo((folder / "pipe").c_str(), 0600);
  KILN_EXPECT_ERROR(save_to(folder / "pipe"), FormatError, "not a regular file");
  KILN_EXPECT_ERROR(is_saved(folder / "pipe"), FormatError, "not a regular file");

  const AsOrdinaryUser user(folder.path());
  chmod(path.c_str(), 0400);
  KILN_EXPECT_ERROR(save_to(path), FormatError, "Permission denied");
  chmod(path.c_str(), 0600);
  chmod(folder.path().c_str(), 0500);
  KILN_EXPECT_ERROR(save_to(path), FormatError, "its folder takes no new file: Permission denied");
  chmod(folder.path().c_str(), 0700);
  EXPECT_EQ(read_file(path), "old");
}

}  // namespace
}  // namespace kiln::test
