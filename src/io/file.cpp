// Reading a file, and replacing one, with errors that name it.
#include "io/file.hpp"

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

std::string_view why_irregular(fs::file_status status) {
  return fs::is_directory(status) ? "it is a directory" : "it is not a regular file";
}

}  // namespace

InputFile::InputFile(std::string_view operation, const fs::path& path, bool writable)
    : Input(operation, fmt::format("'{}'", path.string())) {
  // Opening a pipe would block.
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) refuse(error.message());
  if (!fs::is_regular_file(status)) refuse(why_irregular(status));

  file_.reset(std::fopen(path.c_str(), writable ? "r+be" : "rbe"));
  if (!file_ || std::fseek(file_.get(), 0, SEEK_END) != 0) refuse(last_error());
  const std::int64_t size = std::ftell(file_.get());
  if (size < 0 || std::fseek(file_.get(), 0, SEEK_SET) != 0) refuse(last_error());
  set_size(size);
}

std::int64_t InputFile::fetch(void* destination, std::int64_t bytes) {
  const std::size_t count = std::fread(destination, 1, bytes, file_.get());
  if (std::ferror(file_.get()) != 0) refuse(last_error());
  return static_cast<std::int64_t>(count);
}

OutputFile::OutputFile(std::string_view operation, fs::path path)
    : operation_(operation), path_(std::move(path)) {
  if (path_.empty()) refuse("the name is empty");
  std::error_code error;
  target_ = fs::weakly_canonical(path_, error);
  if (error) refuse(error.message());

  // A rename would replace even a device, or a file that is protected from writing.
  const fs::file_status old = fs::status(target_, error);
  if (fs::exists(old)) {
    if (!fs::is_regular_file(old)) refuse(why_irregular(old));
    if (access(target_.c_str(), W_OK) != 0) refuse(last_error());
  }

  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".kiln-{:08x}{:08x}.tmp", random(), random());
  file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  if (!file_) refuse(last_error());
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), error);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) refuse(last_error());
}

void OutputFile::commit() {
  if (std::fclose(file_.release()) != 0) refuse(last_error());
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) refuse(error.message());
  temporary_.clear();
}

void OutputFile::refuse(std::string_view cause) const {
  fail<FormatError>("{}: cannot write '{}': {}", operation_, path_.string(), cause);
}

}  // namespace kiln::io
