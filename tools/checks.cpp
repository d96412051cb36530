// Small computations through the public API, each against plain loops on the host.
#include "checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <future>
#include <limits>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "comparison.hpp"
#include "kiln/kiln.hpp"

namespace tool {
namespace {

using kiln::from_host;
using kiln::keepdims;
using kiln::slice;
using Values = std::vector<double>;

// Odd sizes leave a partial vector, warp and group at each end.
constexpr int rows = 131;
constexpr int columns = 517;
constexpr int size = rows * columns;

/// Multiples of 1/64 from -2 to 2, whose sums are exact in any order.
template <class T = float>
std::vector<T> sample(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(size);
  for (T& value : values) value = (static_cast<T>(random() % 257) - 128) / 64;
  return values;
}

template <class T>
void expect(const kiln::Array<T>& array, const Values& expected, double tolerance = 0) {
  const std::vector<T> actual = array.to_vector();
  require_close(Values(actual.begin(), actual.end()), expected, tolerance);
}

Values tabulate(int count, const auto& element) {
  Values values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<double>(element(i));
  return values;
}

void copies() {
  const auto x = sample(1);
  const auto array = from_host(x);
  expect(array, Values(x.begin(), x.end()));
  expect(array(slice(3, -2)).copy(), Values(x.begin() + 3, x.end() - 2));
}

// Each operation rounds once, so a compiler that contracts them fails this.
void arithmetic() {
  const auto x = sample(2);
  const auto y = sample(3);
  const auto a = from_host(x);
  const auto b = from_host(y);
  expect(sqrt(abs(a)) * 0.3F + a / (b + 3),
         tabulate(size,
                  [&](int i) { return (std::sqrt(std::abs(x[i])) * 0.3F) + (x[i] / (y[i] + 3)); }),
         // OpenCL lets division and roots be a few places out.
         kiln::default_device().id().starts_with("opencl") ? 1e-6 : 0);
}

template <class T>
void functions() {
  const auto x = sample<T>(4);
  const auto a = from_host(x);
  const auto formula = [&](int i) {
    const double v = x[i];
    return (std::exp(v) * std::sin(v)) + std::log(v + 3) + std::tanh(v);
  };
  expect(exp(a) * sin(a) + log(a + 3) + tanh(a), tabulate(size, formula),
         32 * std::numeric_limits<T>::epsilon());
}

void special_values() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const auto a = from_host(std::vector<float>{0.0F, -0.0F, infinity, nan, -1});
  expect(maximum(1 / a, -5), {infinity, -5, 0, nan, -1}, 1e-6);
}

void integers() {
  constexpr std::int64_t factor = 3'000'000'019;
  const auto n = kiln::arange<std::int64_t>(size);
  expect((n * factor % 1009) ^ (n >> 3),
         tabulate(size, [](std::int64_t i) { return (i * factor % 1009) ^ (i >> 3); }));
}

void transposes() {
  const auto x = sample(5);
  const auto a = from_host(x, {rows, columns});
  const auto b = from_host(x, {columns, rows});
  expect(a + transpose(b),
         tabulate(size, [&](int i) { return x[i] + x[(i % columns * rows) + (i / columns)]; }));
}

void reductions() {
  const auto x = sample(6);
  Values of_rows(rows);
  Values of_columns(columns);
  for (int i = 0; i < size; ++i) {
    of_rows[i / columns] += x[i];
    of_columns[i % columns] += x[i];
  }
  const auto a = from_host(x, {rows, columns});
  expect(sum(a, 1), of_rows);
  expect(sum(a, 0), of_columns);
  expect(sum(a), {std::accumulate(x.begin(), x.end(), 0.0)});
}

// The sample is full of ties, of which the first must win.
void searches() {
  const auto x = sample(7);
  expect(argmax(from_host(x, {rows, columns}), 1), tabulate(rows, [&](std::ptrdiff_t row) {
           const auto first = x.begin() + (row * columns);
           return std::max_element(first, first + columns) - first;
         }));
}

void softmax() {
  const auto x = sample(8);
  Values totals(rows);
  for (int i = 0; i < size; ++i) totals[i / columns] += std::exp(double{x[i]});
  const auto a = from_host(x, {rows, columns});
  const auto e = exp(a - max(a, 1, keepdims));
  expect(
      e / mean(e, 1, keepdims),
      tabulate(size, [&](int i) { return std::exp(double{x[i]}) * columns / totals[i / columns]; }),
      1e-5);
}

void overlapping_writes() {
  const auto x = sample(9);
  auto a = from_host(x);
  a(slice(1, {})) += a(slice({}, -1));
  expect(a, tabulate(size, [&](int i) { return i == 0 ? x[0] : x[i] + x[i - 1]; }));
}

void count_up(kiln::Device device, int step) {
  constexpr int count = 1001;
  constexpr int launches = 50;
  auto a = from_host(std::vector<std::int32_t>(count), device);
  for (int launch = 0; launch < launches; ++launch) {
    a = a + step;
    eval(a);
  }
  expect(a, Values(count, launches * step));
}

void threads() {
  const kiln::Device device = kiln::default_device();
  auto other = std::async(std::launch::async, count_up, device, 3);
  count_up(device, 7);
  other.get();
}

void out_of_memory() {
  try {
    eval(kiln::empty<std::uint8_t>({kiln::default_device().memory_bytes() + 1}));
  } catch (const kiln::OutOfMemory&) {
    copies();
    return;
  }
  throw std::runtime_error("an array larger than the device was allocated");
}

constexpr std::array all{
    Check{"copies", copies},
    Check{"arithmetic", arithmetic},
    Check{"float32 functions", functions<float>},
    Check{"float64 functions", functions<double>, true},
    Check{"special values", special_values},
    Check{"integers", integers},
    Check{"transposes", transposes},
    Check{"reductions", reductions},
    Check{"searches", searches},
    Check{"softmax", softmax},
    Check{"overlapping writes", overlapping_writes},
    Check{"threads", threads},
    Check{"out of memory", out_of_memory},
};

}  // namespace

std::span<const Check> checks() { return all; }

}  // namespace tool
