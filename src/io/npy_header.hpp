// The header of a .npy file, which describes the elements that follow it.
#pragma once

#include <cstdint>
#include <string>

#include "io/file.hpp"
#include "kiln/dtype.hpp"
#include "kiln/shape.hpp"

namespace kiln::io {

struct NpyHeader {
  DType type = DType::bool_;
  Shape shape;
  bool big_endian = false;
  bool column_major = false;
};

/// Leaves the file at the first element, having checked that it holds them all.
NpyHeader read_npy_header(InputFile& file);

/// The bytes with which NumPy starts a little-endian, row-major file. Not for `bfloat16`.
std::string encode_npy_header(DType type, const Shape& shape);

}  // namespace kiln::io
