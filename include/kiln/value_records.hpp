// Structs, variants and optionals in traced code, with the functions that their arrays have.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>
#include <variant>

#include "kiln/detail/reflection.hpp"
#include "kiln/value_functions.hpp"

namespace kiln {
namespace detail {

/// The element type that holds a member. C arrays become `std::array`s.
template <class Member>
struct Holder : std::type_identity<Stored<Member>> {};
template <class Item, std::size_t Count>
struct Holder<Item[Count]>
    : std::type_identity<std::array<typename Holder<std::remove_cv_t<Item>>::type, Count>> {};

template <class Member>
using HolderOf = typename Holder<std::remove_cv_t<Member>>::type;

template <class X>
concept ElementLike =
    TracedLike<X> || std::is_same_v<std::remove_cvref_t<X>, OutElement<TypeOf<X>>>;

/// What can be done with the whole can be done with the part.
template <Element T, class X>
auto traced_part(X&& whole, int offset) {
  using Whole = TypeOf<X>;
  using Plain = std::remove_cvref_t<X>;
  if constexpr (std::is_same_v<Plain, OutElement<Whole>>) {
    return OutElement<T>(tracing::part(whole.target(), dtype_of<T>, offset));
  } else if constexpr (std::is_same_v<X, Var<Whole>&> ||
                       std::is_same_v<X, ElementReference<Whole>> ||
                       std::is_same_v<X, ElementReference<Whole, VariablePart>>) {
    const auto target = tracing::part(whole.target(), dtype_of<T>, offset);
    return ElementReference<T, std::remove_const_t<decltype(target)>>(target);
  } else if constexpr (std::is_same_v<Plain, InElement<Whole>>) {
    return InElement<T>(tracing::part(whole.traced(), dtype_of<T>, offset));
  } else {
    return Value<T>(tracing::part(whole.traced(), dtype_of<T>, offset));
  }
}

template <class T, class Member, class Owner, class X>
Traced with_member(Traced whole, Member Owner::* member, const X& x) {
  static_assert(Gives<X, HolderOf<Member>>, "from_fields: a value does not convert to its member");
  const Traced part =
      tracing::convert("from_fields", traced_operand(x), dtype_of<HolderOf<Member>>);
  return tracing::with_part(whole, part, offset_of<T>(member));
}

template <class T, auto... Pointers, class... Fields>
Value<T> from_members(const Members<Pointers...>& /*members*/, const Fields&... fields) {
  Traced whole = tracing::zero(dtype_of<T>);
  ((whole = with_member<T>(whole, Pointers, fields)), ...);
  return Value<T>(whole);
}

/// The type of a traced value, or of a C++ one.
template <class X>
struct Carried : std::type_identity<X> {};
template <TracedLike X>
struct Carried<X> : std::type_identity<TypeOf<X>> {};

template <class X>
using CarriedBy = typename Carried<std::remove_cvref_t<X>>::type;

template <class T>
inline constexpr bool is_std_array = false;
template <class Item, std::size_t Count>
inline constexpr bool is_std_array<std::array<Item, Count>> = true;

template <class X>
concept TracedVariant = TracedLike<X> && is_variant<TypeOf<X>>;

template <class X>
concept TracedOptional = TracedLike<X> && is_optional<TypeOf<X>>;

}  // namespace detail

/// One member. That of a `Var` or of an element in memory can be assigned to. Enums and characters
/// are seen as integers, and C arrays as `std::array`s.
template <detail::ElementLike X, class Member, class Owner>
  requires std::is_same_v<Owner, detail::TypeOf<X>> || std::is_base_of_v<Owner, detail::TypeOf<X>>
auto field(X&& x, Member Owner::* member) {
  return detail::traced_part<detail::HolderOf<Member>>(
      std::forward<X>(x), detail::offset_of<detail::TypeOf<X>>(member));
}

/// One item of a `std::array`, which is like a field.
template <detail::ElementLike X, detail::Integral Position>
  requires detail::is_std_array<detail::TypeOf<X>>
auto field(X&& x, Position position) {
  using Item = detail::HolderOf<typename detail::TypeOf<X>::value_type>;
  const int offset =
      detail::tracing::item_offset(position, std::tuple_size_v<detail::TypeOf<X>>, sizeof(Item));
  return detail::traced_part<Item>(std::forward<X>(x), offset);
}

/// The item at a traced position, or zero if there is none. It cannot be assigned to.
template <detail::TracedLike X, detail::IndexValue Position>
  requires detail::is_std_array<detail::TypeOf<X>> && detail::TracedLike<Position>
auto field(const X& x, const Position& position) {
  using Item = detail::HolderOf<typename detail::TypeOf<X>::value_type>;
  return Value<Item>(detail::tracing::item_at(x.traced(), dtype_of<Item>, position.traced()));
}

/// A struct from a value for each member that `KILN_STRUCT` lists, in that order.
template <detail::RecordElement T, class... Fields>
  requires std::is_class_v<T> && detail::Described<T> && (detail::TracedLike<Fields> || ...) &&
           (detail::members_of<T>.count == sizeof...(Fields))
Value<T> from_fields(const Fields&... fields) {
  return detail::from_members<T>(detail::members_of<T>, fields...);
}

/// `where` for two structs or unions of one type.
template <detail::Condition X, class Y, class Z>
  requires(detail::TracedLike<X> || detail::TracedLike<Y> || detail::TracedLike<Z>) &&
          std::is_same_v<detail::CarriedBy<Y>, detail::CarriedBy<Z>> &&
          (!detail::ScalarLike<detail::CarriedBy<Y>>) && detail::RecordElement<detail::CarriedBy<Y>>
auto where(const X& x, const Y& y, const Z& z) {
  using Result = Value<detail::CarriedBy<Y>>;
  return Result(detail::tracing::select(x, Result(y).traced(), Result(z).traced()));
}

template <std::size_t Position, detail::TracedVariant X>
  requires(Position < std::variant_size_v<detail::TypeOf<X>>)
Value<bool> holds(const X& x) {
  return Value<bool>(detail::tracing::holds(x.traced(), Position));
}

template <class T, detail::TracedVariant X>
Value<bool> holds(const X& x) {
  return kiln::holds<detail::alternative_position<T, detail::TypeOf<X>>>(x);
}

/// That alternative's value, or zero if another is held.
template <std::size_t Position, detail::TracedVariant X>
  requires(Position < std::variant_size_v<detail::TypeOf<X>>)
auto get(const X& x) {
  return Value<detail::Alternative<Position, detail::TypeOf<X>>>(
      detail::tracing::get(x.traced(), Position));
}

template <class T, detail::TracedVariant X>
auto get(const X& x) {
  return kiln::get<detail::alternative_position<T, detail::TypeOf<X>>>(x);
}

/// A variant that holds the alternative at that position, to which `x` is converted.
template <class Variant, std::size_t Position, detail::TracedLike X>
  requires detail::is_variant<Variant> && detail::Gives<X, detail::Alternative<Position, Variant>>
Value<Variant> from_alternative(const X& x) {
  return Value<Variant>(detail::tracing::from_alternative(dtype_of<Variant>, Position, x.traced()));
}

/// A variant that holds the alternative that is the type of `x`.
template <class Variant, detail::TracedLike X>
  requires detail::is_variant<Variant>
Value<Variant> from_alternative(const X& x) {
  return kiln::from_alternative<Variant, detail::alternative_position<detail::TypeOf<X>, Variant>>(
      x);
}

/// An optional that has a value, to which `x` is converted.
template <class Optional, detail::TracedLike X>
  requires detail::is_optional<Optional> &&
           detail::Gives<X, detail::Stored<typename Optional::value_type>>
Value<Optional> from_alternative(const X& x) {
  return Value<Optional>(detail::tracing::from_alternative(dtype_of<Optional>, 0, x.traced()));
}

namespace detail {

template <std::size_t Position, class Visitor, class Variant>
void visit_traced(Visitor& visitor, const Value<Variant>& x, auto&& take) {
  if constexpr (Position < std::variant_size_v<Variant>) {
    tracing::if_(kiln::holds<Position>(x), [&] { take(visitor, kiln::get<Position>(x)); });
    visit_traced<Position + 1>(visitor, x, take);
  }
}

template <class Visitor, class Variant, std::size_t Position>
using Visited = std::invoke_result_t<Visitor&, Value<Alternative<Position, Variant>>>;

/// An expression of the type in which the visitor's results meet. It is never called.
template <std::size_t Position, class Visitor, class Variant>
auto meet(Visited<Visitor, Variant, Position>* result = nullptr) {
  if constexpr (Position + 1 == std::variant_size_v<Variant>) {
    return *result;
  } else {
    return kiln::where(Value<bool>(true), *result, meet<Position + 1, Visitor, Variant>());
  }
}

}  // namespace detail

/// Calls the visitor once for each alternative, in a branch that runs if that one is held. It
/// returns nothing, or values that meet as `where`'s operands do.
template <class Visitor, detail::TracedVariant X>
auto visit(Visitor&& visitor, const X& x) {
  using Variant = detail::TypeOf<X>;
  const Value<Variant> held = x;
  if constexpr (std::is_void_v<detail::Visited<Visitor, Variant, 0>>) {
    detail::visit_traced<0>(visitor, held, [](auto& call, const auto& value) { call(value); });
  } else {
    using T = detail::CarriedBy<decltype(detail::meet<0, Visitor, Variant>())>;
    Var<T> result;
    detail::visit_traced<0>(visitor, held,
                            [&](auto& call, const auto& value) { result = call(value); });
    return Value<T>(result);
  }
}

template <detail::TracedOptional X>
Value<bool> has_value(const X& x) {
  return Value<bool>(detail::tracing::holds(x.traced(), 0));
}

/// The optional's value, or else the fallback, which meets it as in `where`.
template <detail::TracedOptional X, class Fallback>
auto value_or(const X& x, const Fallback& fallback) {
  const Value<detail::Stored<typename detail::TypeOf<X>::value_type>> value(
      detail::tracing::get(x.traced(), 0));
  return kiln::where(kiln::has_value(x), value, fallback);
}

}  // namespace kiln
