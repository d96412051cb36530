// Moves and copies whole structures: structs, tuples, vectors and maps that hold arrays.
#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "kiln/array.hpp"
#include "kiln/detail/structure.hpp"
#include "kiln/memory.hpp"

namespace kiln {
namespace detail {

/// The element type that an adapted array gets, given the one that it has.
using Retype = DType (*)(DType);

constexpr DType same_type(DType type) { return type; }

constexpr DType fast_type(DType type) {
  if (!is_double(type)) return type;
  return is_complex(type) ? DType::complex64 : DType::float32;
}

template <Number T>
constexpr DType given_type(DType type) {
  return is_record(type) ? type : dtype_of<T>;
}

/// Makes the arrays of one structure, so that those that shared a storage still do.
class KILN_API ArrayAdapter {
 public:
  ArrayAdapter(const Placement& placement, Retype retype);
  ArrayAdapter(const ArrayAdapter&) = delete;
  ArrayAdapter& operator=(const ArrayAdapter&) = delete;
  ~ArrayAdapter();

  Handle move(const Handle& array);
  Handle upload(const void* data, DType type, const Shape& shape);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

template <Retype Change>
class Adapter {
 public:
  explicit Adapter(const Placement& placement) : arrays_(placement, Change) {}

  template <class T>
  auto operator()(const T& value) {
    if constexpr (is_array<T>) {
      return of_array(value);
    } else if constexpr (Mapping<T>) {
      return of_map(value);
    } else if constexpr (Sequence<T> && !Described<T>) {
      return of_sequence(value);
    } else if constexpr (is_self_contained<T>()) {  // NOLINT(bugprone-branch-clone)
      return value;
    } else if constexpr (Described<T>) {
      return of_parts<std::tuple>(tie_members(value, members_of<T>));
    } else if constexpr (TupleOrPair<T> || is_optional<T> || is_variant<T>) {
      return of_holder(value);
    } else {
      return value;
    }
  }

 private:
  template <class T>
  using Adapted = decltype(std::declval<Adapter&>()(std::declval<const T&>()));

  template <class T>
  static auto typed(Handle array) {
    if constexpr (Number<T>) {
      static_assert(can_convert(dtype_of<T>, Change(dtype_of<T>)),
                    "adapt would drop the imaginary part of complex numbers");
      return Array<element_t<Change(dtype_of<T>)>>(std::move(array));
    } else {
      return Array<T>(std::move(array));
    }
  }

  AnyArray of_array(const AnyArray& array) { return AnyArray(arrays_.move(array.handle())); }

  template <class T>
  auto of_array(const Array<T>& array) {
    return typed<T>(arrays_.move(array.handle()));
  }

  template <class Map>
  auto of_map(const Map& map) {
    auto adapted = empty_map_like<Adapted<typename Map::mapped_type>>(map);
    for (const auto& [key, value] : map) adapted.emplace(key, (*this)(value));
    return adapted;
  }

  template <class Items>
  auto of_sequence(const Items& items) {
    using Item = ItemOf<Items>;
    if constexpr (std::is_same_v<std::remove_extent_t<Items>, char>) {
      return std::to_array(items);
    } else if constexpr (!is_self_contained<Item>() || Indivisible<Item> ||
                         std::is_pointer_v<Item> || std::is_same_v<Item, long double>) {
      std::vector<Adapted<Item>> adapted;
      // NOLINTNEXTLINE(performance-inefficient-vector-operation): a range need not know its size.
      for (const auto& item : items) adapted.push_back((*this)(item));
      return adapted;
    } else if constexpr (requires { std::span<const Item>(items); }) {
      return of_elements<Item>(std::data(items), std::size(items));
    } else {
      using Copy = std::conditional_t<std::is_same_v<Item, bool>, unsigned char, Item>;
      const std::vector<Copy> copies(std::begin(items), std::end(items));
      return of_elements<Item>(copies.data(), copies.size());
    }
  }

  /// Items that are themselves C arrays or `std::array`s add axes.
  template <class Item>
  auto of_elements(const void* data, std::size_t count) {
    using T = typename Unpacked<Item>::type;
    Shape shape = {count};
    for (const std::int64_t extent : Unpacked<Item>::shape()) shape.push_back(extent);
    return typed<T>(arrays_.upload(data, dtype_of<T>, shape));
  }

  template <template <class...> class Holder, class Parts>
  auto of_parts(const Parts& parts) {
    // nvcc cannot follow `this` into a lambda's decltype.
    const auto walk = [](auto& self, const auto&... each) {
      return Holder<decltype(self(each))...>{self(each)...};
    };
    return std::apply([&](const auto&... each) { return walk(*this, each...); }, parts);
  }

  template <class... Parts>
  auto of_holder(const std::tuple<Parts...>& parts) {
    return of_parts<std::tuple>(parts);
  }

  template <class First, class Second>
  auto of_holder(const std::pair<First, Second>& parts) {
    return of_parts<std::pair>(parts);
  }

  template <class Value>
  auto of_holder(const std::optional<Value>& value) {
    return value ? std::optional<Adapted<Value>>((*this)(*value)) : std::nullopt;
  }

  template <std::size_t Position = 0, class... Parts>
  auto of_holder(const std::variant<Parts...>& value) {
    if constexpr (Position + 1 < sizeof...(Parts)) {
      if (value.index() != Position) return of_holder<Position + 1>(value);
    }
    return std::variant<Adapted<Parts>...>(std::in_place_index<Position>,
                                           (*this)(std::get<Position>(value)));
  }

  ArrayAdapter arrays_;
};

}  // namespace detail

/// Moves the arrays within a structure to the placement, and turns its containers of elements into
/// arrays there. A struct with `KILN_STRUCT` that holds any becomes a tuple of its members;
/// scalars, text and other structs stay as they are. Views stay views, of what they shared.
template <class Structure>
auto adapt(const Structure& structure, const Placement& placement = {}) {
  return detail::Adapter<detail::same_type>(placement)(structure);
}

/// The same, and every array of numbers is converted to `T`.
template <detail::Number T, class Structure>
auto adapt(const Structure& structure, const Placement& placement = {}) {
  return detail::Adapter<detail::given_type<T>>(placement)(structure);
}

/// The same, and arrays of `double` and `std::complex<double>` are narrowed to `float`'s precision.
template <class Structure>
auto adapt_fast(const Structure& structure, const Placement& placement = {}) {
  return detail::Adapter<detail::fast_type>(placement)(structure);
}

/// A copy of a structure that shares no element with it, and whose arrays share with each other
/// what the original's do. What the placement leaves out is kept.
template <class Structure>
Structure deep_copy(Structure structure, const Placement& placement = {}) {
  DeepCopier copier(placement);
  detail::for_each_array(structure, [&](auto& array) { array = copier(array); });
  return structure;
}

}  // namespace kiln
