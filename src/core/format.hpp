// Formats kiln's vocabulary types, and throws errors with formatted messages.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "kiln/dtype.hpp"
#include "kiln/error.hpp"
#include "kiln/shape.hpp"

namespace kiln {

std::string to_string(const Shape& shape);

/// Messages read "operation: what is wrong, with the values; the remedy".
template <class Exception, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Exception(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace kiln

template <>
struct fmt::formatter<kiln::DType> : fmt::formatter<std::string_view> {
  auto format(kiln::DType type, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(kiln::name(type), context);
  }
};

template <>
struct fmt::formatter<kiln::Shape> : fmt::formatter<std::string_view> {
  auto format(const kiln::Shape& shape, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(kiln::to_string(shape), context);
  }
};
