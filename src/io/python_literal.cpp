// Reads and writes the pieces of Python literals that .npy headers are made of.
#include "io/python_literal.hpp"

#include <algorithm>
#include <charconv>

#include "core/format.hpp"

namespace kiln::io {
namespace {

void append_utf8(std::string& text, char32_t code) {
  const int following = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  const unsigned lead = following == 0 ? 0 : 0xff80U >> following;
  text += static_cast<char>(lead | code >> 6 * following);
  for (int shift = 6 * (following - 1); shift >= 0; shift -= 6)
    text += static_cast<char>(0x80 | (code >> shift & 0x3f));
}

}  // namespace

bool LiteralReader::accept(std::string_view token) {
  skip_spaces();
  if (!rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

void LiteralReader::expect(std::string_view token) {
  if (!accept(token)) refuse_for_lack_of(fmt::format("'{}'", token));
}

void LiteralReader::expect_end() {
  skip_spaces();
  if (!rest_.empty()) refuse_for_lack_of("nothing more");
}

std::string LiteralReader::read_string() {
  accept("u");  // Python 2 wrote it.
  if (!rest_.starts_with('\'') && !rest_.starts_with('"')) refuse_for_lack_of("a string");
  const char quote = take_character();
  std::string text;
  for (char next = take_character(); next != quote; next = take_character()) {
    if (next == '\\') {
      append_utf8(text, read_escape());
    } else if (encoding_ == Encoding::latin1) {
      append_utf8(text, static_cast<unsigned char>(next));
    } else {
      text += next;
    }
  }
  return text;
}

Shape LiteralReader::read_shape() {
  Shape shape;
  expect("(");
  read_items(")", [&] {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
    if (error != std::errc() || extent < 0) refuse_for_lack_of("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.begin());
    accept("L");  // Python 2 wrote it.
    if (shape.size() == max_rank)
      input_.refuse(fmt::format("its array has more than {} axes", max_rank));
    shape.push_back(extent);
  });
  return shape;
}

void LiteralReader::refuse_for_lack_of(std::string_view expected) const {
  input_.refuse(fmt::format("its header is malformed: expected {} at character {}", expected,
                            text_.size() - rest_.size() + 1));
}

void LiteralReader::skip_spaces() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
}

char LiteralReader::take_character() {
  if (rest_.empty()) refuse_for_lack_of("a string's end");
  const char next = rest_.front();
  rest_.remove_prefix(1);
  return next;
}

char32_t LiteralReader::read_escape() {
  switch (const char letter = take_character()) {
    case '\\':
    case '\'':
    case '"': return letter;
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'x': return read_hexadecimal(2);
    case 'u': return read_hexadecimal(4);
    case 'U': return read_hexadecimal(8);
    default: refuse_for_lack_of("an escape that Python writes");
  }
}

char32_t LiteralReader::read_hexadecimal(std::size_t digits) {
  const std::string_view text = rest_.substr(0, digits);
  std::uint32_t code = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), code, 16);
  if (error != std::errc() || std::cmp_less(end - text.begin(), digits) || code > 0x10ffff)
    refuse_for_lack_of("a character's code");
  rest_.remove_prefix(digits);
  return code;
}

std::string quoted(std::string_view text) {
  std::string literal = "'";
  for (const char next : text) {
    if (next == '\\' || next == '\'') literal += '\\';
    if (static_cast<unsigned char>(next) < ' ') {
      literal += fmt::format("\\x{:02x}", int{next});
    } else {
      literal += next;
    }
  }
  return literal + '\'';
}

}  // namespace kiln::io
