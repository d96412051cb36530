// Reading a file, and replacing one, with errors that name it.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "io/input.hpp"

namespace kiln::io {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

/// A regular file, read from its start.
class InputFile final : public Input {
 public:
  InputFile(std::string_view operation, const std::filesystem::path& path, bool writable = false);

  int descriptor() const { return fileno(file_.get()); }

 private:
  std::int64_t fetch(void* destination, std::int64_t bytes) override;

  FileHandle file_;
};

/// A file that takes its name only at `commit`, so readers see the old contents or all of the new.
/// Every failure is a `FormatError`.
class OutputFile {
 public:
  OutputFile(std::string_view operation, std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  /// For a library that writes files itself: `commit` publishes whatever has this name.
  const std::filesystem::path& temporary_path() const { return temporary_; }
  void commit();

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string_view operation_;
  std::filesystem::path path_;
  std::filesystem::path target_;  ///< `path_`, after following symbolic links.
  std::filesystem::path temporary_;
  std::optional<struct stat> replaced_;
  FileHandle file_;
};

}  // namespace kiln::io
