// Stores each kernel as one file: a checksum of its key and its binary, then the binary.
#include "runtime/disk_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "core/arithmetic.hpp"
#include "runtime/descriptor.hpp"
#include "runtime/private_directory.hpp"

namespace kiln::runtime {
namespace {

constexpr std::size_t digest_length = 32;
constexpr std::string_view suffix = ".kernel";
constexpr std::int64_t file_system_block = 4096;

/// Writing more than the process's limit for files would raise a signal that ends it.
bool fits_file_limit(std::size_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

std::string to_hex(Digest digest) { return fmt::format("{:016x}{:016x}", digest.high, digest.low); }

std::string file_name(Digest key) { return to_hex(key).append(suffix); }

/// Matches entries and their drafts. The directory may hold the user's own files too.
bool is_entry(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == digest_length &&
         name.substr(digest_length).starts_with(suffix);
}

std::string checksum(Digest key, std::string_view binary) {
  return to_hex(digest_of({to_hex(key), binary}));
}

/// Repeats `read` or `write` until all the bytes have passed.
template <class Transfer, class Byte>
bool transfer_all(Transfer transfer, const Descriptor& file, Byte* data, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(file.get(), data + done, size - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

void shrink(DIR* directory, std::int64_t keep_bytes) {
  struct Entry {
    std::pair<std::int64_t, std::int64_t> last_used;
    std::int64_t bytes;
    std::string name;
  };
  std::vector<Entry> entries;
  std::int64_t total = 0;
  while (const dirent* file = readdir(directory)) {
    struct stat status{};
    if (!is_entry(file->d_name) ||
        fstatat(dirfd(directory), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
      continue;
    }
    entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                       round_up(status.st_size, file_system_block),
                       file->d_name});
    total += entries.back().bytes;
  }
  std::ranges::sort(entries, {}, &Entry::last_used);
  for (const Entry& entry : entries) {
    if (total <= keep_bytes) break;
    unlinkat(dirfd(directory), entry.name.c_str(), 0);
    total -= entry.bytes;
  }
}

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

DiskCache DiskCache::from_environment() {
  if (auto path = environment("KILN_CACHE_DIR"); !path.empty()) return DiskCache(std::move(path));
  if (const auto path = environment("XDG_CACHE_HOME"); path.starts_with('/')) {
    return DiskCache(path + "/kiln");
  }
  const auto home = environment("HOME");
  return DiskCache(home.empty() ? "" : home + "/.cache/kiln");
}

std::optional<std::string> DiskCache::obstacle() const {
  const PrivateDirectory directory(directory_, /*creates=*/true);
  if (!directory) return directory.obstacle();
  if (faccessat(directory.descriptor(), ".", W_OK, AT_EACCESS) == 0) return std::nullopt;
  return directory_ + " is read-only";
}

std::optional<std::string> DiskCache::load(Digest key) const {
  const PrivateDirectory directory(directory_, /*creates=*/false);
  if (!directory) return std::nullopt;
  const Descriptor file(openat(directory.descriptor(), file_name(key).c_str(),
                               O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || !is_private(status) ||
      std::cmp_less(status.st_size, digest_length) || status.st_size > capacity_ / 4) {
    return std::nullopt;
  }
  std::string contents(static_cast<std::size_t>(status.st_size), '\0');
  if (!transfer_all(read, file, contents.data(), contents.size())) return std::nullopt;
  std::string binary = contents.substr(digest_length);
  if (!contents.starts_with(checksum(key, binary))) return std::nullopt;
  futimens(file.get(), nullptr);
  return binary;
}

void DiskCache::store(Digest key, std::string_view binary) const {
  const std::string contents = checksum(key, binary).append(binary);
  const std::int64_t bytes = round_up(std::ssize(contents), file_system_block);
  if (bytes > capacity_ / 4 || !fits_file_limit(contents.size())) return;
  const PrivateDirectory directory(directory_, /*creates=*/true);
  if (!directory) return;
  const int folder = directory.descriptor();

  // Processes in different containers can share an id, so the time goes into the name too.
  static std::atomic<unsigned> drafts = 0;
  const std::string name = file_name(key);
  const std::string draft =
      fmt::format("{}.{}.{}.{}", name, getpid(), drafts++,
                  std::chrono::steady_clock::now().time_since_epoch().count());
  const Descriptor file(
      openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file.get() < 0) return;
  if (!transfer_all(write, file, contents.data(), contents.size()) ||
      renameat(folder, draft.c_str(), folder, name.c_str()) != 0) {
    unlinkat(folder, draft.c_str(), 0);
  }

  // Listing a full cache takes longer than compiling. Keys are uniform, so letting them decide
  // lists it once per 1/64 of the capacity, however many short processes do the writing; the odds
  // that the spare quarter fills between two listings are e^-16.
  const auto period = static_cast<std::uint64_t>(std::max<std::int64_t>(capacity_ / 64 / bytes, 1));
  if (key.low % period == 0) shrink(directory.stream(), capacity_ / 4 * 3);
}

}  // namespace kiln::runtime
