// Brings a file's elements into the byte order and the layout of an array's.
#pragma once

#include <string>
#include <string_view>

#include "io/input.hpp"
#include "io/npy_type.hpp"

namespace kiln::io {

/// Why a file's structs cannot become the `wanted` ones; empty if their fields have the same names,
/// types and shapes, in whatever places.
std::string field_difference(DType stored, DType wanted);

bool is_little_endian(const NpyType& stored);

/// Converts the elements in place to a type with the same fields. They become little-endian, their
/// bools 0 or 1, and their padding zero.
void rearrange(std::string_view operation, Staging& elements, const NpyType& stored, DType wanted);

}  // namespace kiln::io
