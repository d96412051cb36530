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

  friend bool operator==(const Field&, const Field&) = default;
};

struct Record {
  std::string name;
  int size = 0;
  int alignment = 1;
  std::vector<Field> fields;

  friend bool operator==(const Record&, const Record&) = default;
};

/// Equal records give one type, which lasts until the process ends.
DType register_record(Record record);
const Record& record_of(DType type);

/// A record of unnamed fields, laid out as a struct would be.
DType tuple_type(std::span<const DType> fields);

/// In order of offset. A number is its own only leaf.
std::span<const Leaf> leaves_of(DType type);

/// What divides the address of an element whose leaves are all aligned.
int alignment_of(DType type);

/// Where the leaves of a `part`, at that byte of a `whole`, start among the whole's leaves; or -1
/// if they are not among them, even as the same bits.
int find_leaves(DType whole, DType part, int offset);

}  // namespace kiln
