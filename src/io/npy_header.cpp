// Parses and writes the header of a .npy file: a signature, a length and a Python dictionary.
#include "io/npy_header.hpp"

#include <algorithm>
#include <set>

#include "core/format.hpp"

namespace kiln::io {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
/// Tens of thousands of fields.
constexpr std::int64_t longest_header = 1 << 20;

Shape reversed(Shape shape) {
  std::ranges::reverse(shape);
  return shape;
}

void read_value(LiteralReader& reader, const std::string& key, NpyHeader& header) {
  if (key == "descr") {
    header.element = read_npy_type(reader);
  } else if (key == "fortran_order") {
    header.column_major = reader.accept("True");
    if (!header.column_major && !reader.accept("False")) reader.refuse_for_lack_of("True or False");
  } else if (key == "shape") {
    header.shape = reader.read_shape();
  } else {
    reader.input().refuse(fmt::format("its header has the unknown key {:?}", key));
  }
}

NpyHeader read_dictionary(LiteralReader reader) {
  NpyHeader header;
  std::set<std::string> keys;
  reader.expect("{");
  reader.read_items("}", [&] {
    const std::string key = reader.read_string();
    if (!keys.insert(key).second)
      reader.input().refuse(fmt::format("its header repeats {:?}", key));
    reader.expect(":");
    read_value(reader, key, header);
  });
  reader.expect_end();
  for (const std::string key : {"descr", "fortran_order", "shape"}) {
    if (!keys.contains(key)) reader.input().refuse(fmt::format("its header lacks {:?}", key));
  }
  return header;
}

void read_signature(Input& input) {
  const std::string start = input.read_at_most(std::ssize(signature));
  if (start.empty()) input.refuse("it is empty");
  if (start.starts_with("PK")) input.refuse("it is a zip archive, such as .npz; use load_npz");
  if (start != signature) input.refuse("it is not a .npy file, as it lacks NumPy's signature");
}

std::int64_t read_little_endian(Input& input, int bytes, std::string_view part) {
  std::int64_t value = 0;
  int shift = 0;
  for (const char byte : input.read_text(bytes, part)) {
    value |= std::int64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return value;
}

}  // namespace

std::string NpyHeader::data_name() const {
  return fmt::format("{} data of shape {}", element.type, shape);
}

Shape NpyHeader::stored_shape() const { return column_major ? reversed(shape) : shape; }

Layout NpyHeader::layout(DType type) const {
  const Strides strides = row_major_strides(stored_shape(), itemsize(type));
  return {type, shape, column_major ? reversed(strides) : strides};
}

NpyHeader read_npy_header(Input& input) {
  read_signature(input);
  const std::int64_t major = read_little_endian(input, 1, "the version");
  const std::int64_t minor = read_little_endian(input, 1, "the version");
  if (major < 1 || major > 3 || minor != 0) {
    input.refuse(fmt::format("its format has version {}.{}, not 1.0, 2.0 or 3.0", major, minor));
  }
  const std::int64_t length = read_little_endian(input, major == 1 ? 2 : 4, "the header's length");
  if (length > longest_header) {
    input.refuse(fmt::format("its header claims {} bytes; the most is {}", length, longest_header));
  }

  const std::string text = input.read_text(length, "the header");
  // The newline that should end the header would be read as data, and shift all the rest.
  if (text.ends_with('\r')) input.refuse("its line ends were converted; copy it again as binary");
  NpyHeader header = read_dictionary({text, major == 3 ? Encoding::utf8 : Encoding::latin1, input});
  try {
    check_shape(input.operation(), header.shape, header.element.type);
  } catch (const ShapeError&) {
    input.refuse(fmt::format("its shape {} is too large for any array", header.shape));
  }
  input.require(header.data_bytes(), header.data_name());
  return header;
}

std::string encode_npy_header(std::string_view operation, DType type, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  // NumPy leaves room for the first extent to grow to this many digits in place.
  constexpr std::size_t growth_digits = 21;

  check_npy_type(operation, type);
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}, }}",
                                 describe_npy_type(type), shape);
  if (!shape.empty()) text.append(growth_digits - fmt::formatted_size("{}", shape[0]), ' ');
  // Only version 3.0 is UTF-8, and only in 1.0 does the length take two bytes and not four.
  const bool is_ascii = std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
  std::string preamble(signature);
  const auto padding = [&](std::size_t length_bytes) {
    return alignment - (signature.size() + 2 + length_bytes + text.size() + 1) % alignment;
  };
  const bool is_short = text.size() + padding(2) + 1 <= UINT16_MAX;
  const char major = is_ascii ? (is_short ? '\1' : '\2') : '\3';
  preamble += {major, '\0'};
  const std::size_t length_bytes = major == 1 ? 2 : 4;
  text.append(padding(length_bytes), ' ');
  text += '\n';
  if (std::ssize(text) > longest_header) {
    fail<TypeError>("{}: the fields of {} need a header of {} bytes, and the most is {}", operation,
                    type, text.size(), longest_header);
  }
  for (std::size_t byte = 0; byte < length_bytes; ++byte)
    preamble += static_cast<char>(text.size() >> 8 * byte);
  return preamble + text;
}

}  // namespace kiln::io
