// Sweeps over the element types without a template instantiation per test.
#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "kiln/dtype.hpp"

namespace kiln::test {

inline constexpr auto every_dtype = [] {
  std::array<DType, detail::dtype_count> types{};
  for (std::size_t index = 0; index < types.size(); ++index) {
    types[index] = static_cast<DType>(index);
  }
  return types;
}();

/// Calls `function(T{})` with the C++ type of `type`.
template <class Function>
void with_element_type(DType type, Function function) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    ((type == every_dtype[Index] ? function(element_t<every_dtype[Index]>{}) : void()), ...);
  }(std::make_index_sequence<every_dtype.size()>());
}

}  // namespace kiln::test
