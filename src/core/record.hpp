// Element types that are made of others: structs and unions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kiln/dtype.hpp"
#include "kiln/shape.hpp"

namespace kiln {

/// A number within an element. Kernels hold an element as its leaves, and move no other bytes.
struct Leaf {
  DType type = DType::bool_;
  int offset = 0;
};

struct Field {
  std::string name;
  DType type = DType::bool_;
  int offset = 0;
  Shape shape;  ///< Of a member that is an array.

  /// In bytes.
  int size() const;

  friend bool operator==(const Field&, const Field&) = default;
};

enum class Form : std::uint8_t {
  tuple,      ///< Several results of one function.
  structure,  ///< One that nobody has described has no fields.
  stored,     ///< A file's struct, which stands for any `structure` of its layout.
  empty,      ///< A struct without members, such as `std::monostate`.
  union_,
  variant,   ///< Its fields are the alternatives.
  optional,  ///< Its one field is the value.
};

struct Record {
  std::string name;
  Form form = Form::tuple;
  int size = 0;
  int alignment = 1;  ///< At most 8.
  std::vector<Field> fields;
  int selector = -1;  ///< The byte that says what a variant or an optional holds.

  friend bool operator==(const Record&, const Record&) = default;
};

/// What the selector holds when that field does.
inline int selector_for(const Record& record, std::size_t position) {
  return record.form == Form::optional ? 1 : static_cast<int>(position);
}

/// Equal records give one type, which lasts until the process ends.
DType register_record(Record record);
const Record& record_of(DType type);

/// A record of unnamed fields, laid out as a struct would be.
DType tuple_type(std::span<const DType> fields);

/// The unsigned integer of 1, 2, 4 or 8 bytes.
DType word_type(int size);

/// In order of offset. A number is its own only leaf, and a tuple has those of its fields. Other
/// records' leaves cover all their bytes: what is not an aligned field of its own is words.
std::span<const Leaf> leaves_of(DType type);

/// What divides the address of an element whose leaves are all aligned.
int alignment_of(DType type);

/// Where the leaves of a `part`, at that byte of a `whole`, start among the whole's leaves; or -1
/// if they are not among them, even as the same bits.
int find_leaves(DType whole, DType part, int offset);

/// Whether the type or one of its fields, at any depth, is `float64` or `complex128`.
bool has_float64(DType type);

/// Whether the field shares a byte with another of the record's.
bool is_overlapped(const Record& record, const Field& field);

/// Whether the types differ at most in their own and their nested records' names.
bool same_layout(DType a, DType b);

}  // namespace kiln
