// Compares arrays with expected values, and explains the differences.
#include "support/matchers.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <sstream>

#include "support/types.hpp"

namespace kiln::test {
namespace {

constexpr std::size_t most_shown = 8;

Tolerance default_tolerance(DType type) {
  double epsilon = 0;
  switch (real_type(type)) {
    case DType::float16: epsilon = 0x1p-10; break;
    case DType::bfloat16: epsilon = 0x1p-7; break;
    case DType::float32: epsilon = 0x1p-23; break;
    case DType::float64: epsilon = 0x1p-52; break;
    default: break;
  }
  return {8 * epsilon, 8 * epsilon};
}

bool is_identical(long double a, long double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

bool is_identical(Number a, Number b) {
  return is_identical(a.real(), b.real()) && is_identical(a.imag(), b.imag());
}

bool is_close(Number actual, Number expected, Tolerance tolerance) {
  if (actual == expected || is_identical(actual, expected)) return true;
  const long double size = std::abs(expected);
  return std::isfinite(size) &&
         std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * size;
}

std::string text_of(Number number) {
  std::ostringstream text;
  text << std::setprecision(20) << number.real();
  if (!is_identical(number.imag(), 0)) text << std::showpos << number.imag() << 'j';
  return text.str();
}

/// Empty if the array is as expected.
std::string differences(const AnyArray& array, const ArrayMatcher::Expectation& expected) {
  std::ostringstream text;
  if (array.dtype() != expected.type.value_or(array.dtype()) ||
      array.shape() != expected.shape.value_or(array.shape()) ||
      array.size() != std::ssize(expected.values)) {
    text << "which is " << array.dtype() << " of shape " << array.shape();
    return text.str();
  }
  const Tolerance tolerance = expected.tolerance.value_or(default_tolerance(array.dtype()));
  const std::vector<Number> actual = numbers_of(array);
  std::size_t count = 0;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const Number wanted = expected.values[index];
    const Number got = actual[index];
    if (expected.exact ? is_identical(got, wanted) : is_close(got, wanted, tolerance)) continue;
    if (++count > most_shown) continue;
    text << "\n  element " << index << " is " << text_of(got) << ", not " << text_of(wanted);
  }
  if (count > most_shown) text << "\n  and " << count - most_shown << " more differ";
  return text.str();
}

}  // namespace

std::vector<Number> numbers_of(const AnyArray& array) {
  std::vector<Number> numbers;
  with_element_type(array.dtype(),
                    [&]<class T>(T /*zero*/) { numbers = numbers_of(array.to_vector<T>()); });
  return numbers;
}

bool ArrayMatcher::MatchAndExplain(const AnyArray& array, std::ostream* out) const {
  const std::string text = differences(array, expected_);
  if (out != nullptr) *out << text;
  return text.empty();
}

void ArrayMatcher::DescribeTo(std::ostream* out) const {
  *out << "is an array";
  if (expected_.type) *out << " of " << *expected_.type;
  if (expected_.shape) *out << " of shape " << *expected_.shape;
  *out << (expected_.exact ? " equal" : " close") << " to [";
  const std::size_t shown = std::min(expected_.values.size(), most_shown);
  for (std::size_t index = 0; index < shown; ++index) {
    *out << (index > 0 ? ", " : "") << text_of(expected_.values[index]);
  }
  *out << (shown < expected_.values.size() ? ", ...]" : "]");
}

void ArrayMatcher::DescribeNegationTo(std::ostream* out) const {
  *out << "is not such that it ";
  DescribeTo(out);
}

}  // namespace kiln::test
