// The header of a .npy file, which describes the elements that follow it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/layout.hpp"
#include "io/input.hpp"
#include "io/npy_type.hpp"

namespace kiln::io {

struct NpyHeader {
  NpyType element;
  Shape shape;
  bool column_major = false;

  std::int64_t data_bytes() const { return element_count(shape) * itemsize(element.type); }
  /// For messages.
  std::string data_name() const;
  /// The shape of the row-major array that the data is.
  Shape stored_shape() const;
  /// The array within that data, with elements of `type`.
  Layout layout(DType type) const;
};

/// Leaves the input at the first element. If its size is known, it holds them all.
NpyHeader read_npy_header(Input& input);

/// The bytes with which NumPy starts a little-endian, row-major file; or `TypeError`.
std::string encode_npy_header(std::string_view operation, DType type, const Shape& shape);

}  // namespace kiln::io
