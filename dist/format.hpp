// Throws errors with formatted messages.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "kiln/dist/partition.hpp"
#include "kiln/error.hpp"

namespace kiln::dist {

/// As they print. Every vote quotes them, so they use no stream, which is slow to make.
std::string text(const Shape& shape);
std::string text(const Partition& partition);

/// Messages read "operation: what is wrong, with the values; the remedy".
template <class Exception, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Exception(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace kiln::dist
