// Reads and writes zip archives through libzip.
#include "io/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>

#include "core/format.hpp"
#include "io/file.hpp"

namespace kiln::io {
namespace {

std::string describe_error(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string text = zip_error_strerror(&error);
  zip_error_fini(&error);
  return text;
}

class MemberInput final : public Input {
 public:
  MemberInput(std::string_view operation, std::string name, zip_t* archive, std::size_t position)
      : Input(operation, std::move(name)) {
    // Deflate spends at least two bits on a run of 258 bytes.
    constexpr zip_uint64_t best_ratio = 1032;
    zip_stat_t facts;
    if (zip_stat_index(archive, position, 0, &facts) != 0) refuse(zip_strerror(archive));
    if (facts.encryption_method != ZIP_EM_NONE) refuse("it is encrypted; unpack it first");
    const bool is_stored = facts.comp_method == ZIP_CM_STORE;
    if (!is_stored && facts.comp_method != ZIP_CM_DEFLATE) {
      refuse(fmt::format("it is compressed by method {}, which is not deflate; unpack it first",
                         facts.comp_method));
    }
    if (is_stored ? facts.size != facts.comp_size : facts.size / best_ratio > facts.comp_size) {
      refuse(fmt::format("it is corrupt: the directory claims that its {} bytes unpack to {}",
                         facts.comp_size, facts.size));
    }
    file_.reset(zip_fopen_index(archive, position, 0));
    if (!file_) refuse(zip_strerror(archive));
    set_size(static_cast<std::int64_t>(facts.size), /*is_proven=*/is_stored);
  }

  /// libzip compares the checksum when it reaches the end, which a few bytes could put far away.
  void finish() {
    constexpr std::int64_t most_unused = 4096;
    if (std::ssize(read_at_most(most_unused + 1)) > most_unused)
      refuse("it is corrupt: it goes on after its array");
  }

 private:
  struct Closer {
    void operator()(zip_file_t* file) const { zip_fclose(file); }
  };

  std::int64_t fetch(void* destination, std::int64_t bytes) override {
    // One call gives zlib a 32-bit count.
    constexpr std::int64_t longest_step = 1 << 30;
    std::int64_t done = 0;
    while (done < bytes) {
      const zip_int64_t count = zip_fread(file_.get(), static_cast<char*>(destination) + done,
                                          std::min(bytes - done, longest_step));
      if (count < 0) refuse(fmt::format("it is corrupt: {}", zip_file_strerror(file_.get())));
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  std::unique_ptr<zip_file_t, Closer> file_;
};

/// Serves a member's bytes to libzip, through which no exception may pass.
class MemberSource {
 public:
  MemberSource(const ZipMember& member, std::exception_ptr& failure)
      : member_(&member), failure_(&failure) {}

  static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    auto& source = *static_cast<MemberSource*>(self);
    try {
      return source.obey(command, data, size);
    } catch (...) {
      *source.failure_ = std::current_exception();
      return -1;
    }
  }

 private:
  zip_int64_t obey(zip_source_cmd_t command, void* data, std::size_t size) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return describe(*static_cast<zip_stat_t*>(data));
      case ZIP_SOURCE_OPEN:
        body_ = member_->open_body();
        unread_ = std::as_bytes(std::span(member_->header));
        return 0;
      case ZIP_SOURCE_READ: return read({static_cast<std::byte*>(data), size});
      case ZIP_SOURCE_CLOSE:
      case ZIP_SOURCE_FREE: body_ = {}; return 0;
      case ZIP_SOURCE_ERROR: {
        const std::array<int, 2> codes = {ZIP_ER_READ, 0};
        std::memcpy(data, codes.data(), sizeof codes);
        return sizeof codes;
      }
      default: return -1;
    }
  }

  zip_int64_t describe(zip_stat_t& facts) const {
    zip_stat_init(&facts);
    facts.valid = ZIP_STAT_SIZE;
    facts.size = member_->header.size() + member_->body_size;
    return sizeof facts;
  }

  zip_int64_t read(std::span<std::byte> destination) {
    if (unread_.empty()) unread_ = body_();
    const std::size_t count = std::min(unread_.size(), destination.size());
    std::copy_n(unread_.data(), count, destination.data());
    unread_ = unread_.subspan(count);
    return static_cast<zip_int64_t>(count);
  }

  const ZipMember* member_;
  std::exception_ptr* failure_;
  NextPart body_;
  std::span<const std::byte> unread_;
};

bool add_member(zip_t* archive, const std::string& name, MemberSource& source, bool deflate) {
  constexpr zip_uint16_t first_day = 1 << 5 | 1;  // 1980-01-01, as NumPy writes.
  constexpr zip_uint32_t level = 6;               // zlib's own default; libzip's is the slowest.
  zip_source_t* const bytes = zip_source_function(archive, MemberSource::serve, &source);
  if (bytes == nullptr) return false;
  const zip_int64_t position = zip_file_add(archive, name.c_str(), bytes, ZIP_FL_ENC_GUESS);
  if (position < 0) {
    zip_source_free(bytes);
    return false;
  }
  return zip_file_set_dostime(archive, position, 0, first_day, 0) == 0 &&
         zip_set_file_compression(archive, position, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                  deflate ? level : 0) == 0;
}

}  // namespace

void ZipDiscarder::operator()(zip* archive) const { zip_discard(archive); }

ZipReader::ZipReader(std::string_view operation, const std::filesystem::path& path)
    : operation_(operation), path_(path.string()) {
  InputFile file(operation, path);
  auto unclaimed = static_cast<zip_uint64_t>(file.remaining().value_or(0));
  const std::string start = file.read_at_most(6);
  if (start.empty()) file.refuse("it is empty");
  if (start == "\x93NUMPY") file.refuse("it is a .npy file; use load");
  int code = 0;
  archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
  if (code == ZIP_ER_NOZIP && start.starts_with("PK"))
    file.refuse("it is truncated: the zip archive's directory is missing");
  if (!archive_) file.refuse(describe_error(code));
  names_.resize(zip_get_num_entries(archive_.get(), 0));
  for (std::size_t position = 0; position < names_.size(); ++position) {
    zip_stat_t facts;
    if (zip_stat_index(archive_.get(), position, ZIP_FL_ENC_GUESS, &facts) != 0)
      file.refuse(zip_strerror(archive_.get()));
    // Members that share their bytes could unpack to any amount.
    if (facts.comp_size > unclaimed)
      file.refuse("it is corrupt: its directory claims more bytes than the file has");
    unclaimed -= facts.comp_size;
    names_[position] = facts.name;
  }
}

void ZipReader::read(std::size_t position, const std::function<void(Input&)>& use) const {
  MemberInput member(operation_, fmt::format("'{}' in '{}'", names_[position], path_),
                     archive_.get(), position);
  use(member);
  member.finish();
}

void write_zip(std::string_view operation, const std::filesystem::path& path,
               std::span<const ZipMember> members, bool deflate) {
  OutputFile file(operation, path);
  if (members.empty()) {
    // libzip deletes an archive without members, which is only the record that ends a directory.
    constexpr std::array<char, 22> end_record = {'P', 'K', 5, 6};
    file.write(std::as_bytes(std::span(end_record)));
    return file.commit();
  }

  std::exception_ptr failure;
  std::vector<MemberSource> sources;
  sources.reserve(members.size());
  int code = 0;
  ZipHandle archive(zip_open(file.temporary_path().c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code));
  if (!archive) file.refuse(describe_error(code));
  for (const ZipMember& member : members) {
    if (!add_member(archive.get(), member.name, sources.emplace_back(member, failure), deflate))
      file.refuse(zip_strerror(archive.get()));
  }
  zip_t* const open = archive.release();
  if (zip_close(open) != 0) {
    archive.reset(open);
    if (failure) std::rethrow_exception(failure);
    file.refuse(zip_strerror(open));
  }
  file.commit();
}

}  // namespace kiln::io
