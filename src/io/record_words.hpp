// Spells structs as NumPy spells structured elements, and unions by what they hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kiln/dtype.hpp"

namespace kiln::io {

enum class Spelling : std::uint8_t {
  aligned,         ///< Numbers line up with those of other elements.
  scalar,          ///< For an array of rank 0: floats and bools are spelled as Python's are.
  scalar_in_list,  ///< Within a member of it that is an array: only floats are.
};

/// One word per element.
std::vector<std::string> record_words(DType type, std::span<const std::byte> elements,
                                      Spelling spelling);

}  // namespace kiln::io
