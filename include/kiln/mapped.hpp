// Arrays over .npy files that are mapped into memory, and are not read until they are used.
#pragma once

#include <filesystem>
#include <optional>

#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/placement.hpp"

namespace kiln {
namespace detail::untyped {

KILN_API Handle load_mapped(const std::filesystem::path& path, std::optional<DType> type,
                            const Placement& placement);

}  // namespace detail::untyped

/// Like `load`, but the array is the file's own pages, as if given to `wrap_host`. It is read-only,
/// unless the placement gives another access: then writes reach the file by `synchronize(array)`,
/// or when the last handle is dropped. Nobody may shorten the file meanwhile.
///
/// Nothing is converted, so a big-endian file is a `FormatError`.
inline AnyArray load_mapped(const std::filesystem::path& path, const Placement& placement = {}) {
  return AnyArray(detail::untyped::load_mapped(path, std::nullopt, placement));
}

/// Throws `TypeError` unless the file holds `T`s, laid out as they are in C++.
template <Element T>
Array<T> load_mapped(const std::filesystem::path& path, const Placement& placement = {}) {
  return Array<T>(detail::untyped::load_mapped(path, dtype_of<T>, placement));
}

}  // namespace kiln
