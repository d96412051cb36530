// Reads and writes the pieces of Python literals that .npy headers are made of.
#pragma once

#include <string>
#include <string_view>

#include "io/input.hpp"
#include "kiln/shape.hpp"

namespace kiln::io {

enum class Encoding : std::uint8_t { latin1, utf8 };

/// Each step skips white space first. What is malformed is refused as the input's header.
class LiteralReader {
 public:
  LiteralReader(std::string_view text, Encoding encoding, const Input& input)
      : text_(text), rest_(text), encoding_(encoding), input_(input) {}

  const Input& input() const { return input_; }

  bool accept(std::string_view token);
  void expect(std::string_view token);
  void expect_end();

  /// In UTF-8.
  std::string read_string();
  /// A tuple of extents.
  Shape read_shape();

  /// Items between commas, with an optional last comma, and then `closing`.
  void read_items(std::string_view closing, const auto& read_item) {
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) return expect(closing);
    }
  }

  [[noreturn]] void refuse_for_lack_of(std::string_view expected) const;

 private:
  void skip_spaces();
  char take_character();
  char32_t read_escape();
  char32_t read_hexadecimal(std::size_t digits);

  std::string_view text_;
  std::string_view rest_;
  Encoding encoding_;
  const Input& input_;
};

/// UTF-8 text as a Python string literal.
std::string quoted(std::string_view text);

}  // namespace kiln::io
