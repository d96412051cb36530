// Turns what the compiler knows of a C++ type into a record.
#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/format.hpp"
#include "core/record.hpp"
#include "kiln/detail/reflection.hpp"

namespace kiln::detail {
namespace {

/// GCC and Clang both end a template's signature with "T = name]".
std::string name_in(std::string_view signature) {
  constexpr std::string_view opening = "T = ";
  const std::size_t found = signature.find(opening);
  if (found == std::string_view::npos) return std::string(signature);
  const std::size_t start = found + opening.size();
  std::string name(signature.substr(start, signature.size() - 1 - start));
  for (const std::string_view noise : {"{anonymous}::", "(anonymous namespace)::"}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise))
      name.erase(at, noise.size());
  }
  return name;
}

std::string take_name(std::string_view& names) {
  names.remove_prefix(std::min(names.find_first_not_of(", "), names.size()));
  std::string name(names.substr(0, names.find_first_of(", ")));
  names.remove_prefix(name.size());
  return name;
}

Record outline(std::string name, Form form, const TypeFacts& facts) {
  return {std::move(name), form, facts.size, std::min(facts.alignment, 8)};
}

/// An object of all zeros but for one byte, which the standard library is asked to read.
class Specimen {
 public:
  Specimen(const TypeFacts& facts, Inspect inspect)
      : storage_(facts.size + facts.alignment), inspect_(inspect) {
    void* start = storage_.data();
    std::size_t room = storage_.size();
    object_ = static_cast<std::byte*>(std::align(facts.alignment, facts.size, start, room));
  }

  /// Where the payload is, if that byte acts as the selector; else -1.
  int payload_offset(int byte, int selector) const {
    object_[byte] = static_cast<std::byte>(selector);
    const Held held = inspect_(object_);
    object_[byte] = std::byte{0};
    if (std::cmp_not_equal(held.selector, selector) || held.payload == nullptr) return -1;
    return static_cast<int>(static_cast<const std::byte*>(held.payload) - object_);
  }

 private:
  std::vector<std::byte> storage_;
  std::byte* object_ = nullptr;
  Inspect inspect_;
};

/// Whether that byte alone selects each alternative; if so, their offsets are filled in.
bool try_selector(Record& record, const Specimen& specimen, int byte) {
  for (std::size_t position = 0; position < record.fields.size(); ++position) {
    Field& field = record.fields[position];
    field.offset = specimen.payload_offset(byte, selector_for(record, position));
    if (field.offset < 0 || (byte >= field.offset && byte < field.offset + field.size()))
      return false;
  }
  record.selector = byte;
  return true;
}

DType register_selected(Form form, const TypeFacts& facts, std::span<const DType> alternatives,
                        Inspect inspect) {
  const char* const word = form == Form::variant ? "variant" : "optional";
  Record record = outline(fmt::format("{}<{}>", word, fmt::join(alternatives, ", ")), form, facts);
  record.fields.reserve(alternatives.size());
  for (const DType type : alternatives) record.fields.push_back({.type = type});

  const Specimen specimen(facts, inspect);
  for (int byte = 0; byte < facts.size; ++byte) {
    if (try_selector(record, specimen, byte)) return register_record(std::move(record));
  }
  fail<TypeError>(
      "{}: this standard library does not store it as a payload and a selector byte; use a struct "
      "with a union and a tag",
      record.name);
}

}  // namespace

DType register_struct(const TypeFacts& facts, std::string_view names,
                      std::initializer_list<Part> members) {
  Form form = facts.is_union ? Form::union_ : Form::structure;
  if (facts.is_empty) form = Form::empty;
  Record record = outline(name_in(facts.signature), form, facts);
  record.fields.reserve(members.size());
  for (const Part& member : members)
    record.fields.push_back({take_name(names), member.type, member.offset, member.shape});
  return register_record(std::move(record));
}

DType register_variant(const TypeFacts& facts, std::initializer_list<DType> alternatives,
                       Inspect inspect) {
  return register_selected(Form::variant, facts, alternatives, inspect);
}

DType register_optional(const TypeFacts& facts, DType value, Inspect inspect) {
  return register_selected(Form::optional, facts, {&value, 1}, inspect);
}

}  // namespace kiln::detail
