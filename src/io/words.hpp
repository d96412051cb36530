// Spells an array's elements as NumPy does.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kiln/dtype.hpp"

namespace kiln::io {

/// One word per element, all of one width and notation, so that columns align.
std::vector<std::string> aligned_words(DType type, std::span<const std::byte> elements);

/// The element of an array of rank 0, which follows Python's rules for a scalar.
std::string scalar_word(DType type, std::span<const std::byte> element);

}  // namespace kiln::io
