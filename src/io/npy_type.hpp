// Element types as .npy headers describe them: a code such as '<f4', or a list of fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/python_literal.hpp"
#include "kiln/dtype.hpp"

namespace kiln::io {

struct NpyType {
  DType type = DType::bool_;
  bool big_endian = false;
  /// One for each of a record's fields; or none, if all are little-endian.
  std::vector<NpyType> fields;
};

NpyType read_npy_type(LiteralReader& reader);

/// Throws `TypeError` unless NumPy has such a type.
void check_npy_type(std::string_view operation, DType type);

/// The little-endian description of a type that NumPy has.
std::string describe_npy_type(DType type);

}  // namespace kiln::io
