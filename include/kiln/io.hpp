// Saving and loading arrays as NumPy's .npy files, and printing them as NumPy does.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>

#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/placement.hpp"

namespace kiln {
namespace detail::untyped {

KILN_API Handle load(const std::filesystem::path& path, std::optional<DType> type,
                     const Placement& placement);
KILN_API Handle load(std::istream& stream, std::optional<DType> type, const Placement& placement);

}  // namespace detail::untyped

/// Writes a row-major .npy file under exactly this name. If it fails, it throws `FormatError`, and
/// an existing file stays as it was. Structs become NumPy's structured types, with zeros for
/// padding. NumPy has no `bfloat16` and no unions, so those are a `TypeError`.
KILN_API void save(const std::filesystem::path& path, const AnyArray& array);

/// Writes the same bytes to a binary stream, and flushes it. Several arrays may follow each other.
KILN_API void save(std::ostream& stream, const AnyArray& array);

/// Reads a .npy file of any version, byte order and axis order. Throws `FormatError` if it is
/// missing or malformed, or holds a type that kiln lacks.
inline AnyArray load(const std::filesystem::path& path, const Placement& placement = {}) {
  return AnyArray(detail::untyped::load(path, std::nullopt, placement));
}

/// Converts nothing: throws `TypeError` unless the file holds `T`s. A struct's fields must have the
/// same names, types and shapes, but may lie elsewhere in the file's elements.
template <Element T>
Array<T> load(const std::filesystem::path& path, const Placement& placement = {}) {
  return Array<T>(detail::untyped::load(path, dtype_of<T>, placement));
}

/// Reads one array from a binary stream, and leaves it just after that array.
inline AnyArray load(std::istream& stream, const Placement& placement = {}) {
  return AnyArray(detail::untyped::load(stream, std::nullopt, placement));
}

template <Element T>
Array<T> load(std::istream& stream, const Placement& placement = {}) {
  return Array<T>(detail::untyped::load(stream, dtype_of<T>, placement));
}

/// Prints what NumPy's `str()` prints. Of over 1,000 elements, it fetches and shows only the edges.
KILN_API std::ostream& operator<<(std::ostream& out, const AnyArray& array);

/// What NumPy's `repr()` gives, such as `array([1., 2.], dtype=float32)`, and the device unless
/// that is the CPU.
KILN_API std::string repr(const AnyArray& array);

}  // namespace kiln
