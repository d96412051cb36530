// Saves, loads and prints arrays through strings.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "kiln/kiln.hpp"

namespace kiln::test {

inline std::string saved(const AnyArray& array) {
  std::ostringstream out;
  save(out, array);
  return out.str();
}

template <class... T>
auto loaded(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  if constexpr (sizeof...(T) == 0) {
    return load(in);
  } else {
    return load<T...>(in);
  }
}

std::string text(const auto& array) {
  std::ostringstream out;
  out << array;
  return out.str();
}

}  // namespace kiln::test
