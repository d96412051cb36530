// What a lambda's parameters are declared as, and how its results become one traced value.
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/value_records.hpp"

namespace kiln::detail {

template <class Result, class... Parameters>
std::tuple<std::remove_cvref_t<Parameters>...> parameters_of(std::function<Result(Parameters...)>*);

template <class Lambda>
using FunctionFor = decltype(std::function{std::declval<std::decay_t<Lambda>>()});

/// False for a generic lambda.
template <class Lambda>
concept DeclaresParameters = requires { typename FunctionFor<Lambda>; };

/// A tuple of their types.
template <DeclaresParameters Lambda>
using ParametersOf = decltype(parameters_of(static_cast<FunctionFor<Lambda>*>(nullptr)));

template <class T>
inline constexpr bool is_tuple = false;
template <class... Types>
inline constexpr bool is_tuple<std::tuple<Types...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

template <class X>
concept TupleLike = is_tuple<std::remove_cvref_t<X>>;

/// The element type that holds a traced or a C++ value.
template <class X>
using HeldAs = std::conditional_t<ScalarLike<X>, Stored<std::remove_cvref_t<X>>, CarriedBy<X>>;

template <Element T, class X>
Traced traced_as(const char* operation, const X& x) {
  static_assert(Gives<X, T>, "the lambda's result does not convert to the elements' type");
  return tracing::convert(operation, traced_operand(x), dtype_of<T>);
}

/// For reductions and scans of one array. The result refers to the lambda.
template <Element T, class Lambda>
Combiner combiner(const char* operation, Lambda& combine) {
  static_assert(std::is_invocable_v<Lambda&, Value<T>, Value<T>>,
                "the lambda must take two Values of the elements' type; convert with astype");
  return [operation, &combine](Traced a, Traced b) {
    return traced_as<T>(operation, combine(Value<T>(a), Value<T>(b)));
  };
}

}  // namespace kiln::detail
