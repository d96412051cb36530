// Saving and loading arrays as NumPy's .npy files, and printing them as NumPy does.
#pragma once

#include <iosfwd>

#include "kiln/detail/export.hpp"

namespace kiln {

class AnyArray;

/// Prints what NumPy's `str()` prints.
KILN_API std::ostream& operator<<(std::ostream& out, const AnyArray& array);

}  // namespace kiln
