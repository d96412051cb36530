// The optional vendor libraries, such as OpenBLAS and cuBLAS, which kiln loads on first use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kiln/detail/export.hpp"

namespace kiln {

/// Whether kiln can use a library on this machine.
struct LibraryStatus {
  std::string name;  ///< Such as "openblas" or "cublas".
  bool available = false;
  /// For people to read: an available library's version, or else why it is off.
  std::string detail;
};

/// Loads every library that is not turned off, and reports on each.
KILN_API std::vector<LibraryStatus> libraries();

/// Turns a library off for the whole process, as if it were missing, or on again. This overrides
/// `KILN_DISABLE_LIBRARIES`, a list of names or "all". An unknown name is a `ValueError`.
KILN_API void set_library_enabled(std::string_view name, bool enabled);

}  // namespace kiln
