// Parses and writes the header of a .npy file: a signature, a length and a Python dictionary.
#include "io/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>

#include "core/format.hpp"
#include "core/layout.hpp"

namespace kiln::io {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr std::int64_t longest_header = 10'000;  // As in NumPy.

/// NumPy's kind and size, such as "f4".
std::string type_code(DType type) {
  char kind = 'f';
  if (is_bool(type)) kind = 'b';
  if (is_signed_integer(type)) kind = 'i';
  if (is_unsigned_integer(type)) kind = 'u';
  if (is_complex(type)) kind = 'c';
  return fmt::format("{}{}", kind, itemsize(type));
}

std::string_view describe_unsupported(std::string_view code) {
  switch (code.empty() ? ' ' : code.front()) {
    case 'O': return "pickled Python objects";
    case 'S':
    case 'U': return "text";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "raw bytes";
    default: return "elements of an unsupported type";
  }
}

class DictionaryParser {
 public:
  DictionaryParser(std::string_view text, const InputFile& file)
      : text_(text), rest_(text), file_(file) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    parse_items("}", [&] {
      const std::string_view key = parse_string();
      if (!keys.insert(key).second) file_.refuse(fmt::format("its header repeats {:?}", key));
      expect(":");
      parse_value_of(key);
    });
    skip_spaces();
    if (!rest_.empty()) refuse_for_lack_of("nothing more");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) file_.refuse(fmt::format("its header lacks {:?}", key));
    }
    return header_;
  }

 private:
  void parse_value_of(std::string_view key) {
    if (key == "descr") {
      parse_type();
    } else if (key == "fortran_order") {
      header_.column_major = accept("True");
      if (!header_.column_major && !accept("False")) refuse_for_lack_of("True or False");
    } else if (key == "shape") {
      expect("(");
      parse_items(")", [&] { parse_extent(); });
    } else {
      file_.refuse(fmt::format("its header has the unknown key {:?}", key));
    }
  }

  void parse_type() {
    if (accept("[")) file_.refuse("it holds a structured array; save each field to its own file");
    const std::string_view description = parse_string();
    header_.big_endian = description.starts_with('>');
    const std::string_view code = description.substr(description.find_first_of("<>|=") == 0);
    for (int index = 0; index < detail::dtype_count; ++index) {
      header_.type = static_cast<DType>(index);
      if (header_.type != DType::bfloat16 && type_code(header_.type) == code) return;
    }
    file_.refuse(fmt::format(
        "it holds {} ({:?}); convert them to bool, or to integers, floats or complex numbers with "
        "parts of up to 64 bits",
        describe_unsupported(code), description));
  }

  void parse_extent() {
    skip_spaces();
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
    if (error != std::errc() || extent < 0) refuse_for_lack_of("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(end - rest_.begin());
    accept("L");  // Python 2 wrote it.
    if (header_.shape.size() == max_rank) {
      file_.refuse(fmt::format("its array has more than {} axes", max_rank));
    }
    header_.shape.push_back(extent);
  }

  std::string_view parse_string() {
    skip_spaces();
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (end == std::string_view::npos) refuse_for_lack_of("a string");
    const std::string_view contents = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return contents;
  }

  /// Items between commas, with an optional last comma, and then `closing`.
  void parse_items(std::string_view closing, const auto& parse_item) {
    while (!accept(closing)) {
      parse_item();
      if (!accept(",")) return expect(closing);
    }
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse_for_lack_of(fmt::format("'{}'", token));
  }

  [[noreturn]] void refuse_for_lack_of(std::string_view expected) const {
    file_.refuse(fmt::format("its header is malformed: expected {} at character {}", expected,
                             text_.size() - rest_.size() + 1));
  }

  std::string_view text_;
  std::string_view rest_;
  const InputFile& file_;
  NpyHeader header_;
};

void read_signature(InputFile& file) {
  if (file.remaining_bytes() == 0) file.refuse("it is empty");
  const std::string start =
      file.read_text(std::min(file.remaining_bytes(), std::ssize(signature)), "the signature");
  if (start.starts_with("PK")) file.refuse("it is a zip archive, such as .npz; unzip it first");
  if (start != signature) file.refuse("it is not a .npy file, as it lacks NumPy's signature");
}

std::int64_t read_little_endian(InputFile& file, int bytes, std::string_view part) {
  std::int64_t value = 0;
  int shift = 0;
  for (const char byte : file.read_text(bytes, part)) {
    value |= std::int64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

NpyHeader read_npy_header(InputFile& file) {
  read_signature(file);
  const std::int64_t major = read_little_endian(file, 1, "the version");
  const std::int64_t minor = read_little_endian(file, 1, "the version");
  if (major < 1 || major > 3 || minor != 0) {
    file.refuse(fmt::format("its format has version {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::int64_t length = read_little_endian(file, major == 1 ? 2 : 4, "the header's length");
  if (length > longest_header) {
    file.refuse(fmt::format("its header claims {} bytes; the most is {}", length, longest_header));
  }

  const std::string text = file.read_text(length, "the header");
  NpyHeader header = DictionaryParser(text, file).parse();
  try {
    check_shape("load", header.shape, header.type);
  } catch (const ShapeError&) {
    file.refuse(fmt::format("its shape {} is too large for any array", header.shape));
  }
  file.require(element_count(header.shape) * itemsize(header.type),
               fmt::format("{} data of shape {}", header.type, header.shape));
  return header;
}

std::string encode_npy_header(DType type, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  // NumPy leaves room for the first extent to grow to this many digits in place.
  constexpr std::size_t growth_digits = 21;

  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                                 itemsize(type) == 1 ? '|' : '<', type_code(type), shape);
  if (!shape.empty()) text.append(growth_digits - fmt::formatted_size("{}", shape[0]), ' ');
  const std::size_t preamble = signature.size() + 4;
  text.append(alignment - (preamble + text.size() + 1) % alignment, ' ');
  text += '\n';

  // No shape is long enough to need a later version.
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(signature) + version_and_length + text;
}

}  // namespace kiln::io
