// Saving and loading several arrays as one of NumPy's .npz archives.
//
// Each array is a .npy file within a zip archive, so what <kiln/io.hpp> says holds for it too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/placement.hpp"

namespace kiln {
namespace detail::untyped {

KILN_API Handle load_npz(const std::filesystem::path& path, std::string_view name,
                         std::optional<DType> type, const Placement& placement);

}  // namespace detail::untyped

/// An archive's arrays, by their names without `.npy`.
using NamedArrays = std::map<std::string, AnyArray>;

/// NumPy's `savez` and `savez_compressed`.
enum class Compression : std::uint8_t { none, deflate };

/// Writes an archive under exactly this name, as in `save_npz("m.npz", {{"w", w}, {"b", b}})`. If
/// it fails, an existing file stays as it was. An empty or repeated name is a `ValueError`.
KILN_API void save_npz(const std::filesystem::path& path,
                       std::initializer_list<NamedArrays::value_type> arrays,
                       Compression compression = Compression::none);
KILN_API void save_npz(const std::filesystem::path& path, const NamedArrays& arrays,
                       Compression compression = Compression::none);

/// The arrays' names, in the archive's order. Members that are not .npy files are left out.
KILN_API std::vector<std::string> npz_names(const std::filesystem::path& path);

/// Reads every array. Throws `FormatError` if the archive is missing, malformed or corrupt.
KILN_API NamedArrays load_npz(const std::filesystem::path& path, const Placement& placement = {});

/// Reads one array alone. Throws `ValueError` if none has that name.
inline AnyArray load_npz(const std::filesystem::path& path, std::string_view name,
                         const Placement& placement = {}) {
  return AnyArray(detail::untyped::load_npz(path, name, std::nullopt, placement));
}

template <Element T>
Array<T> load_npz(const std::filesystem::path& path, std::string_view name,
                  const Placement& placement = {}) {
  return Array<T>(detail::untyped::load_npz(path, name, dtype_of<T>, placement));
}

}  // namespace kiln
