// Reads and writes zip archives through libzip.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"

struct zip;

namespace kiln::io {

struct ZipDiscarder {
  void operator()(zip* archive) const;
};
using ZipHandle = std::unique_ptr<zip, ZipDiscarder>;

class ZipReader {
 public:
  ZipReader(std::string_view operation, const std::filesystem::path& path);

  /// The members' names in UTF-8, by position.
  const std::vector<std::string>& names() const { return names_; }

  /// Lets `use` read the member, and then verifies its checksum.
  void read(std::size_t position, const std::function<void(Input&)>& use) const;

 private:
  std::string_view operation_;
  std::string path_;
  ZipHandle archive_;
  std::vector<std::string> names_;
};

/// Gives the next bytes, which last until it is called again; none at the end.
using NextPart = std::function<std::span<const std::byte>()>;

/// A file for an archive. Its body is opened when its turn comes, so only one is held at a time.
struct ZipMember {
  std::string name;
  std::string header;
  std::int64_t body_size = 0;
  std::function<NextPart()> open_body;
};

/// Replaces the file as `OutputFile` does. Equal members give equal bytes.
void write_zip(std::string_view operation, const std::filesystem::path& path,
               std::span<const ZipMember> members, bool deflate);

}  // namespace kiln::io
