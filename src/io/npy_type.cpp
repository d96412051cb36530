// Element types as .npy headers describe them: a code such as '<f4', or a list of fields.
#include "io/npy_type.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <set>

#include "core/format.hpp"
#include "core/layout.hpp"
#include "core/record.hpp"

namespace kiln::io {
namespace {

constexpr int deepest_nesting = 32;
constexpr std::size_t most_records = 256;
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

std::string_view without_order(std::string_view description) {
  return description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
}

/// The records of one header. The process keeps them for ever, so a file may bring only so many.
class Records {
 public:
  explicit Records(const Input& input) : input_(input) {}

  DType add(Record record) {
    DType type{};
    try {
      type = register_record(std::move(record));
    } catch (const TypeError&) {
      input_.refuse("this process has read as many types of struct from files as it can keep");
    }
    types_.insert(type);
    if (types_.size() > most_records)
      input_.refuse(fmt::format("its elements have over {} types of struct", most_records));
    return type;
  }

 private:
  const Input& input_;
  std::set<DType> types_;
};

NpyType type_of_code(const std::string& description, const Input& input, Records& records) {
  const std::string_view code = without_order(description);
  for (int index = 0; index < detail::dtype_count; ++index) {
    const auto type = static_cast<DType>(index);
    if (type != DType::bfloat16 && type_code(type) == code)
      return {type, description.starts_with('>') && itemsize(type) > 1};
  }
  if (const int size = raw_size(code); size > 0) {
    return {records.add(
        {fmt::format("bytes({})", size), Form::stored, size, alignment_within(size, 8)})};
  }
  input.refuse(fmt::format(
      "it holds {} ({:?}); convert them to bool, or to integers, floats or complex numbers with "
      "parts of up to 64 bits",
      describe_unsupported(code), description.substr(0, 40)));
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
  StructReader(LiteralReader& reader, Records& records, int depth)
      : reader_(reader), records_(records), depth_(depth) {}

  /// Follows the opening bracket.
  NpyType read() && {
    check_depth(depth_);
    reader_.read_items("]", [&] { read_field(); });
    if (record_.size == 0) refuse("have no bytes");
    record_.name = name_of(record_.fields);
    record_.alignment = alignment_within(record_.size, record_.alignment);
    return {records_.add(std::move(record_)), false, std::move(orders_)};
  }

 private:
  void read_field() {
    reader_.expect("(");
    Field field{.name = read_name(reader_), .offset = record_.size};
    reader_.expect(",");
    NpyType item = read_type_and_shape(field, depth_ + 1);
    field.type = item.type;
    grow_by(field);
    if (field.name.empty()) return;  // Padding.
    if (!names_.insert(field.name).second) refuse(fmt::format("repeat the field {:?}", field.name));
    record_.alignment = std::max(record_.alignment, alignment_of(field.type));
    record_.fields.push_back(std::move(field));
    orders_.push_back(std::move(item));
  }

  /// Up to the closing parenthesis. The extents go before those that the field has already.
  NpyType read_type_and_shape(Field& field, int depth) {
    check_depth(depth - 1);
    // An array of arrays is a type and a shape within another pair.
    NpyType item =
        reader_.accept("(") ? read_type_and_shape(field, depth + 1) : read_type(field, depth);
    Shape shape;
    if (reader_.accept(",")) {
      reader_.read_items(")", [&] { shape = reader_.read_shape(); });
    } else {
      reader_.expect(")");
    }
    if (shape.size() + field.shape.size() > max_rank)
      refuse(fmt::format("have a field of more than {} axes", max_rank));
    for (const std::int64_t extent : field.shape) shape.push_back(extent);
    field.shape = std::move(shape);
    return item;
  }

  /// Padding is taken for an array of bytes, so that it needs no type of its own.
  NpyType read_type(Field& field, int depth) {
    if (!field.name.empty()) {
      if (reader_.accept("[")) return StructReader(reader_, records_, depth).read();
      return type_of_code(reader_.read_string(), reader_.input(), records_);
    }
    const int padding = reader_.accept("[") ? 0 : raw_size(without_order(reader_.read_string()));
    if (padding == 0) refuse("have a field without a name");
    field.shape = {padding};
    return {DType::uint8};
  }

  void check_depth(int depth) const {
    if (depth >= deepest_nesting) refuse(fmt::format("nest over {} deep", deepest_nesting));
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
  Records& records_;
  int depth_;
  std::set<std::string> names_;
  Record record_{.form = Form::stored};
  std::vector<NpyType> orders_;
};

}  // namespace

NpyType read_npy_type(LiteralReader& reader) {
  Records records(reader.input());
  if (reader.accept("[")) return StructReader(reader, records, 0).read();
  return type_of_code(reader.read_string(), reader.input(), records);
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
