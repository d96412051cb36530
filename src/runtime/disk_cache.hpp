// Keeps compiled kernels in a directory, for later processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/digest.hpp"

namespace kiln::runtime {

/// Safe from any thread and any number of processes. A fault of the file system or of an entry is
/// only ever a miss. Entries are executable code, so a directory that is another user's, or that
/// others can write to or put in the place of another, is not used.
class DiskCache {
 public:
  static constexpr std::int64_t default_capacity = std::int64_t{256} << 20;

  /// An empty path turns the cache off.
  explicit DiskCache(std::string directory, std::int64_t capacity = default_capacity)
      : directory_(std::move(directory)), capacity_(capacity) {}

  /// In `KILN_CACHE_DIR`, else `$XDG_CACHE_HOME/kiln`, else `~/.cache/kiln`.
  static DiskCache from_environment();

  const std::string& directory() const { return directory_; }
  /// Creates the directory if need be, and tells why entries cannot be stored in it, if so.
  std::optional<std::string> obstacle() const;

  std::optional<std::string> load(Digest key) const;
  /// Near the capacity, removes the entries that were used least recently.
  void store(Digest key, std::string_view binary) const;

 private:
  std::string directory_;
  std::int64_t capacity_;
};

}  // namespace kiln::runtime
