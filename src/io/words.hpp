// Spells numbers as NumPy does.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kiln/dtype.hpp"

namespace kiln::io {

/// Pads the words on the left, to the longest one's width or more.
void align_right(std::vector<std::string>& words, std::size_t least_width);

/// One word per element, all of one width and notation, so that columns align.
std::vector<std::string> aligned_words(DType type, std::span<const std::byte> elements);

/// The element of an array of rank 0, which follows Python's rules for a scalar.
std::string scalar_word(DType type, std::span<const std::byte> element);

}  // namespace kiln::io
