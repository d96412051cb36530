// A short list of integers: an array's extents or strides.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <utility>

#include "kiln/detail/export.hpp"
#include "kiln/detail/integer.hpp"

namespace kiln {

/// The most axes that an array can have.
inline constexpr int max_rank = 32;

/// One integer per axis. `Shape{}` is the shape of a scalar.
class KILN_API Shape {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  Shape() = default;
  Shape(std::initializer_list<detail::Integer> extents) {
    for (const detail::Integer extent : extents) push_back(extent);
  }
  /// From any container of integers.
  template <class Range>
    requires detail::Integral<std::iter_value_t<decltype(std::begin(std::declval<Range&>()))>>
  Shape(const Range& extents) {
    for (const auto extent : extents) push_back(detail::Integer(extent));
  }

  Shape(const Shape& other)
      : size_(other.size_),
        inline_(other.inline_),
        spilled_(other.spilled_ ? std::make_unique<Spilled>(*other.spilled_) : nullptr) {}
  Shape(Shape&& other) noexcept { *this = std::move(other); }
  Shape& operator=(const Shape& other) { return *this = Shape(other); }
  Shape& operator=(Shape&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    inline_ = other.inline_;
    spilled_ = std::move(other.spilled_);
    return *this;
  }
  ~Shape() = default;

  /// The number of axes.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  iterator begin() { return spilled_ ? spilled_->data() : inline_.data(); }
  const_iterator begin() const { return spilled_ ? spilled_->data() : inline_.data(); }
  iterator end() { return begin() + size_; }
  const_iterator end() const { return begin() + size_; }

  std::int64_t& operator[](std::size_t axis) { return begin()[axis]; }
  std::int64_t operator[](std::size_t axis) const { return begin()[axis]; }
  std::int64_t back() const { return begin()[size_ - 1]; }

  /// Adds an axis; throws `ShapeError` beyond `max_rank`.
  void push_back(std::int64_t extent) {
    if (size_ >= inline_.size()) make_room();
    begin()[size_++] = extent;
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t axis = 0; axis < a.size_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  using Spilled = std::array<std::int64_t, max_rank>;

  void make_room();

  std::size_t size_ = 0;
  std::array<std::int64_t, 4> inline_{};
  std::unique_ptr<Spilled> spilled_;
};

/// The distance in bytes between neighbours along each axis.
using Strides = Shape;

/// Prints as Python does: `(2, 3)`, `(5,)`, `()`.
KILN_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace kiln
