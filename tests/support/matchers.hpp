// GoogleMock matchers for arrays and errors.
#pragma once

#include <gmock/gmock.h>

#include <complex>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "kiln/array.hpp"

namespace kiln::test {

/// Wide enough for every element type's values.
using Number = std::complex<long double>;

/// The elements in row-major order.
std::vector<Number> numbers_of(const AnyArray& array);

template <class T>
std::vector<Number> numbers_of(const std::vector<T>& values) {
  std::vector<Number> numbers;
  numbers.reserve(values.size());
  for (const T value : values) numbers.emplace_back(value);
  return numbers;
}

/// Allows `|actual - expected| <= absolute + relative * |expected|`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

/// Reports the first few elements that differ. Any NaN matches any other.
class ArrayMatcher {
 public:
  using is_gtest_matcher = void;

  struct Expectation {
    std::vector<Number> values;
    std::optional<DType> type;
    std::optional<Shape> shape;
    bool exact = true;
    std::optional<Tolerance> tolerance;
  };

  explicit ArrayMatcher(Expectation expected) : expected_(std::move(expected)) {}

  bool MatchAndExplain(const AnyArray& array, std::ostream* out) const;
  void DescribeTo(std::ostream* out) const;
  void DescribeNegationTo(std::ostream* out) const;

 private:
  Expectation expected_;
};

/// An array of `T` with these row-major elements, bit for bit: -0.0 is not 0.0.
template <Element T>
ArrayMatcher HasValues(const std::vector<T>& values) {
  return ArrayMatcher({numbers_of(values), dtype_of<T>});
}

/// `HasValues`, in this shape.
template <Element T>
ArrayMatcher IsArray(const Shape& shape, const std::vector<T>& values) {
  return ArrayMatcher({numbers_of(values), dtype_of<T>, shape});
}

/// An array of any type with nearly these row-major elements. By default, both tolerances are eight
/// times the epsilon of the array's type.
template <class T = double>
ArrayMatcher IsCloseTo(const std::vector<T>& values) {
  return ArrayMatcher({numbers_of(values), {}, {}, false});
}

template <class T = double>
ArrayMatcher IsCloseTo(const std::vector<T>& values, Tolerance tolerance) {
  return ArrayMatcher({numbers_of(values), {}, {}, false, tolerance});
}

}  // namespace kiln::test

/// Expects the statement to throw `Exception` with a message that contains `text`.
#define KILN_EXPECT_ERROR(statement, Exception, text) \
  EXPECT_THAT([&] { statement; }, ::testing::ThrowsMessage<Exception>(::testing::HasSubstr(text)))
