// Appends to a JSON array by overwriting its end, under a lock that other processes respect.
#include "runtime/trace_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>
#include <utility>

#include "core/format.hpp"

namespace kiln::runtime {
namespace {

constexpr std::string_view empty_array = "[\n]\n";
constexpr std::string_view ending = "\n]\n";

// Two advisory locks, each named by a byte. Every opener shares the first, through the open file,
// which forked children inherit. The second belongs to the one process that is writing.
constexpr off_t in_use_byte = 0;
constexpr off_t writing_byte = 1;

/// Where the file system has no locks this fails, and one process alone still works.
bool set_lock(int descriptor, int command, short type, off_t byte) {
  struct flock range{};
  range.l_type = type;
  range.l_start = byte;
  range.l_len = 1;
  while (fcntl(descriptor, command, &range) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

class WritingLock {
 public:
  explicit WritingLock(int descriptor) : descriptor_(descriptor) {
    set_lock(descriptor_, F_SETLKW, F_WRLCK, writing_byte);
  }
  WritingLock(const WritingLock&) = delete;
  WritingLock& operator=(const WritingLock&) = delete;
  ~WritingLock() { set_lock(descriptor_, F_SETLK, F_UNLCK, writing_byte); }

 private:
  int descriptor_;
};

}  // namespace

TraceFile::TraceFile(std::string path, std::int64_t limit)
    : path_(std::move(path)),
      limit_(limit),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666)) {
  const int descriptor = descriptor_.get();
  struct stat status{};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) fail_to_write();
  if (!S_ISREG(status.st_mode)) fail<Error>("\"{}\" is not a regular file", path_);

  const WritingLock lock(descriptor);
  const bool is_in_use =
      !set_lock(descriptor, F_OFD_SETLK, F_WRLCK, in_use_byte) && errno == EAGAIN;
  set_lock(descriptor, F_OFD_SETLK, F_RDLCK, in_use_byte);
  if (!is_in_use && ftruncate(descriptor, 0) != 0) fail_to_write();
  if (!is_in_use) write_at(0, empty_array);
}

void TraceFile::append(std::string_view element) {
  const int descriptor = descriptor_.get();
  const WritingLock lock(descriptor);
  std::int64_t size = lseek(descriptor, 0, SEEK_END);
  if (size < 0) fail_to_write();
  if (size < std::ssize(empty_array)) {  // Something else has emptied it.
    write_at(0, empty_array);
    size = std::ssize(empty_array);
  }
  const std::int64_t offset = size - std::ssize(ending);
  const std::string text =
      fmt::format("{}\n{}{}", size == std::ssize(empty_array) ? "" : ",", element, ending);
  if (offset + std::ssize(text) > limit_) {
    fail<Error>("\"{}\" has reached the limit of {} bytes", path_, limit_);
  }
  try {
    write_at(offset, text);
  } catch (const Error&) {
    std::ignore = ftruncate(descriptor, size);
    write_at(offset, ending);
    throw;
  }
}

void TraceFile::write_at(std::int64_t offset, std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = pwrite(descriptor_.get(), text.data(), text.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail_to_write();
    text.remove_prefix(written);
    offset += written;
  }
}

void TraceFile::fail_to_write() const {
  fail<Error>("cannot write \"{}\": {}", path_, std::generic_category().message(errno));
}

}  // namespace kiln::runtime
