// The disk cache gives back exactly what was stored, or nothing.
#include "runtime/disk_cache.hpp"

#include <gmock/gmock.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <thread>

#include "support/files.hpp"
#include "support/restrictions.hpp"

namespace kiln::runtime {
namespace {

namespace fs = std::filesystem;

/// Sets a variable, or unsets it, until the scope ends.
class Variable {
 public:
  Variable(const char* name, const std::optional<std::string>& value) : name_(name) {
    if (const char* previous = std::getenv(name)) previous_ = previous;
    set(value);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { set(previous_); }

 private:
  void set(const std::optional<std::string>& value) {
    if (value) {
      setenv(name_, value->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }

  const char* name_;
  std::optional<std::string> previous_;
};

class Disk : public testing::Test {
 protected:
  static Digest key(int number) { return digest_of({std::to_string(number)}); }

  std::string resolved() const { return fs::canonical(directory_.path()); }

  test::ScratchFolder directory_;
  DiskCache cache_{directory_.path()};
  std::string binary_{"some\0code", 9};
};

TEST(Digests, DependOnTheCutsAndTheOrder) {
  EXPECT_NE(digest_of({"ab", "c"}), digest_of({"a", "bc"}));
  EXPECT_NE(digest_of({"a", "b"}), digest_of({"b", "a"}));
}

TEST_F(Disk, LoadsWhatWasStoredUnderTheKey) {
  EXPECT_EQ(cache_.obstacle(), std::nullopt);
  cache_.store(key(1), binary_);
  EXPECT_EQ(cache_.load(key(1)), binary_);
  EXPECT_EQ(cache_.load(key(2)), std::nullopt);
  EXPECT_EQ(directory_.files().size(), 1);
}

TEST_F(Disk, AnyChangedByteOrTruncationIsAMissThatAStoreRepairs) {
  cache_.store(key(1), binary_);
  const fs::path file = directory_.files().at(0);
  const std::string whole = test::read_file(file);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string damaged = whole;
    damaged[i] ^= 1;
    test::write_file(file, damaged);
    EXPECT_EQ(cache_.load(key(1)), std::nullopt) << "byte " << i;
    test::write_file(file, whole.substr(0, i));
    EXPECT_EQ(cache_.load(key(1)), std::nullopt) << "length " << i;
  }
  cache_.store(key(1), binary_);
  EXPECT_EQ(cache_.load(key(1)), binary_);
}

TEST_F(Disk, AnEntryUnderAnotherNameIsAMiss) {
  cache_.store(key(1), binary_);
  const std::string first = test::read_file(directory_.files().at(0));
  cache_.store(key(2), "other code");
  for (const auto& file : directory_.files()) test::write_file(file, first);
  EXPECT_EQ(cache_.load(key(2)), std::nullopt);
}

TEST_F(Disk, NewDirectoriesAndEntriesArePrivate) {
  const std::string nested = directory_ / "a/b";
  DiskCache(nested).store(key(1), binary_);
  EXPECT_EQ(fs::status(nested).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::directory_iterator(nested)->status().permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Disk, WhatOthersCanWriteIsNotUsed) {
  cache_.store(key(1), binary_);
  for (const auto permission : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(directory_.path(), fs::perms::owner_all | permission);
    EXPECT_EQ(cache_.obstacle(), resolved() + " may be written by its group or by others");
    EXPECT_EQ(cache_.load(key(1)), std::nullopt);
    cache_.store(key(2), binary_);
    EXPECT_EQ(directory_.files().size(), 1);
  }
  fs::permissions(directory_.path(), fs::perms::owner_all);
  EXPECT_EQ(cache_.load(key(1)), binary_);
  fs::permissions(directory_.files().at(0), fs::perms::all);
  EXPECT_EQ(cache_.load(key(1)), std::nullopt);
}

TEST_F(Disk, AFolderThatOthersCouldSwapIsNotUsed) {
  const DiskCache nested(directory_ / "a/b/cache");
  nested.store(key(1), binary_);
  fs::create_symlink("a/b/cache", directory_ / "link");
  const DiskCache linked(directory_ / "link");
  for (const auto permission : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(directory_ / "a", fs::perms::owner_all | permission);
    EXPECT_EQ(nested.load(key(1)), std::nullopt);
    EXPECT_EQ(linked.load(key(1)), std::nullopt);
    const std::string reason = resolved() + "/a may be written by its group or by others";
    EXPECT_EQ(linked.obstacle(), reason);
    EXPECT_EQ(DiskCache(directory_ / "a/new").obstacle(), reason);
    EXPECT_FALSE(fs::exists(directory_ / "a/new"));
  }
  fs::permissions(directory_ / "a", fs::perms::all | fs::perms::sticky_bit);
  EXPECT_EQ(nested.load(key(1)), binary_);
  EXPECT_EQ(linked.load(key(1)), binary_);
}

TEST_F(Disk, WhatIsAnotherUsersIsNotUsed) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give files away";
  fs::create_symlink(directory_ / "a/cache", directory_ / "link");
  const DiskCache cache(directory_ / "link");
  cache.store(key(1), binary_);
  const fs::path entry = fs::directory_iterator(directory_ / "a/cache")->path();
  for (const fs::path& path : {directory_ / "link", directory_ / "a", entry.parent_path(), entry}) {
    ASSERT_EQ(lchown(path.c_str(), test::nobody, 0), 0);
    EXPECT_EQ(cache.load(key(1)), std::nullopt) << path;
    EXPECT_EQ(cache.obstacle().value_or("").ends_with(" is another user's"), path != entry) << path;
    ASSERT_EQ(lchown(path.c_str(), 0, 0), 0);
    EXPECT_EQ(cache.load(key(1)), binary_) << path;
  }
}

TEST_F(Disk, AnEntryThatIsALinkIsNeitherReadNorWrittenThrough) {
  cache_.store(key(1), binary_);
  const fs::path entry = directory_.files().at(0);
  fs::rename(entry, directory_ / "elsewhere");
  fs::create_symlink("elsewhere", entry);
  EXPECT_EQ(cache_.load(key(1)), std::nullopt);
  cache_.store(key(1), "other code");
  EXPECT_EQ(cache_.load(key(1)), "other code");
  EXPECT_THAT(test::read_file(directory_ / "elsewhere"), testing::EndsWith(binary_));
}

TEST_F(Disk, AReadOnlyCacheStillServes) {
  cache_.store(key(1), binary_);
  const test::AsOrdinaryUser user(directory_.path());
  fs::permissions(directory_.path(), fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_EQ(cache_.obstacle(), directory_.path().string() + " is read-only");
  cache_.store(key(2), binary_);
  EXPECT_EQ(cache_.load(key(1)), binary_);
  EXPECT_EQ(directory_.files().size(), 1);
  fs::permissions(directory_.path(), fs::perms::owner_all);
}

TEST_F(Disk, WithoutRoomAStoreChangesNothing) {
  cache_.store(key(1), binary_);
  {
    const test::FileSizeLimit limit(100, SIG_DFL);
    cache_.store(key(1), std::string(1000, 'x'));
  }
  EXPECT_EQ(cache_.load(key(1)), binary_);
  EXPECT_EQ(directory_.files().size(), 1);
}

TEST_F(Disk, AnUnusablePathOnlyMisses) {
  const std::string file = directory_ / "file";
  test::write_file(file, "precious");
  const std::string loop = directory_ / "loop";
  fs::create_symlink("loop", loop);
  for (const std::string& path : {file, file + "/below", loop, std::string()}) {
    const DiskCache cache(path);
    EXPECT_THAT(
        cache.obstacle(),
        testing::Optional(testing::HasSubstr(path.empty() ? "no folder" : "cannot be opened")));
    cache.store(key(1), binary_);
    EXPECT_EQ(cache.load(key(1)), std::nullopt);
  }
  EXPECT_EQ(test::read_file(file), "precious");
}

TEST_F(Disk, KeepsToItsCapacityAndToItsOwnFiles) {
  constexpr int entries = 256;
  test::write_file(directory_ / "notes.kernel", "precious");
  const DiskCache cache(directory_.path(), std::int64_t{entries} * 4096);
  for (int i = 0; i < 2 * entries; ++i) cache.store(key(i), binary_);
  EXPECT_THAT(directory_.files().size(),
              testing::AllOf(testing::Ge(entries / 2), testing::Le(entries)));
  EXPECT_EQ(test::read_file(directory_ / "notes.kernel"), "precious");
}

TEST_F(Disk, EvictsWhatWasUsedLeastRecently) {
  const DiskCache cache(directory_.path(), std::int64_t{4} * 4096);
  for (int i = 0; i < 3; ++i) cache.store(key(i), binary_);
  for (const auto& file : directory_.files()) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  cache.load(key(0));
  cache.load(key(2));
  cache.store(key(3), binary_);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(cache.load(key(i)).has_value(), i != 1) << i;
}

TEST_F(Disk, AReaderNeverSeesAnEntryHalfReplaced) {
  const std::string large(100'000, 'x');
  cache_.store(key(1), large);
  const auto write = [&] {
    for (int i = 0; i < 50; ++i) cache_.store(key(1), large);
  };
  const std::jthread first(write);
  const std::jthread second(write);
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(cache_.load(key(1)) == large);
}

TEST_F(Disk, TheEnvironmentChoosesTheDirectory) {
  const std::string root = directory_.path();
  const auto stores_in = [&](const std::string& path) {
    DiskCache::from_environment().store(key(1), binary_);
    return DiskCache(path).load(key(1)).has_value();
  };
  const Variable home("HOME", root);
  const Variable no_choice("KILN_CACHE_DIR", std::nullopt);
  const Variable ignored("XDG_CACHE_HOME", "relative");
  EXPECT_TRUE(stores_in(root + "/.cache/kiln"));
  const Variable standard("XDG_CACHE_HOME", root + "/xdg");
  EXPECT_TRUE(stores_in(root + "/xdg/kiln"));
  const Variable chosen("KILN_CACHE_DIR", root + "/chosen");
  EXPECT_TRUE(stores_in(root + "/chosen"));
}

}  // namespace
}  // namespace kiln::runtime
