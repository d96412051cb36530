// Opens a directory only if nobody but the user and root can change it, or put another in its
// place.
#pragma once

#include <dirent.h>
#include <sys/stat.h>

#include <memory>
#include <string>

namespace kiln::runtime {

/// Whether the file is the user's, and nobody else may write it.
bool is_private(const struct stat& status);

/// Reach its files through `descriptor`, so that the directory that was checked is the one used.
class PrivateDirectory {
 public:
  /// If it `creates`, missing directories on the way are made, for the user alone.
  PrivateDirectory(const std::string& path, bool creates);

  explicit operator bool() const { return stream_ != nullptr; }
  /// If it is not open: why, naming the step of the path that is at fault.
  const std::string& obstacle() const { return obstacle_; }

  DIR* stream() const { return stream_.get(); }
  int descriptor() const { return dirfd(stream_.get()); }

 private:
  struct Close {
    void operator()(DIR* directory) const { closedir(directory); }
  };

  std::unique_ptr<DIR, Close> stream_;
  std::string obstacle_;
};

}  // namespace kiln::runtime
