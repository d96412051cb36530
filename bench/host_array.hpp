// Host memory for the rivals, random inputs, and the comparison of results.
#pragma once

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <random>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "kiln/kiln.hpp"
#include "rivals.hpp"

namespace bench {

/// Aligned, on huge pages and already touched, as the memory of kiln's pool is.
template <class T>
class HostArray {
 public:
  explicit HostArray(const kiln::Shape& shape)
      : shape_(shape), columns_(shape.empty() ? 1 : shape.back()) {
    constexpr std::size_t page = 4096;
    for (const std::int64_t extent : shape) size_ *= extent;
    const std::size_t bytes = (size_ * sizeof(T) + page - 1) / page * page;
    data_.reset(static_cast<T*>(std::aligned_alloc(page, bytes)));
    if (!data_) throw std::bad_alloc();
    madvise(data_.get(), bytes, MADV_HUGEPAGE);
    clear();
  }

  /// Uniformly random.
  HostArray(const kiln::Shape& shape, double low, double high, std::mt19937& random)
      : HostArray(shape) {
    std::uniform_real_distribution<T> uniform(static_cast<T>(low), static_cast<T>(high));
    std::generate_n(data_.get(), size_, [&] { return uniform(random); });
  }

  void clear() { std::fill_n(data_.get(), size_, T{}); }

  std::span<const T> values() const { return std::span<const T>(data_.get(), size_); }
  In<T> in() const { return {data_.get(), size_ / columns_, columns_}; }
  Out<T> out() { return {data_.get(), size_ / columns_, columns_}; }
  kiln::Array<T> upload() const { return kiln::from_host(values(), shape_); }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  kiln::Shape shape_;
  std::int64_t columns_;
  std::int64_t size_ = 1;
  std::unique_ptr<T, Free> data_;
};

/// Throws unless the results differ by no more than another order of rounding explains: for
/// floats, a little of the greatest magnitude; for indices and counts, a rare near tie.
template <class T>
void require_agreement(std::string_view racers, std::span<const T> a, std::span<const T> b) {
  if (a.size() != b.size()) throw std::runtime_error(fmt::format("{} differ in size", racers));
  double tolerance = 0;
  if constexpr (std::is_floating_point_v<T>) {
    for (const T value : a) tolerance = std::max<double>(tolerance, std::abs(value));
    tolerance *= std::is_same_v<T, float> ? 2e-5 : 1e-10;
  }
  std::size_t ties_left = std::is_integral_v<T> ? a.size() / 10'000 : 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(static_cast<double>(a[i] - b[i]));
    if ((std::isfinite(difference) && difference <= tolerance) || ties_left-- > 0) continue;
    throw std::runtime_error(
        fmt::format("{} differ at element {}: {} and {}", racers, i, a[i], b[i]));
  }
}

}  // namespace bench
