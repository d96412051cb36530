// Throws errors with formatted messages.
#pragma once

#include <fmt/core.h>

#include <sstream>
#include <string>
#include <utility>

#include "kiln/error.hpp"

namespace kiln::dist {

/// A shape or a partition, as it prints.
template <class T>
std::string text(const T& value) {
  std::ostringstream out;
  out << value;
  return std::move(out).str();
}

/// Messages read "operation: what is wrong, with the values; the remedy".
template <class Exception, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Exception(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace kiln::dist
