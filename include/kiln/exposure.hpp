// Whether code outside kiln may change an array's elements.
#pragma once

#include "kiln/array.hpp"

namespace kiln {

/// Whether the storage is wrapped memory, or its address has been given out. A lazy result of such
/// an array, even `copy()`, follows outside writes until it has been computed.
KILN_API bool is_exposed(const AnyArray& array);

}  // namespace kiln
