// A source of bytes whose claims about their number are not trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kiln::io {

/// Uninitialised host memory through which a file's elements pass.
class Staging {
 public:
  /// Keeps the bytes that fit. Throws `OutOfMemory`.
  void resize(std::string_view operation, std::int64_t size);

  std::span<std::byte> bytes() const { return {data_.get(), size_}; }

 private:
  struct Free {
    void operator()(std::byte* data) const { std::free(data); }
  };

  std::unique_ptr<std::byte, Free> data_;
  std::size_t size_ = 0;
};

/// Every failure is a `FormatError` that names the operation and the source.
class Input {
 public:
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  virtual ~Input() = default;

  std::string_view operation() const { return operation_; }
  const std::string& name() const { return name_; }
  /// How many bytes have been read.
  std::int64_t position() const { return position_; }

  /// How many bytes follow, if the source says.
  std::optional<std::int64_t> remaining() const;
  /// Whether those bytes are known to be there, so that they may be given memory before they come.
  bool is_size_proven() const { return is_size_proven_; }

  /// Fails if it is known that fewer bytes remain for `part`, such as "the header".
  void require(std::int64_t bytes, std::string_view part) const;
  /// Allocates in proportion to the bytes that arrive, whatever the number that is asked for.
  Staging read(std::int64_t bytes, std::string_view part);
  void read_into(std::span<std::byte> destination, std::string_view part);
  std::string read_text(std::int64_t bytes, std::string_view part);
  /// Gives fewer bytes only at the end.
  std::string read_at_most(std::int64_t bytes);

  [[noreturn]] void refuse(std::string_view cause) const;

 protected:
  Input(std::string_view operation, std::string name)
      : operation_(operation), name_(std::move(name)) {}

  void set_size(std::int64_t size, bool is_proven) {
    size_ = size;
    is_size_proven_ = is_proven;
  }

 private:
  /// Returns the count, which is less than `bytes` only at the end.
  virtual std::int64_t fetch(void* destination, std::int64_t bytes) = 0;

  [[noreturn]] void refuse_as_short(std::int64_t bytes, std::int64_t found,
                                    std::string_view part) const;

  std::string_view operation_;
  std::string name_;
  std::optional<std::int64_t> size_;
  bool is_size_proven_ = false;
  std::int64_t position_ = 0;
};

}  // namespace kiln::io
