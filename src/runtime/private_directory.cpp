// Follows a path one step at a time, and checks each directory and link on the way.
#include "runtime/private_directory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <filesystem>
#include <system_error>
#include <utility>

#include "runtime/descriptor.hpp"

namespace kiln::runtime {
namespace {

namespace fs = std::filesystem;

bool others_may_write(const struct stat& status) {
  return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

std::string cannot_open(const fs::path& path, int error) {
  return fmt::format("{} cannot be opened: {}", path.native(),
                     std::generic_category().message(error));
}

/// Of a file whose owner or mode is refused.
std::string not_private(const fs::path& path, bool is_foreign) {
  return fmt::format("{} {}", path.native(),
                     is_foreign ? "is another user's" : "may be written by its group or by others");
}

struct Walk {
  /// None if a step is missing, or somebody else could change where it leads.
  Descriptor follow(Descriptor place, const fs::path& path) {
    for (const fs::path& step : path) {
      if (step.empty()) continue;
      Descriptor next = open(place, step);
      struct stat status{};
      if (next.get() < 0 || fstat(next.get(), &status) != 0) {
        const int error = errno;
        return stop(cannot_open(reached / step, error));
      }
      const bool is_foreign = status.st_uid != geteuid() && status.st_uid != 0;
      // In a sticky directory, such as /tmp, others cannot move what is not theirs.
      const bool is_shared =
          S_ISDIR(status.st_mode) && others_may_write(status) && (status.st_mode & S_ISVTX) == 0;
      if (is_foreign || is_shared) return stop(not_private(reached / step, is_foreign));

      if (S_ISLNK(status.st_mode)) {
        std::string target(PATH_MAX, '\0');
        const ssize_t length = readlinkat(next.get(), "", target.data(), target.size());
        if (length <= 0 || --links_left < 0) return stop(cannot_open(reached / step, ELOOP));
        target.resize(length);
        next = follow(std::move(place), target);
        if (next.get() < 0) return next;
      } else {
        reached /= step;
      }
      place = std::move(next);
    }
    return place;
  }

  /// If it gives none, `errno` says why.
  Descriptor open(const Descriptor& place, const fs::path& step) const {
    const auto attempt = [&] {
      return openat(place.get(), step.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    };
    const int found = attempt();
    if (found >= 0 || !creates) return Descriptor(found);
    // Another process may be first.
    const bool exists = mkdirat(place.get(), step.c_str(), S_IRWXU) == 0 || errno == EEXIST;
    return Descriptor(exists ? attempt() : -1);
  }

  Descriptor stop(std::string reason) {
    obstacle = std::move(reason);
    return Descriptor();
  }

  bool creates = false;
  int links_left = 40;
  fs::path reached = {};  ///< With its links resolved.
  std::string obstacle = {};
};

}  // namespace

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && !others_may_write(status);
}

PrivateDirectory::PrivateDirectory(const std::string& path, bool creates) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  if (path.empty() || error) {
    obstacle_ = path.empty() ? "no folder is named" : cannot_open(path, error.value());
    return;
  }
  Walk walk{.creates = creates};
  const Descriptor place = walk.follow(Descriptor(), absolute);
  if (place.get() < 0) {
    obstacle_ = std::move(walk.obstacle);
    return;
  }
  Descriptor readable(openat(place.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (readable.get() >= 0 && fstat(readable.get(), &status) == 0) {
    if (!is_private(status)) {
      obstacle_ = not_private(walk.reached, status.st_uid != geteuid());
      return;
    }
    stream_.reset(fdopendir(readable.get()));
  }
  if (stream_) {
    readable.release();
  } else {
    obstacle_ = cannot_open(walk.reached, errno);
  }
}

}  // namespace kiln::runtime
