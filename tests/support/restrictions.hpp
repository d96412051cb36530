// Takes rights and room away from this process, until a scope ends.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

namespace kiln::test {

inline constexpr uid_t nobody = 65534;

/// Root ignores permissions, so it gives away a folder and its contents, and acts as their owner.
class AsOrdinaryUser {
 public:
  explicit AsOrdinaryUser(const std::filesystem::path& folder) {
    if (!was_root_) return;
    EXPECT_EQ(chown(folder.c_str(), nobody, nobody), 0);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
      EXPECT_EQ(lchown(entry.path().c_str(), nobody, nobody), 0);
    EXPECT_EQ(seteuid(nobody), 0);
  }
  AsOrdinaryUser(const AsOrdinaryUser&) = delete;
  AsOrdinaryUser& operator=(const AsOrdinaryUser&) = delete;
  ~AsOrdinaryUser() { EXPECT_TRUE(!was_root_ || seteuid(0) == 0); }

 private:
  bool was_root_ = geteuid() == 0;
};

/// Writes fail beyond this many bytes of a file, as they do on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes, void (*on_signal)(int) = SIG_IGN)
      : handler_(std::signal(SIGXFSZ, on_signal)) {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit lower{bytes, previous_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &lower), 0);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit previous_{};
};

}  // namespace kiln::test
