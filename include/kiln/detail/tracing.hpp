// The untyped calls with which the templates of traced code record what it does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <type_traits>

#include "kiln/array.hpp"
#include "kiln/detail/export.hpp"
#include "kiln/detail/traced.hpp"

namespace kiln::detail {

/// Lets a `static_assert` wait until its template is used.
template <class... Types>
inline constexpr bool never = false;

/// The base of all that has a value in traced code, which its `traced()` gives.
template <Element T>
struct TracedBase {
  using value_type = T;

  TracedBase() = default;
  /// Not trivial, so that no struct of traced values can pass for an element.
  TracedBase(const TracedBase& /*other*/) {}  // NOLINT(modernize-use-equals-default)

  explicit operator bool() const {
    static_assert(never<T>,
                  "a traced value is not known until the kernel runs: instead of C++'s if, while, "
                  "for and ?: use if_, while_, for_ and where");
    return false;
  }
};

template <class X>
using TypeOf = typename std::remove_cvref_t<X>::value_type;

template <class X>
concept TracedLike = std::is_base_of_v<TracedBase<TypeOf<X>>, std::remove_cvref_t<X>>;

template <class X>
concept TracedOrScalar = TracedLike<X> || ScalarLike<X>;

template <class X>
inline constexpr OperandType traced_type = operand_type<X>;
template <TracedLike X>
inline constexpr OperandType traced_type<X>{static_dtype<TypeOf<X>>, false};

/// A traced or a C++ number that converts to `T` as in `assign`, or a struct that is a `T`.
template <class X, class T>
concept Gives =
    std::is_same_v<X, T> || (TracedLike<X> && std::is_same_v<TypeOf<X>, T>) ||
    (Number<T> && TracedOrScalar<X> && can_convert(traced_type<X>.type, static_dtype<T>));

/// A C++ value that can become a `T` and keep its category: 1 can be a float, but 1.5 no integer.
template <class X, class T>
concept Fits =
    std::is_same_v<X, T> || (Number<T> && ScalarLike<X> &&
                             category_of(traced_type<X>.type) <= category_of(static_dtype<T>));

template <class X>
concept IndexValue = TracedOrScalar<X> &&
                     required(is_integer(traced_type<X>.type),
                              "an index is an integer; / is true division, so use floor_divide");

template <class X>
concept Condition = TracedOrScalar<X> && !is_record(traced_type<X>.type);

/// A traced value, or a C++ one that has yet to meet a type.
struct TracedOperand {
  TracedOperand(Traced traced) : value(traced), is_traced(true) {}
  template <TracedLike X>
  TracedOperand(const X& x) : TracedOperand(x.traced()) {}
  TracedOperand(const Scalar& number) : scalar(number) {}
  template <ScalarLike X>
  TracedOperand(X number) : scalar(number) {}

  Traced value;
  Scalar scalar;
  bool is_traced = false;
};

/// The same for structs too, to which it refers.
template <class X>
TracedOperand traced_operand(const X& x) {
  if constexpr (TracedOrScalar<X>) {
    return x;
  } else {
    return record_scalar(x);
  }
}

/// A variable, or a part of one.
struct VariablePart {
  Traced variable;
  int offset = 0;
  DType type = DType::bool_;
};

enum class Combination : std::uint8_t { add, minimum, maximum, bit_and, bit_or, bit_xor };

namespace tracing {

/// The elementwise function of that name.
KILN_API Traced apply(const Signature& function, std::initializer_list<TracedOperand> operands);
KILN_API Traced convert(const char* operation, const TracedOperand& x, DType type);
KILN_API Traced zero(DType type);
KILN_API Traced make_complex(Traced real, Traced imag);
KILN_API Traced select(const TracedOperand& condition, Traced a, Traced b);

/// A tuple of one field is that field.
KILN_API Traced tuple(std::initializer_list<Traced> fields);
KILN_API Traced field_at(Traced tuple, std::size_t position);
KILN_API Traced part(Traced whole, DType type, int offset);
KILN_API Traced with_part(Traced whole, Traced part, int offset);
/// Throws `IndexError` unless the position is below the count.
KILN_API int item_offset(Integer position, std::size_t count, std::size_t item_size);
/// Of an array of `type`s; zero if the index is out of range.
KILN_API Traced item_at(Traced items, DType type, Traced index);
KILN_API Traced holds(Traced whole, std::size_t position);
KILN_API Traced get(Traced whole, std::size_t position);
KILN_API Traced from_alternative(DType type, std::size_t position, Traced payload);

KILN_API VariablePart declare(Traced initial);
KILN_API Traced load(const VariablePart& target);
KILN_API void store(const VariablePart& target, const TracedOperand& x);
inline VariablePart part(const VariablePart& whole, DType type, int offset) {
  return {whole.variable, whole.offset + offset, type};
}

using Block = std::function<void()>;
using Test = std::function<Traced()>;

KILN_API Traced if_(const TracedOperand& condition, const Block& body);
KILN_API void else_(Traced branch, const Block& body);
KILN_API void while_(const Test& condition, const Block& body);
KILN_API void for_(const TracedOperand& begin, const TracedOperand& end, const TracedOperand& step,
                   const std::function<void(Traced)>& body);
KILN_API Traced and_(const TracedOperand& left, const Test& right);
KILN_API Traced or_(const TracedOperand& left, const Test& right);

KILN_API Traced table(const Handle& array);
KILN_API Traced local_array(DType type, const Shape& shape);
KILN_API Traced private_array(DType type, const Shape& shape);
KILN_API int rank(Traced view);
KILN_API Traced size(Traced view);
KILN_API Traced extent(Traced view, int axis);
KILN_API Location locate_position(Traced view, const TracedOperand& position);
KILN_API Location locate(Traced view, std::initializer_list<TracedOperand> indices);
KILN_API Location part(const Location& whole, DType type, int offset);
KILN_API Traced load(const Location& target);
KILN_API void store(const Location& target, const TracedOperand& x);

KILN_API Traced atomic(Combination combination, const Location& target, const TracedOperand& x);
KILN_API Traced exchange(const Location& target, const TracedOperand& x);
KILN_API Traced compare_exchange(const Location& target, const TracedOperand& expected,
                                 const TracedOperand& desired);

KILN_API Traced group_reduce(Combination combination, Traced x);
KILN_API Traced group_reduce(const Combiner& combine, Traced x);
KILN_API Traced group_prefix_sum(Traced x);
KILN_API Traced group_broadcast(Traced x, const TracedOperand& item);

}  // namespace tracing
}  // namespace kiln::detail
