// Walks the arrays and containers within structs, tuples, ranges and maps.
#pragma once

#include <iterator>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "kiln/array.hpp"
#include "kiln/detail/reflection.hpp"

namespace kiln::detail {

/// Ranges that are single values: strings, paths and shapes.
template <class T>
concept Indivisible = requires { typename T::traits_type; } ||
                      requires { typename T::string_type; } || std::is_same_v<T, Shape>;

template <class T>
concept Sequence =
    !Indivisible<T> && requires(const T& items) { std::begin(items) != std::end(items); };

template <Sequence T>
using ItemOf = std::iter_value_t<decltype(std::begin(std::declval<const T&>()))>;

template <class T>
concept Mapping = Sequence<T> && requires { typename T::mapped_type; };

template <class... Parts>
void match_tuple(const std::tuple<Parts...>& parts);
template <class First, class Second>
void match_tuple(const std::pair<First, Second>& parts);

template <class T>
concept TupleOrPair = requires(const T& parts) { detail::match_tuple(parts); };

/// References to the members that `KILN_STRUCT` lists.
template <class Struct, auto... Pointers>
constexpr auto tie_members(Struct& value, Members<Pointers...> /*members*/) {
  return std::tie(value.*Pointers...);
}

template <class T>
constexpr bool is_self_contained();

template <class... Parts, template <class...> class Holder>
constexpr bool are_self_contained(const Holder<Parts...>* /*holder*/) {
  return (is_self_contained<std::remove_cvref_t<Parts>>() && ...);
}

/// Whether the bytes of a `T` are all of it: it neither owns nor, as a span does, shows a range.
template <class T>
constexpr bool is_self_contained() {
  if constexpr (!std::is_trivially_copyable_v<T>) {
    return false;
  } else if constexpr (Described<T>) {
    using Tied = decltype(tie_members(std::declval<T&>(), members_of<T>));
    return are_self_contained(static_cast<const Tied*>(nullptr));
  } else if constexpr (is_optional<T> || is_variant<T>) {
    return are_self_contained(static_cast<const T*>(nullptr));
  } else if constexpr (Sequence<T>) {
    constexpr bool is_fixed = std::is_array_v<T> || requires { std::tuple_size<T>::value; };
    return is_fixed && is_self_contained<ItemOf<T>>();
  } else {
    return true;
  }
}

/// An empty map that orders or hashes its keys as this one does, for other values.
template <class Value, template <class...> class Map, class Key, class... Rest>
auto empty_map_like(const Map<Key, Rest...>& map) {
  if constexpr (requires { map.key_comp(); }) {
    return Map<Key, Value, decltype(map.key_comp())>(map.key_comp());
  } else {
    return Map<Key, Value, decltype(map.hash_function()), decltype(map.key_eq())>(
        map.size(), map.hash_function(), map.key_eq());
  }
}

/// Calls `visit` with a reference to each array that the value owns.
template <class T, class Visit>
void for_each_array(T& value, const Visit& visit) {
  const auto each = [&](auto&... parts) { (detail::for_each_array(parts, visit), ...); };
  using Plain = std::remove_cv_t<T>;
  if constexpr (is_array<Plain>) {
    visit(value);
  } else if constexpr (std::is_trivially_copyable_v<Plain>) {
    return;
  } else if constexpr (Described<Plain>) {
    std::apply(each, tie_members(value, members_of<Plain>));
  } else if constexpr (TupleOrPair<Plain>) {
    std::apply(each, value);
  } else if constexpr (is_variant<Plain>) {
    std::visit(each, value);
  } else if constexpr (is_optional<Plain>) {
    if (value) each(*value);
  } else if constexpr (Sequence<Plain>) {
    if constexpr (!std::is_trivially_copyable_v<ItemOf<Plain>>) {
      for (auto& item : value) each(item);
    }
  }
}

}  // namespace kiln::detail
