// Arrays as the bytes of .npy files, wherever those are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "io/input.hpp"
#include "io/npy_header.hpp"
#include "kiln/array.hpp"

namespace kiln::io {

/// The header for the array; throws unless it can be saved.
std::string npy_header_of(std::string_view operation, const AnyArray& array);

/// What follows that header. Padding is zero, so that equal arrays give equal files.
class NpyData {
 public:
  /// Computes the array.
  NpyData(std::string_view operation, const AnyArray& array);

  /// A few megabytes, which last until the next call; none at the end.
  std::span<const std::byte> next();

 private:
  std::string_view operation_;
  detail::Handle dense_;
  std::int64_t done_ = 0;  ///< In elements.
  Staging part_;
};

/// The type that the file's elements will have; throws `TypeError` if it cannot be `wanted`.
DType loaded_type(const Input& input, const NpyHeader& header, std::optional<DType> wanted);

/// Reads one array, and nothing beyond it.
detail::Handle read_npy(Input& input, std::optional<DType> wanted, const Placement& placement);

}  // namespace kiln::io
