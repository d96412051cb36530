// A source of bytes whose claims about their number are not trusted.
#include "io/input.hpp"

#include <algorithm>

#include "core/format.hpp"

namespace kiln::io {

void Staging::resize(std::string_view operation, std::int64_t size) {
  std::byte* const old = data_.release();
  void* const moved = std::realloc(old, std::max<std::int64_t>(size, 1));
  data_.reset(moved != nullptr ? static_cast<std::byte*>(moved) : old);
  if (moved == nullptr) fail<OutOfMemory>("{}: the host has no room for {} bytes", operation, size);
  size_ = size;
}

std::optional<std::int64_t> Input::remaining() const {
  return size_ ? std::optional(*size_ - position_) : std::nullopt;
}

void Input::require(std::int64_t bytes, std::string_view part) const {
  if (size_ && bytes > *size_ - position_) refuse_as_short(bytes, *size_ - position_, part);
}

Staging Input::read(std::int64_t bytes, std::string_view part) {
  constexpr std::int64_t first_step = 1 << 20;
  require(bytes, part);
  Staging staging;
  for (std::int64_t done = 0; done < bytes;) {
    const std::int64_t step = std::min(bytes - done, std::max(done, first_step));
    staging.resize(operation_, done + step);
    const std::int64_t found = fetch(&staging.bytes()[done], step);
    done += found;
    if (found < step) refuse_as_short(bytes, done, part);
  }
  position_ += bytes;
  return staging;
}

void Input::read_into(std::span<std::byte> destination, std::string_view part) {
  const std::int64_t found = fetch(destination.data(), std::ssize(destination));
  if (found < std::ssize(destination)) refuse_as_short(std::ssize(destination), found, part);
  position_ += found;
}

std::string Input::read_text(std::int64_t bytes, std::string_view part) {
  require(bytes, part);
  std::string text = read_at_most(bytes);
  if (std::ssize(text) < bytes) refuse_as_short(bytes, std::ssize(text), part);
  return text;
}

std::string Input::read_at_most(std::int64_t bytes) {
  std::string text(bytes, '\0');
  text.resize(fetch(text.data(), bytes));
  position_ += std::ssize(text);
  return text;
}

void Input::refuse(std::string_view cause) const {
  fail<FormatError>("{}: cannot read {}: {}", operation_, name_, cause);
}

void Input::refuse_as_short(std::int64_t bytes, std::int64_t found, std::string_view part) const {
  refuse(fmt::format("it is truncated: {} needs {} bytes, and {} remain", part, bytes, found));
}

}  // namespace kiln::io
