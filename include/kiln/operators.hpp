// C++'s operators, as other spellings of the elementwise functions.
#pragma once

#include <string_view>
#include <type_traits>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/elementwise.hpp"

namespace kiln {
namespace detail {
namespace untyped {
KILN_API void update(const Signature& function, const Handle& destination, Handle&& result);
}

/// Whether the result of an operation can be written back to its first operand.
template <const Signature& Function, class X, class Y>
concept Updates =
    ArrayLike<X> && !std::is_const_v<std::remove_reference_t<X>> && Accepts<Function, X, Y> &&
    (Untyped<X, Y> || can_update(static_type<Result<Function, X, Y>>, static_type<X>));

}  // namespace detail

#define KILN_UNARY_OPERATOR(symbol, name)                 \
  template <class X>                                      \
    requires detail::Accepts<detail::signatures::name, X> \
  auto operator symbol(X&& x) {                           \
    return kiln::name(std::forward<X>(x));                \
  }

#define KILN_BINARY_OPERATOR(symbol, name)                     \
  template <class X, class Y>                                  \
    requires detail::Accepts<detail::signatures::name, X, Y>   \
  auto operator symbol(X&& x, Y&& y) {                         \
    return kiln::name(std::forward<X>(x), std::forward<Y>(y)); \
  }

// A compound assignment writes elements, for every handle that shares them. Its result must have
// the destination's shape, and be of no higher kind: `integers += 0.5` is an error.
#define KILN_COMPOUND_OPERATOR(symbol, name)                                               \
  KILN_BINARY_OPERATOR(symbol, name)                                                       \
  template <class X, class Y>                                                              \
    requires detail::Updates<detail::signatures::name, X, Y>                               \
  X operator symbol##=(X&& x, Y&& y) {                                                     \
    detail::untyped::update(detail::signatures::name, x.handle(),                          \
                            detail::untyped::name(x, std::forward<Y>(y)));                 \
    if constexpr (!std::is_lvalue_reference_v<X>) detail::untyped::write_back(x.handle()); \
    return std::forward<X>(x);                                                             \
  }

KILN_UNARY_OPERATOR(+, positive)
KILN_UNARY_OPERATOR(-, negative)
KILN_UNARY_OPERATOR(~, bitwise_invert)
KILN_UNARY_OPERATOR(!, logical_not)

KILN_COMPOUND_OPERATOR(+, add)
KILN_COMPOUND_OPERATOR(-, subtract)
KILN_COMPOUND_OPERATOR(*, multiply)
KILN_COMPOUND_OPERATOR(/, divide)
KILN_COMPOUND_OPERATOR(%, remainder)
KILN_COMPOUND_OPERATOR(&, bitwise_and)
KILN_COMPOUND_OPERATOR(|, bitwise_or)
KILN_COMPOUND_OPERATOR(^, bitwise_xor)
KILN_COMPOUND_OPERATOR(<<, bitwise_left_shift)
KILN_COMPOUND_OPERATOR(>>, bitwise_right_shift)

KILN_BINARY_OPERATOR(==, equal)
KILN_BINARY_OPERATOR(!=, not_equal)
KILN_BINARY_OPERATOR(<, less)
KILN_BINARY_OPERATOR(<=, less_equal)
KILN_BINARY_OPERATOR(>, greater)
KILN_BINARY_OPERATOR(>=, greater_equal)

#undef KILN_COMPOUND_OPERATOR
#undef KILN_BINARY_OPERATOR
#undef KILN_UNARY_OPERATOR

/// Writes a result to `x` by the rules of `+=`, for functions that have no operator:
/// `compound_assign(x, pow(x, 2), "pow")` is Python's `x **= 2`. Errors name the operation.
KILN_API void compound_assign(const AnyArray& x, AnyArray result, std::string_view operation);

}  // namespace kiln
