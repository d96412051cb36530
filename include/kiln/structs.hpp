// Arrays of structs: their fields, and making them from fields or from one value.
//
// `KILN_STRUCT(Particle, x, v, id);` names a struct's members; see detail/reflection.hpp.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/creation.hpp"
#include "kiln/detail/reflection.hpp"
#include "kiln/elementwise.hpp"

namespace kiln {
namespace detail {
namespace untyped {

KILN_API Handle field(const Operand& x, const Part& member);
KILN_API Handle field(const Operand& x, std::string_view name);
KILN_API Handle from_fields(DType type, std::initializer_list<Operand> fields);

}  // namespace untyped

template <class X>
using ValueType = typename std::remove_cvref_t<X>::value_type;

template <class X>
concept RecordArray = ArrayLike<X> && RecordElement<ValueType<X>>;

/// An array or a value that can stand for elements of `T`.
template <class Source, class T>
concept Supplies = ConvertibleTo<Source, T> || std::is_same_v<std::remove_cvref_t<Source>, T>;

template <class Source>
Operand operand_of(Source&& source) {
  if constexpr (OperandLike<Source>) {
    return std::forward<Source>(source);
  } else {
    return record_scalar(source);
  }
}

template <class Member, class Owner>
typename Unpacked<std::remove_cv_t<Member>>::type item_of(Member Owner::* member);

template <auto... Pointers, class... Sources>
  requires(sizeof...(Pointers) == sizeof...(Sources)) &&
          (Supplies<Sources, decltype(item_of(Pointers))> && ...)
void supply_members(Members<Pointers...> members, Sources&&... sources);

/// The struct or union that an array holds, or that a value is.
template <class X>
struct RecordOf {};
template <RecordElement T>
struct RecordOf<T> : std::type_identity<T> {};
template <RecordElement T>
struct RecordOf<Array<T>> : std::type_identity<T> {};

template <class X>
using RecordIn = typename RecordOf<std::remove_cvref_t<X>>::type;

}  // namespace detail

/// A view of one member of each element, which may be written. A member that is a C array or a
/// `std::array` adds its axes at the end. Enums and characters are seen as integers.
template <detail::RecordArray X, class Member, class Owner>
  requires std::is_same_v<Owner, detail::ValueType<X>> ||
           std::is_base_of_v<Owner, detail::ValueType<X>>
auto field(X&& x, Member Owner::* member) {
  return Array<decltype(detail::item_of(member))>(
      detail::untyped::field(std::forward<X>(x), detail::part_of<detail::ValueType<X>>(member)));
}

/// The same by the name in `KILN_STRUCT` or in a file.
template <detail::ArrayLike X>
AnyArray field(X&& x, std::string_view name) {
  return AnyArray(detail::untyped::field(std::forward<X>(x), name));
}

/// The names that `field` takes; none for a number, or for a struct without `KILN_STRUCT`.
KILN_API std::vector<std::string> field_names(DType type);

/// A lazy array of structs, from an array or a value for each member that `KILN_STRUCT` lists, in
/// that order. They are converted, and broadcast together apart from an array member's own axes.
template <detail::RecordElement T, class... Fields>
  requires std::is_class_v<T> && detail::Described<T> && (detail::ArrayLike<Fields> || ...) &&
           requires(Fields&&... fields) {
             detail::supply_members(detail::members_of<T>, std::forward<Fields>(fields)...);
           }
Array<T> from_fields(Fields&&... fields) {
  return Array<T>(detail::untyped::from_fields(
      dtype_of<T>, {detail::operand_of(std::forward<Fields>(fields))...}));
}

template <detail::RecordElement T>
Array<T> full(const Shape& shape, const T& value, const Placement& placement = {}) {
  return Array<T>(kiln::full(shape, detail::record_scalar(value), dtype_of<T>, placement).handle());
}

template <detail::RecordArray X>
std::remove_cvref_t<X> full_like(X&& model, const detail::ValueType<X>& value,
                                 const Placement& placement = {}) {
  return std::remove_cvref_t<X>(detail::untyped::full_like(
      "full_like", std::forward<X>(model), detail::record_scalar(value), placement));
}

/// `y` where `x` is true or nonzero, and `z` elsewhere. Each is an array or a value of one struct
/// or union.
template <class X, class Y, class Z>
  requires std::is_same_v<detail::RecordIn<Y>, detail::RecordIn<Z>> &&
           detail::ConvertibleTo<X, bool> &&
           (detail::ArrayLike<X> || detail::ArrayLike<Y> || detail::ArrayLike<Z>)
Array<detail::RecordIn<Y>> where(X&& x, Y&& y, Z&& z) {
  return Array<detail::RecordIn<Y>>(detail::untyped::where(std::forward<X>(x),
                                                           detail::operand_of(std::forward<Y>(y)),
                                                           detail::operand_of(std::forward<Z>(z))));
}

}  // namespace kiln
