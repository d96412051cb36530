// The axes that a function acts on.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "kiln/detail/integer.hpp"
#include "kiln/shape.hpp"

namespace kiln {

struct AllAxes {};
/// Stands for every axis of the array.
inline constexpr AllAxes all_axes;

/// One axis, a list or container of axes, or `all_axes`; `{}` is none. Negative axes count from the
/// last. An axis out of range is an `IndexError`, and a repeated one a `ValueError`.
class Axes {
 public:
  Axes() = default;
  Axes(AllAxes /*tag*/) : all_(true) {}
  template <detail::Integral T>
  Axes(T axis) : list_{axis} {}
  Axes(std::initializer_list<detail::Integer> axes) : list_(axes) {}
  template <class Range>
    requires std::is_convertible_v<const Range&, Shape>
  Axes(const Range& axes) : list_(axes) {}

  bool is_all() const { return all_; }
  /// The axes as they were given; empty for `all_axes`.
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool all_ = false;
};

}  // namespace kiln
