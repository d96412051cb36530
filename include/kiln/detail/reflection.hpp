// What the compiler knows of a struct's members and a union's alternatives, and its registration.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "kiln/detail/export.hpp"
#include "kiln/detail/scalar.hpp"
#include "kiln/dtype.hpp"
#include "kiln/shape.hpp"

/// The argument of the function that `KILN_STRUCT` defines. It is global so that the function is
/// found there, as well as in the struct's namespace.
template <class Struct>
struct KilnStruct {};

/// Names a struct's or a union's public members, as in `KILN_STRUCT(Particle, x, v, id);`. Write it
/// straight after the definition, in that namespace or the global one. Members that it leaves out
/// count as padding: they are copied, but neither printed nor saved.
#define KILN_STRUCT(Struct, ...)                                                             \
  [[maybe_unused]] constexpr auto kiln_members(::KilnStruct<Struct> /*tag*/) {               \
    return ::kiln::detail::Members<KILN_DETAIL_POINTERS(Struct, __VA_ARGS__)>{#__VA_ARGS__}; \
  }                                                                                          \
  static_assert(::kiln::detail::Described<Struct>,                                           \
                "KILN_STRUCT belongs in the struct's namespace or in the global one, "       \
                "before the struct's first use with kiln")

// A macro cannot call itself, so each rescan expands one more member: over 300 in all.
#define KILN_DETAIL_POINTERS(...) KILN_DETAIL_SCAN_256(KILN_DETAIL_POINTER(__VA_ARGS__))
#define KILN_DETAIL_POINTER(Struct, member, ...) \
  &Struct::member __VA_OPT__(, KILN_DETAIL_AGAIN KILN_DETAIL_CALL(Struct, __VA_ARGS__))
#define KILN_DETAIL_AGAIN() KILN_DETAIL_POINTER
#define KILN_DETAIL_CALL ()
#define KILN_DETAIL_SCAN_256(...) \
  KILN_DETAIL_SCAN_64(KILN_DETAIL_SCAN_64(KILN_DETAIL_SCAN_64(KILN_DETAIL_SCAN_64(__VA_ARGS__))))
#define KILN_DETAIL_SCAN_64(...) \
  KILN_DETAIL_SCAN_16(KILN_DETAIL_SCAN_16(KILN_DETAIL_SCAN_16(KILN_DETAIL_SCAN_16(__VA_ARGS__))))
#define KILN_DETAIL_SCAN_16(...) \
  KILN_DETAIL_SCAN_4(KILN_DETAIL_SCAN_4(KILN_DETAIL_SCAN_4(KILN_DETAIL_SCAN_4(__VA_ARGS__))))
#define KILN_DETAIL_SCAN_4(...) \
  KILN_DETAIL_SCAN(KILN_DETAIL_SCAN(KILN_DETAIL_SCAN(KILN_DETAIL_SCAN(__VA_ARGS__))))
#define KILN_DETAIL_SCAN(...) __VA_ARGS__

namespace kiln::detail {

// Members.

template <auto... Pointers>
struct Members {
  static constexpr std::size_t count = sizeof...(Pointers);
  template <std::size_t Position>
  static constexpr auto pointer = std::get<Position>(std::tuple{Pointers...});

  std::string_view names;  ///< With commas between them.
};

template <class T>
concept Described = requires { kiln_members(::KilnStruct<T>{}); };

template <Described T>
inline constexpr auto members_of = kiln_members(::KilnStruct<T>{});

/// The bytes of a member that no element type describes, such as a `long double`.
template <class T>
struct Opaque {
  alignas(T) unsigned char bytes[sizeof(T)];
};

template <class T>
constexpr auto stored_type() {
  if constexpr (Element<T>) {
    return std::type_identity<T>();
  } else if constexpr (std::is_enum_v<T>) {
    return stored_type<std::underlying_type_t<T>>();
  } else if constexpr (std::is_pointer_v<T>) {
    return stored_type<std::uintptr_t>();
  } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
    return std::type_identity<element_t<scalar_type<T>()>>();
  } else {
    return std::type_identity<Opaque<T>>();
  }
}

/// The element type that holds a member or an alternative: an enum's integer, `int8_t` for `char`.
template <class T>
using Stored = typename decltype(stored_type<std::remove_cv_t<T>>())::type;

/// Takes a member's C arrays and `std::array`s apart, into extents and an element type.
template <class Member, std::size_t... Extents>
struct Unpacked {
  using type = Stored<Member>;
  static Shape shape() { return {Extents...}; }
};
template <class Item, std::size_t Count, std::size_t... Extents>
struct Unpacked<Item[Count], Extents...> : Unpacked<Item, Extents..., Count> {};
template <class Item, std::size_t Count, std::size_t... Extents>
  requires(Count > 0 && sizeof(std::array<Item, Count>) == Count * sizeof(Item))
struct Unpacked<std::array<Item, Count>, Extents...> : Unpacked<Item, Extents..., Count> {};

/// In bytes. The member may be inherited.
template <class Struct, class Member, class Owner>
int offset_of(Member Owner::* member) {
  alignas(Struct) static char storage[sizeof(Struct)];
  const auto* const address = &(reinterpret_cast<const Struct*>(storage)->*member);
  return static_cast<int>(reinterpret_cast<const char*>(address) - storage);
}

/// Where a member lies in an element.
struct Part {
  DType type;
  int offset;
  Shape shape;
};

template <class Struct, class Member, class Owner>
Part part_of(Member Owner::* member) {
  using Items = Unpacked<std::remove_cv_t<Member>>;
  return {dtype_of<typename Items::type>, offset_of<Struct>(member), Items::shape()};
}

// Alternatives.

template <class T>
inline constexpr bool is_variant = false;
template <class... Alternatives>
inline constexpr bool is_variant<std::variant<Alternatives...>> = true;

template <class T>
inline constexpr bool is_optional = false;
template <class Value>
inline constexpr bool is_optional<std::optional<Value>> = true;

/// The position of the one alternative that is `T`, or is stored as `T`.
template <class T, class... Alternatives>
constexpr std::size_t find_alternative(const std::variant<Alternatives...>* /*variant*/) {
  constexpr int exact = (int{std::is_same_v<T, Alternatives>} + ...);
  constexpr int stored = (int{std::is_same_v<T, Stored<Alternatives>>} + ...);
  static_assert(exact == 1 || (exact == 0 && stored == 1),
                "the type must be exactly one of the variant's alternatives; else give a position");
  using List = std::conditional_t<exact == 1, std::tuple<Alternatives...>,
                                  std::tuple<Stored<Alternatives>...>>;
  return position_of<T>(static_cast<const List*>(nullptr));
}

template <class T, class Variant>
inline constexpr std::size_t alternative_position =
    find_alternative<T>(static_cast<const Variant*>(nullptr));

/// The element type of a variant's alternative.
template <std::size_t Position, class Variant>
using Alternative = Stored<std::variant_alternative_t<Position, Variant>>;

// Registration.

struct TypeFacts {
  std::string_view signature;  ///< The compiler's name for `facts_of<T>`, which contains `T`'s.
  int size;
  int alignment;
  bool is_union;
  bool is_empty;
};

template <class T>
TypeFacts facts_of() {
  return {__PRETTY_FUNCTION__, sizeof(T), alignof(T), std::is_union_v<T>, std::is_empty_v<T>};
}

/// What the standard library makes of an object's bytes.
struct Held {
  std::size_t selector = 0;  ///< A variant's index, or whether an optional has a value.
  const void* payload = nullptr;
};
using Inspect = Held (*)(const void* object);

KILN_API DType register_struct(const TypeFacts& facts, std::string_view names,
                               std::initializer_list<Part> members);
/// These two find the selector byte by experiment, and throw `TypeError` if there is none.
KILN_API DType register_variant(const TypeFacts& facts, std::initializer_list<DType> alternatives,
                                Inspect inspect);
KILN_API DType register_optional(const TypeFacts& facts, DType value, Inspect inspect);

template <class T, auto... Pointers>
DType register_members(const Members<Pointers...>& members) {
  return register_struct(facts_of<T>(), members.names, {part_of<T>(Pointers)...});
}

template <class Variant, std::size_t... Positions>
DType register_alternatives(std::index_sequence<Positions...> /*positions*/) {
  static_assert(sizeof...(Positions) < 256, "a variant's selector must fit in one byte");
  const Inspect inspect = [](const void* object) {
    const auto* const variant = static_cast<const Variant*>(object);
    Held held{variant->index()};
    (void)(((held.payload = std::get_if<Positions>(variant)) != nullptr) || ...);
    return held;
  };
  return register_variant(facts_of<Variant>(), {dtype_of<Alternative<Positions, Variant>>...},
                          inspect);
}

template <class T>
DType register_type() {
  if constexpr (is_variant<T>) {
    return register_alternatives<T>(std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (is_optional<T>) {
    const Inspect inspect = [](const void* object) {
      const T& optional = *static_cast<const T*>(object);
      return optional ? Held{1, &*optional} : Held{};
    };
    return register_optional(facts_of<T>(), dtype_of<Stored<typename T::value_type>>, inspect);
  } else if constexpr (Described<T>) {
    return register_members<T>(members_of<T>);
  } else if constexpr (!std::is_same_v<typename Unpacked<T>::type, T>) {
    using Items = Unpacked<T>;
    return register_struct(facts_of<T>(), "items",
                           {{dtype_of<typename Items::type>, 0, Items::shape()}});
  } else {
    return register_struct(facts_of<T>(), "", {});
  }
}

template <class T>
DType registered_type() {
  static const DType type = register_type<T>();
  return type;
}

/// Refers to the value, which must outlive the call that takes it.
template <RecordElement T>
Scalar record_scalar(const T& value) {
  Scalar scalar;
  scalar.type = dtype_of<T>;
  scalar.record = &value;
  return scalar;
}

}  // namespace kiln::detail
