// Spells structs as NumPy spells structured elements, and unions by what they hold.
#include "io/record_words.hpp"

#include <algorithm>

#include "core/format.hpp"
#include "core/layout.hpp"
#include "core/record.hpp"
#include "io/text.hpp"
#include "io/words.hpp"

namespace kiln::io {
namespace {

using Words = std::vector<std::string>;
using Bytes = std::span<const std::byte>;

Words words_of(DType type, Bytes items, Spelling spelling) {
  if (items.empty()) return {};
  if (is_record(type)) return record_words(type, items, spelling);
  const bool stands_alone = is_floating(type) ? spelling != Spelling::aligned
                                              : is_bool(type) && spelling == Spelling::scalar;
  if (!stands_alone) return aligned_words(type, items);
  Words words;
  for (std::size_t start = 0; start < items.size(); start += itemsize(type))
    words.push_back(scalar_word(type, items.subspan(start, itemsize(type))));
  return words;
}

/// The words of a field's items, in each element for which `is_wanted`.
Words field_words(const Record& record, const Field& field, Bytes elements, Spelling spelling,
                  const auto& is_wanted) {
  std::vector<std::byte> items;
  for (std::size_t start = 0; start < elements.size(); start += record.size) {
    if (!is_wanted(elements.subspan(start))) continue;
    const Bytes bytes = elements.subspan(start + field.offset, field.size());
    items.insert(items.end(), bytes.begin(), bytes.end());
  }
  if (spelling == Spelling::scalar && !field.shape.empty()) spelling = Spelling::scalar_in_list;
  return words_of(field.type, items, spelling);
}

/// A member's items as nested lists, from that axis on.
std::string list_of(std::span<const std::string> items, const Shape& shape, std::size_t axis) {
  if (axis == shape.size()) return items.front();
  const std::int64_t extent = shape[axis];
  Words parts;
  for (std::int64_t i = 0; i < extent; ++i) {
    if (i == edge_items && is_summarised(shape, axis)) {
      parts.emplace_back("...");
      i = extent - edge_items;
    }
    const std::size_t step = items.size() / extent;
    parts.push_back(list_of(items.subspan(i * step, step), shape, axis + 1));
  }
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

Words tuple_words(const Record& record, Bytes elements, Spelling spelling) {
  Words words(elements.size() / record.size, "(");
  for (const Field& field : record.fields) {
    const Words items = field_words(record, field, elements, spelling, [](Bytes) { return true; });
    const std::size_t count = element_count(field.shape);
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (&field != &record.fields.front()) words[i] += ", ";
      words[i] += list_of(std::span(items).subspan(i * count, count), field.shape, 0);
    }
  }
  for (std::string& word : words) word += record.fields.size() == 1 ? ",)" : ")";
  return words;
}

Words held_words(const Record& record, Bytes elements, Spelling spelling) {
  // Only `reinterpret` can make a variant that holds nothing.
  Words words(elements.size() / record.size, record.form == Form::optional ? "None" : "?");
  for (std::size_t position = 0; position < record.fields.size(); ++position) {
    const auto holds = [&](Bytes element) {
      return std::to_integer<int>(element[record.selector]) == selector_for(record, position);
    };
    Words held = field_words(record, record.fields[position], elements, spelling, holds);
    auto next = held.begin();
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (holds(elements.subspan(i * record.size))) words[i] = std::move(*next++);
    }
  }
  align_right(words, 0);
  return words;
}

Words byte_words(const Record& record, Bytes elements) {
  Words words(elements.size() / record.size, "b'");
  for (std::size_t i = 0; i < elements.size(); ++i)
    words[i / record.size] += fmt::format("\\x{:02X}", std::to_integer<int>(elements[i]));
  for (std::string& word : words) word += '\'';
  return words;
}

}  // namespace

Words record_words(DType type, Bytes elements, Spelling spelling) {
  const Record& record = record_of(type);
  if (record.selector >= 0) return held_words(record, elements, spelling);
  if (record.fields.empty() && record.form != Form::empty) return byte_words(record, elements);
  return tuple_words(record, elements, spelling);
}

}  // namespace kiln::io
