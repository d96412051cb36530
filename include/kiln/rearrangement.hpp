// The functions that shift, repeat, surround or mask an array's elements.
//
// Unless it says otherwise, a function gives a lazy copy, which fuses with what reads it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/index.hpp"
#include "kiln/indexing.hpp"

namespace kiln {

/// What lies beyond the ends of `a b c d`.
enum class PadMode : std::uint8_t {
  edge,       ///< `a a | a b c d | d d`
  reflect,    ///< `c b | a b c d | c b`
  symmetric,  ///< `b a | a b c d | d c`
  wrap,       ///< `c d | a b c d | a b`
};

/// How many elements to add: `1` all round, `{1, 2}` before and after each axis, or a pair for each
/// axis, as `{{1, 2}, {0, 0}}`.
class PadWidths {
 public:
  struct Pair {
    Pair(detail::Integer first, detail::Integer second) : before(first), after(second) {}

    std::int64_t before;
    std::int64_t after;
  };

  template <detail::Integral T>
  PadWidths(T width) : PadWidths(width, width) {}
  PadWidths(detail::Integer before, detail::Integer after) : pairs_{Pair(before, after)} {}
  PadWidths(std::initializer_list<Pair> pairs) : pairs_(pairs) {}
  PadWidths(std::vector<Pair> pairs) : pairs_(std::move(pairs)) {}

  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::vector<Pair> pairs_;
};

struct DiffOptions {
  /// Joined to the two ends of the axis first.
  std::optional<AnyArray> prepend = std::nullopt;
  std::optional<AnyArray> append = std::nullopt;
};

namespace detail {

/// One integer, or a list or container of them.
struct Integers {
  template <Integral T>
  Integers(T one) : list{one} {}
  Integers(std::initializer_list<Integer> several) : list(several) {}
  template <class Range>
    requires std::is_convertible_v<const Range&, Shape>
  Integers(const Range& several) : list(several) {}

  Shape list;
};

namespace untyped {

KILN_API Handle roll(const Operand& x, const Shape& shifts, const Axes& axes);
KILN_API Handle pad(const Operand& x, const PadWidths& widths, PadMode mode);
KILN_API Handle pad(const Operand& x, const PadWidths& widths, const Scalar& value);
KILN_API Handle tile(const Operand& x, const Shape& repetitions);
KILN_API Handle repeat(const Operand& x, Integer times, OptionalInteger axis);
KILN_API Handle repeat(const Operand& x, const Operand& times, OptionalInteger axis);
KILN_API Handle diff(const Operand& x, Integer axis, Integer order, const DiffOptions& options);
KILN_API Handle tril(const Operand& x, Integer diagonal);
KILN_API Handle triu(const Operand& x, Integer diagonal);
KILN_API Handle sliding_window_view(const Operand& x, const Shape& window, const Axes& axes);

}  // namespace untyped
}  // namespace detail

/// Moves elements towards higher positions; those that leave one end come in at the other. There is
/// one shift, or one for each axis. With `all_axes`, the elements move in row-major order.
template <detail::ArrayLike X>
auto roll(X&& x, const detail::Integers& shifts, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(detail::untyped::roll(std::forward<X>(x), shifts.list, axes));
}

/// Surrounds `x` with a value.
template <detail::ArrayLike X, detail::ScalarOperand Value = int>
auto pad(X&& x, const PadWidths& widths, Value value = 0) {
  return std::remove_cvref_t<X>(detail::untyped::pad(std::forward<X>(x), widths, value));
}

/// Surrounds `x` with its own elements.
template <detail::ArrayLike X>
auto pad(X&& x, const PadWidths& widths, PadMode mode) {
  return std::remove_cvref_t<X>(detail::untyped::pad(std::forward<X>(x), widths, mode));
}

/// Repeats the whole of `x` along each axis. The shorter of the two lists gets leading ones.
template <detail::ArrayLike X>
auto tile(X&& x, const detail::Integers& repetitions) {
  return std::remove_cvref_t<X>(detail::untyped::tile(std::forward<X>(x), repetitions.list));
}

/// Repeats each element along the axis. Without an axis, `x` is flattened first.
template <detail::ArrayLike X>
auto repeat(X&& x, detail::Integer times, detail::OptionalInteger axis = {}) {
  return std::remove_cvref_t<X>(detail::untyped::repeat(std::forward<X>(x), times, axis));
}

/// The same with a count for each position. It waits for their total.
template <detail::ArrayLike X, detail::IntegerArray Times>
auto repeat(X&& x, Times&& times, detail::OptionalInteger axis = {}) {
  return std::remove_cvref_t<X>(detail::untyped::repeat(
      std::forward<X>(x), detail::Operand(std::forward<Times>(times)), axis));
}

/// Each element less the one before it, taken `order` times. For bool, whether the two differ.
template <detail::ArrayLike X>
auto diff(X&& x, detail::Integer axis = -1, detail::Integer order = 1,
          const DiffOptions& options = {}) {
  return std::remove_cvref_t<X>(detail::untyped::diff(std::forward<X>(x), axis, order, options));
}

/// Zeroes what lies above a diagonal of the last two axes. Positive diagonals are above the main.
template <detail::ArrayLike X>
auto tril(X&& x, detail::Integer diagonal = 0) {
  return std::remove_cvref_t<X>(detail::untyped::tril(std::forward<X>(x), diagonal));
}

/// Zeroes what lies below it.
template <detail::ArrayLike X>
auto triu(X&& x, detail::Integer diagonal = 0) {
  return std::remove_cvref_t<X>(detail::untyped::triu(std::forward<X>(x), diagonal));
}

/// A read-only view of every window that fits. The window has an extent for each of the axes, and
/// its own axes come last.
template <detail::ArrayLike X>
auto sliding_window_view(X&& x, const detail::Integers& window, const Axes& axes = all_axes) {
  return std::remove_cvref_t<X>(
      detail::untyped::sliding_window_view(std::forward<X>(x), window.list, axes));
}

}  // namespace kiln
