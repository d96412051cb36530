// Arrays as the bytes of .npy files, wherever those are kept.
#pragma once

#include <optional>
#include <string_view>

#include "io/input.hpp"
#include "io/npy_header.hpp"
#include "kiln/array.hpp"

namespace kiln::io {

/// The header for the array; throws unless it can be saved.
std::string npy_header_of(std::string_view operation, const AnyArray& array);

/// What follows that header. Padding is zero, so that equal arrays give equal files.
Staging npy_data_of(std::string_view operation, const AnyArray& array);

/// The type that the file's elements will have; throws `TypeError` if it cannot be `wanted`.
DType loaded_type(const Input& input, const NpyHeader& header, std::optional<DType> wanted);

/// Reads one array, and nothing beyond it.
detail::Handle read_npy(Input& input, std::optional<DType> wanted, const Placement& placement);

}  // namespace kiln::io
