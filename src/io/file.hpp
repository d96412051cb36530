// Reading a file, and replacing one, with errors that name it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace kiln::io {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

/// A regular file, read from its start. Every failure is a `FormatError` from "load".
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  std::int64_t remaining_bytes() const { return remaining_; }

  /// Fails unless `bytes` remain for `part`, such as "the header". Call it before allocating.
  void require(std::int64_t bytes, std::string_view part) const;
  void read(void* destination, std::int64_t bytes, std::string_view part);
  std::string read_text(std::int64_t bytes, std::string_view part);

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::filesystem::path path_;
  FileHandle file_;
  std::int64_t remaining_ = 0;
};

/// A file that takes its name only at `commit`, so readers see the old contents or all of the new.
/// Every failure is a `FormatError` from "save".
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(const void* data, std::int64_t bytes);
  void commit();

 private:
  [[noreturn]] void refuse(std::string_view cause) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< `path_`, after following symbolic links.
  std::filesystem::path temporary_;
  FileHandle file_;
};

}  // namespace kiln::io
