// Element types as .npy headers describe them: a code such as '<f4', or a list of fields.
#include "io/npy_type.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/format.hpp"
#include "core/layout.hpp"
#include "core/record.hpp"

namespace kiln::io {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::int64_t largest_element = std::numeric_limits<int>::max();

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
    default: return "elements of an unsupported type";
  }
}

/// The widest of the allowed alignments that every element of a dense array keeps.
int alignment_within(int size, int allowed) { return std::min(size & -size, allowed); }

/// The size in a code such as "V12", or 0.
int raw_size(std::string_view code) {
  int size = 0;
  if (!code.starts_with('V')) return 0;
  const bool is_whole = std::from_chars(code.begin() + 1, code.end(), size).ptr == code.end();
  return is_whole ? std::max(size, 0) : 0;
}

NpyType read_code(LiteralReader& reader) {
  const std::string description = reader.read_string();
  const std::string code = description.substr(description.find_first_of("<>|=") == 0);
  for (int index = 0; index < detail::dtype_count; ++index) {
    const auto type = static_cast<DType>(index);
    if (type != DType::bfloat16 && type_code(type) == code)
      return {type, description.starts_with('>') && itemsize(type) > 1};
  }
  if (const int size = raw_size(code); size > 0) {
    return {register_record(
        {fmt::format("bytes({})", size), Form::stored, size, alignment_within(size, 8)})};
  }
  reader.input().refuse(fmt::format(
      "it holds {} ({:?}); convert them to bool, or to integers, floats or complex numbers with "
      "parts of up to 64 bits",
      describe_unsupported(code), description));
}

/// A name, or a title and a name.
std::string read_name(LiteralReader& reader) {
  if (!reader.accept("(")) return reader.read_string();
  std::string name;
  reader.read_items(")", [&] { name = reader.read_string(); });
  return name;
}

std::string name_of(const std::vector<Field>& fields) {
  std::vector<std::string> parts;
  parts.reserve(fields.size());
  for (const Field& field : fields) {
    parts.push_back(fmt::format("{}: {}", field.name, field.type));
    for (const std::int64_t extent : field.shape) parts.back() += fmt::format("[{}]", extent);
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

class StructReader {
 public:
  StructReader(LiteralReader& reader, int depth) : reader_(reader), depth_(depth) {}

  /// Follows the opening bracket.
  NpyType read() && {
    if (depth_ == deepest_nesting) refuse(fmt::format("nest over {} deep", deepest_nesting));
    reader_.read_items("]", [&] { read_field(); });
    if (record_.size == 0) refuse("have no bytes");
    record_.name = name_of(record_.fields);
    record_.alignment = alignment_within(record_.size, record_.alignment);
    return {register_record(std::move(record_)), false, std::move(orders_)};
  }

 private:
  void read_field() {
    reader_.expect("(");
    Field field{.name = read_name(reader_), .offset = record_.size};
    reader_.expect(",");
    NpyType item =
        reader_.accept("[") ? StructReader(reader_, depth_ + 1).read() : read_code(reader_);
    field.type = item.type;
    if (!reader_.accept(",")) {
      reader_.expect(")");
    } else {
      reader_.read_items(")", [&] { field.shape = reader_.read_shape(); });
    }
    grow_by(field);
    if (field.name.empty()) {
      if (is_record(field.type) && record_of(field.type).fields.empty()) return;  // Padding.
      refuse("have a field without a name");
    }
    if (std::ranges::count(record_.fields, field.name, &Field::name) != 0)
      refuse(fmt::format("repeat the field {:?}", field.name));
    record_.alignment = std::max(record_.alignment, alignment_of(field.type));
    record_.fields.push_back(std::move(field));
    orders_.push_back(std::move(item));
  }

  void grow_by(const Field& field) {
    // Zero extents count as 1, so that the other extents' strides are bounded too.
    std::int64_t bound = itemsize(field.type);
    for (const std::int64_t extent : field.shape) {
      bound = std::min(bound, largest_element + 1) *
              std::clamp<std::int64_t>(extent, 1, largest_element + 1);
    }
    if (bound > largest_element - record_.size) refuse("are too large, at 2 GiB or more each");
    record_.size += field.size();
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    reader_.input().refuse(fmt::format("its structured elements {}", fault));
  }

  LiteralReader& reader_;
  int depth_;
  Record record_{.form = Form::stored};
  std::vector<NpyType> orders_;
};

}  // namespace

NpyType read_npy_type(LiteralReader& reader) {
  return reader.accept("[") ? StructReader(reader, 0).read() : read_code(reader);
}

void check_npy_type(std::string_view operation, DType type) {
  if (type == DType::bfloat16) {
    fail<TypeError>("{}: .npy files have no bfloat16; astype<float>(array) keeps every value",
                    operation);
  }
  if (!is_record(type)) return;
  const Record& record = record_of(type);
  const auto overlaps = [&](const Field& field) { return is_overlapped(record, field); };
  if (record.form >= Form::union_ || std::ranges::any_of(record.fields, overlaps)) {
    fail<TypeError>(
        "{}: .npy files have no unions, such as {}; store its parts, from field, holds and get, "
        "or its bytes, from reinterpret",
        operation, type);
  }
  for (const Field& field : record.fields) check_npy_type(operation, field.type);
}

std::string describe_npy_type(DType type) {
  if (!is_record(type))
    return fmt::format("'{}{}'", itemsize(type) == 1 ? '|' : '<', type_code(type));
  std::vector<Field> fields = record_of(type).fields;
  if (fields.empty()) return fmt::format("'|V{}'", itemsize(type));

  std::ranges::sort(fields, {},
                    [](const Field& each) { return std::pair(each.offset, each.size()); });
  std::vector<std::string> items;
  int end = 0;
  const auto pad_to = [&](int offset) {
    if (offset > end) items.push_back(fmt::format("('', '|V{}')", offset - end));
  };
  for (const Field& field : fields) {
    pad_to(field.offset);
    const std::string shape = field.shape.empty() ? "" : fmt::format(", {}", field.shape);
    items.push_back(
        fmt::format("({}, {}{})", io::quoted(field.name), describe_npy_type(field.type), shape));
    end = field.offset + field.size();
  }
  pad_to(itemsize(type));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace kiln::io
