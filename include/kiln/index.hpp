// What goes between an array's parentheses, besides integers.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "kiln/detail/integer.hpp"

namespace kiln {
namespace detail {

/// An integer of any type, or `{}`.
struct OptionalInteger {
  constexpr OptionalInteger() = default;
  template <Integral T>
  constexpr OptionalInteger(T number) : value(Integer(number).value) {}

  std::optional<std::int64_t> value;
};

}  // namespace detail

/// Python's `start:stop:step`. Negative bounds count from the end, and bounds beyond it are
/// clamped.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// A whole axis.
constexpr Slice slice() { return {}; }

/// As in Python, a lone bound is the stop.
constexpr Slice slice(detail::Integer stop) { return {std::nullopt, stop.value}; }

/// `{}` leaves a part out: `slice(2, {})`, `slice({}, {}, -1)`.
constexpr Slice slice(detail::OptionalInteger start, detail::OptionalInteger stop,
                      detail::OptionalInteger step = {}) {
  return {start.value, stop.value, step.value.value_or(1)};
}

struct Ellipsis {};
/// Stands for all the axes that the other indices leave.
inline constexpr Ellipsis ellipsis;

struct NewAxis {};
/// Inserts an axis of extent 1.
inline constexpr NewAxis newaxis;

namespace detail {

struct Index {
  enum class Form : std::uint8_t { integer, slice, ellipsis, new_axis };

  template <Integral T>
  constexpr Index(T number) : form(Form::integer), position(Integer(number)) {}
  constexpr Index(const Slice& slice) : form(Form::slice), range(slice) {}
  constexpr Index(Ellipsis /*tag*/) : form(Form::ellipsis) {}
  constexpr Index(NewAxis /*tag*/) : form(Form::new_axis) {}

  Form form;
  std::int64_t position = 0;
  Slice range;
};

template <class T>
concept IndexLike = std::is_convertible_v<const T&, Index>;

}  // namespace detail
}  // namespace kiln
