// Applies a C++ lambda to each element, or folds elements with one, on any device.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "kiln/axes.hpp"
#include "kiln/control.hpp"
#include "kiln/detail/lambda.hpp"
#include "kiln/reduction.hpp"
#include "kiln/value_arrays.hpp"

namespace kiln {
namespace detail {
namespace untyped {

/// Gets a value for each operand. Several results are a `tracing::tuple`.
using MapBody = std::function<Traced(std::span<const Traced>)>;

/// Scalars are converted to their types, and arrays must have theirs.
KILN_API void map(std::span<const Operand> operands, std::span<const DType> types,
                  const MapBody& body, std::span<Handle> results);

/// With several arrays, the function combines `tracing::tuple`s.
KILN_API void reduce(const Combiner& combine, std::span<const Scalar> identities,
                     std::span<const Operand> arrays, std::span<const DType> types,
                     const Axes& axes, KeepDims keep, std::span<Handle> results);

}  // namespace untyped

template <class X>
concept MapOperand = ArrayLike<X> || ScalarLike<X> || Element<std::remove_cvref_t<X>>;

template <class X>
Scalar scalar_of(const X& x) {
  if constexpr (ScalarLike<X>) {
    return x;
  } else {
    return record_scalar(x);
  }
}

template <class X>
Operand map_operand(X&& x) {
  if constexpr (ArrayLike<X>) {
    return std::forward<X>(x);
  } else {
    return scalar_of(x);
  }
}

/// The type in which a lambda gets an operand: an array's own, or else the declared one.
template <class Lambda, std::size_t Position, class X>
auto element_for() {
  if constexpr (ArrayLike<X> && !Untyped<X>) {
    return std::type_identity<TypeOf<X>>();
  } else if constexpr (DeclaresParameters<Lambda>) {
    using Declared = std::tuple_element_t<Position, ParametersOf<Lambda>>;
    static_assert(TracedLike<Declared>, "map: the lambda's parameters are Values");
    static_assert(Untyped<X> || Fits<std::remove_cvref_t<X>, TypeOf<Declared>>,
                  "map: a scalar is of a higher category than its parameter");
    return std::type_identity<TypeOf<Declared>>();
  } else {
    static_assert(!Untyped<X>, "map: for an AnyArray, the lambda must declare a Value<T>");
    return std::type_identity<HeldAs<X>>();
  }
}

/// Turns a lambda's result into a traced value, and the library's results into arrays.
template <class Result>
struct Results {
  static_assert(Element<HeldAs<Result>>, "map: the lambda must return a value, or a tuple of them");
  using Handles = std::array<Handle, 1>;

  static Traced traced(const Result& result) { return traced_as<HeldAs<Result>>("map", result); }
  static auto arrays(Handles& handles) { return Array<HeldAs<Result>>(std::move(handles[0])); }
};

template <template <class...> class Tuple, class... Parts>
  requires TupleLike<Tuple<Parts...>>
struct Results<Tuple<Parts...>> {
  static_assert(sizeof...(Parts) > 0, "map: the lambda must return at least one value");
  static_assert(!(std::is_reference_v<Parts> || ...), "map: return a tuple of values, not a tie");
  using Handles = std::array<Handle, sizeof...(Parts)>;

  static Traced traced(const Tuple<Parts...>& result) {
    const auto join = [](const auto&... parts) {
      return tracing::tuple({traced_as<HeldAs<Parts>>("map", parts)...});
    };
    return std::apply(join, result);
  }
  static auto arrays(Handles& handles) {
    const auto wrap = [](auto&... each) {
      return Tuple<Array<HeldAs<Parts>>...>(Array<HeldAs<Parts>>(std::move(each))...);
    };
    return std::apply(wrap, handles);
  }
};

template <class... Types, class Lambda, std::size_t... Positions>
auto map_as(Lambda& lambda, std::span<const Operand> operands,
            std::index_sequence<Positions...> /*positions*/) {
  static_assert(std::is_invocable_v<Lambda&, Value<Types>...>,
                "map: the lambda must take a Value of each operand's type; convert with astype");
  using Returned = Results<std::remove_cvref_t<std::invoke_result_t<Lambda&, Value<Types>...>>>;
  const auto body = [&](std::span<const Traced> values) {
    return Returned::traced(lambda(Value<Types>(values[Positions])...));
  };
  typename Returned::Handles handles;
  untyped::map(operands, std::array<DType, sizeof...(Types)>{dtype_of<Types>...}, body, handles);
  return Returned::arrays(handles);
}

/// Calls a lambda of two tuples, or of their parts one after the other.
template <class Tuple, class Lambda>
auto combine_tuples(Lambda& lambda, const Tuple& a, const Tuple& b) {
  if constexpr (std::is_invocable_v<Lambda&, const Tuple&, const Tuple&>) {
    return lambda(a, b);
  } else {
    return std::apply(lambda, std::tuple_cat(a, b));
  }
}

template <class Lambda, class Identities, template <class...> class Tuple, class... Arrays,
          std::size_t... Positions>
auto reduce_several(Lambda& lambda, const Identities& identities, Tuple<Arrays...>& arrays,
                    const Axes& axes, KeepDims keep, std::index_sequence<Positions...> /*all*/) {
  static_assert((Fits<std::tuple_element_t<Positions, Identities>, TypeOf<Arrays>> && ...),
                "reduce: each identity must fit its array's type");
  using Values = Tuple<Value<TypeOf<Arrays>>...>;
  const auto split = [](Traced whole) {
    return Values{Value<TypeOf<Arrays>>(tracing::field_at(whole, Positions))...};
  };
  const auto combine = [&](Traced a, Traced b) {
    const Values left = split(a);
    const auto result = combine_tuples(lambda, left, split(b));
    static_assert(std::tuple_size_v<decltype(result)> == sizeof...(Arrays),
                  "reduce: the lambda must return a value for each array");
    return tracing::tuple({traced_as<TypeOf<Arrays>>("reduce", std::get<Positions>(result))...});
  };
  constexpr std::size_t count = sizeof...(Arrays);
  typename Results<Values>::Handles handles;
  untyped::reduce(combine, std::array<Scalar, count>{scalar_of(std::get<Positions>(identities))...},
                  std::array<Operand, count>{std::get<Positions>(std::move(arrays))...},  // NOLINT
                  std::array<DType, count>{dtype_of<TypeOf<Arrays>>...}, axes, keep, handles);
  return Results<Values>::arrays(handles);
}

}  // namespace detail

/// The lazy array of `lambda(Value<T>…)` for each element of the operands, which are arrays that
/// broadcast together, scalars and structs. A tuple or a pair of values gives one of arrays.
///
/// The lambda runs once in each call, so it sees what it captures as it is then. Scalar operands
/// and captured floats may change without new kernels being compiled; a captured integer compiles
/// one more when it first changes.
template <class Lambda, detail::MapOperand... Operands>
  requires(detail::ArrayLike<Operands> || ...)
auto map(Lambda&& lambda, Operands&&... operands) {
  const std::array<detail::Operand, sizeof...(Operands)> given{
      detail::map_operand(std::forward<Operands>(operands))...};
  return [&]<std::size_t... Positions>(std::index_sequence<Positions...> positions) {
    return detail::map_as<
        typename decltype(detail::element_for<Lambda, Positions, Operands>())::type...>(
        lambda, given, positions);
  }(std::index_sequence_for<Operands...>());
}

/// Folds the elements along the axes with `combine(Value<T>, Value<T>)`, lazily. They are taken in
/// any order and grouping, and the identity any number of times, so `combine` must be associative
/// and commutative. Of no elements, the result is the identity.
template <class Lambda, class Identity, detail::ArrayLike X>
  requires(!detail::Untyped<X>) && detail::Fits<Identity, detail::TypeOf<X>>
auto reduce(Lambda&& combine, const Identity& identity, X&& x, const Axes& axes = all_axes,
            KeepDims keep = KeepDims(false)) {
  using T = detail::TypeOf<X>;
  std::array<detail::Handle, 1> result;
  detail::untyped::reduce(detail::combiner<T>("reduce", combine),
                          std::array{detail::scalar_of(identity)},
                          std::array<detail::Operand, 1>{std::forward<X>(x)},
                          std::array<DType, 1>{dtype_of<T>}, axes, keep, result);
  return Array<T>(std::move(result[0]));
}

/// The same over a tuple or a pair of arrays that broadcast together, with an identity for each.
/// `combine` takes two such tuples of values, or their parts one after the other, and returns one.
template <class Lambda, detail::TupleLike Identities, detail::TupleLike Arrays>
  requires(std::tuple_size_v<Identities> == std::tuple_size_v<Arrays>)
auto reduce(Lambda&& combine, const Identities& identities, Arrays arrays,
            const Axes& axes = all_axes, KeepDims keep = KeepDims(false)) {
  return detail::reduce_several(combine, identities, arrays, axes, keep,
                                std::make_index_sequence<std::tuple_size_v<Arrays>>());
}

}  // namespace kiln
