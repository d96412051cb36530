// Element types by letter, and arrays of any type from plain numbers, for tables of cases.
#include "ops/reference.hpp"

#include <cstdint>
#include <utility>

namespace kiln::test {
namespace {

template <class T>
T store(Number number) {
  if constexpr (is_bool(dtype_of<T>)) {
    return number != Number(0);
  } else if constexpr (is_integer(dtype_of<T>)) {
    return static_cast<T>(static_cast<__int128_t>(number.real()));
  } else if constexpr (is_complex(dtype_of<T>)) {
    return T(number);
  } else {
    return T(number.real());
  }
}

}  // namespace

Number stored_as(DType type, Number number) {
  with_element_type(type, [&]<class T>(T /*zero*/) { number = Number(store<T>(number)); });
  return number;
}

AnyArray upload(DType type, const Shape& shape, const std::vector<Number>& numbers) {
  AnyArray result;
  with_element_type(type, [&]<class T>(T /*zero*/) {
    std::vector<T> values(numbers.size());
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = store<T>(numbers[index]);
    result = from_host(values, shape);
  });
  return result;
}

ArrayMatcher HasNumbers(DType type, const Shape& shape, std::vector<Number> numbers, bool exactly) {
  for (Number& number : numbers) number = stored_as(type, number);
  return ArrayMatcher({.values = std::move(numbers),
                       .type = type,
                       .shape = shape,
                       .exact = false,
                       .tolerance = exactly ? std::optional(Tolerance{}) : std::nullopt});
}

}  // namespace kiln::test
