// One ordinary .npy file, of which each rank reads or writes its own part through MPI-IO.
//
// These are collective, and every rank must give the same path, and find the same file there.
#pragma once

#include <filesystem>
#include <optional>

#include "kiln/dist/array.hpp"
#include "kiln/io.hpp"

namespace kiln::dist {
namespace detail {

KILN_API AnyArray load(const std::filesystem::path& path, std::optional<DType> type,
                       const Distribution& distribution);

}  // namespace detail

/// Writes the bytes that `kiln::save` would. The file takes its name once every rank's part is
/// stored, so after a failure on any rank an existing file is as it was.
KILN_API void save(const std::filesystem::path& path, const AnyArray& array);

/// Reads whatever `kiln::load` does, with its errors.
inline AnyArray load(const std::filesystem::path& path, const Distribution& distribution = {}) {
  return detail::load(path, std::nullopt, distribution);
}

template <Element T>
Array<T> load(const std::filesystem::path& path, const Distribution& distribution = {}) {
  return detail::load(path, dtype_of<T>, distribution).template as<T>();
}

}  // namespace kiln::dist

namespace kiln {
using dist::save;
}
