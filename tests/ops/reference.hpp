// Element types by letter, and arrays of any type from plain numbers, for tables of cases.
#pragma once

#include <string_view>
#include <vector>

#include "support/support.hpp"

namespace kiln::test {

/// NumPy's letters in the order of `DType`, but t for bool, and E for bfloat16.
inline constexpr std::string_view type_letters = "tbhilBHILeEfdFD";

constexpr DType type_of_letter(char letter) {
  return static_cast<DType>(type_letters.find(letter));
}

/// The number as C++ would store it in `type`; integers wrap.
Number stored_as(DType type, Number number);

AnyArray upload(DType type, const Shape& shape, const std::vector<Number>& numbers);

/// An array of `type` that equals the numbers once they are stored in it.
ArrayMatcher HasNumbers(DType type, const Shape& shape, std::vector<Number> numbers, bool exactly);

}  // namespace kiln::test
