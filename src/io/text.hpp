// Lays an array out as NumPy's str() does: nested brackets, wrapped lines and summaries.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/layout.hpp"

namespace kiln::io {

/// How many items a summarised axis shows at each end.
inline constexpr std::int64_t edge_items = 3;

bool is_summarised(const Shape& shape, std::size_t axis);

/// The elements that the text shows, in its order: all, or the edges of a large array.
Layout shown_elements(const Layout& layout);

/// The text of an array of this type and shape, given the dense bytes of its `shown_elements`.
std::string array_text(DType type, const Shape& shape, std::span<const std::byte> shown);

/// The same as NumPy's repr() has it. The device is named unless it is empty.
std::string array_expression(DType type, const Shape& shape, std::span<const std::byte> shown,
                             std::string_view device);

}  // namespace kiln::io
