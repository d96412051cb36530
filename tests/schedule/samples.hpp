// Random inputs that plain loops read as doubles, and kiln as arrays.
#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "core/layout.hpp"
#include "kiln/creation.hpp"

namespace kiln::test {

template <class T>
class Sample {
 public:
  Sample(const Shape& shape, double low, double high, unsigned seed = 1)
      : values_(element_count(shape)) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> uniform(low, high);
    for (T& value : values_) value = static_cast<T>(uniform(random));
    array = from_host(values_, shape);
    columns_ = shape.back();
  }

  double operator[](std::int64_t index) const { return values_[index]; }
  double operator()(std::int64_t row, std::int64_t column) const {
    return values_[row * columns_ + column];
  }
  const std::vector<T>& values() const { return values_; }

  Array<T> array;

 private:
  std::vector<T> values_;
  std::int64_t columns_;
};

/// `element(0)`, `element(1)`…
template <class T = double>
std::vector<T> tabulate(int count, const auto& element) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = element(i);
  return values;
}

/// `element(row, column)`, in row-major order.
template <class T = double>
std::vector<T> tabulate(int rows, int columns, const auto& element) {
  return tabulate<T>(rows * columns, [&](int i) { return element(i / columns, i % columns); });
}

double sum_over(int count, const auto& term) {
  double total = 0;
  for (int i = 0; i < count; ++i) total += term(i);
  return total;
}

}  // namespace kiln::test
