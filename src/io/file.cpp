// Reading a file, and replacing one, with errors that name it.
#include "io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "core/format.hpp"

namespace kiln::io {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

std::string_view why_irregular(bool is_directory) {
  return is_directory ? "it is a directory" : "it is not a regular file";
}

/// The system would take the name to end there, and find another file.
bool has_null(const fs::path& path) { return path.native().find('\0') != std::string::npos; }

/// Where a write through the name would land, even if no file is there yet.
fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int count = 0; count < most_links; ++count) {
    const fs::path target = fs::read_symlink(path, error);
    if (error) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// As far as the system allows. Another group gets no more rights than everybody has.
void copy_rights(int file, const struct stat& old) {
  const bool has_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                         fchown(file, static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t group_rights = has_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3;
  fchmod(file, old.st_mode & (S_IRWXU | group_rights | S_IRWXO));
}

}  // namespace

InputFile::InputFile(std::string_view operation, const fs::path& path, bool writable)
    : Input(operation, fmt::format("'{}'", path.string())) {
  if (has_null(path))
    fail<FormatError>("{}: the name {:?} has a null byte", operation, path.native());
  // Opening a pipe would block.
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) refuse(error.message());
  if (!fs::is_regular_file(status)) refuse(why_irregular(fs::is_directory(status)));

  file_.reset(std::fopen(path.c_str(), writable ? "r+be" : "rbe"));
  if (!file_ || std::fseek(file_.get(), 0, SEEK_END) != 0) refuse(last_error());
  const std::int64_t size = std::ftell(file_.get());
  if (size < 0 || std::fseek(file_.get(), 0, SEEK_SET) != 0) refuse(last_error());
  set_size(size, /*is_proven=*/true);
}

std::int64_t InputFile::fetch(void* destination, std::int64_t bytes) {
  const std::size_t count = std::fread(destination, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) refuse(last_error());
  return static_cast<std::int64_t>(count);
}

OutputFile::OutputFile(std::string_view operation, fs::path path)
    : operation_(operation), path_(std::move(path)) {
  if (path_.empty()) refuse("the name is empty");
  if (has_null(path_))
    fail<FormatError>("{}: the name {:?} has a null byte", operation, path_.native());

  // The system follows the links first, since it may forbid that in a folder that others share.
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) {
    // A rename would replace even a device, or a file that is protected from writing.
    if (!S_ISREG(old.st_mode)) refuse(why_irregular(S_ISDIR(old.st_mode)));
    if (faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) refuse(last_error());
    replaced_ = old;
  } else if (errno != ENOENT) {
    refuse(last_error());
  }
  target_ = follow_links(path_);

  std::random_device random;
  fs::path name = target_.parent_path() / fmt::format(".kiln-{:08x}{:08x}.tmp", random(), random());
  // Whoever opened it now could later read what the old file's rights would hide.
  const mode_t rights = replaced_ ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, rights);
  if (descriptor < 0) refuse(fmt::format("its folder takes no new file: {}", last_error()));
  file_.reset(fdopen(descriptor, "wb"));
  if (!file_) {
    close(descriptor);
    unlink(name.c_str());
    refuse("the host has no memory");
  }
  temporary_ = std::move(name);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) refuse(last_error());
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) refuse(last_error());
  if (replaced_) {
    // A library may have put another file under the name.
    const int descriptor = open(temporary_.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) refuse(last_error());
    copy_rights(descriptor, *replaced_);
    // Otherwise a crash, or an error that the disk reports late, could lose both versions.
    const int failure = fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    if (failure != 0 && failure != EINVAL) refuse(std::generic_category().message(failure));
  }
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) refuse(error.message());
  temporary_.clear();
}

void OutputFile::refuse(std::string_view cause) const {
  fail<FormatError>("{}: cannot write '{}': {}", operation_, path_.string(), cause);
}

}  // namespace kiln::io
