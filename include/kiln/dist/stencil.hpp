// Functions whose elements depend on their neighbours, which other ranks may hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "kiln/dist/array.hpp"

namespace kiln::dist {

/// How far a function reaches along the split axis, in both directions.
struct Halo {
  /// It may exceed the neighbours' blocks, and even the whole axis.
  std::int64_t width = 1;
  /// Whether the ends of the axis are each other's neighbours. If not, a halo stops there.
  bool periodic = false;
  /// Whether the function's result is shorter by the width at each end, as a sum of slices is. Then
  /// the axis cannot be periodic.
  bool shrinks = false;
};

namespace detail {

using Blocks = std::vector<kiln::AnyArray>;
using BlockFunction = std::function<Blocks(std::span<const kiln::AnyArray>)>;

KILN_API std::vector<AnyArray> stencil(const BlockFunction& function,
                                       std::span<const AnyArray> operands, const Halo& halo);
KILN_API void stencil_into(const AnyArray& destination, const BlockFunction& function,
                           std::span<const AnyArray> operands, const Halo& halo);
KILN_API kiln::AnyArray with_halo(const AnyArray& x, const Halo& halo);

template <class Result>
struct Results {
  static Blocks untyped(Result result) {
    Blocks blocks;
    blocks.emplace_back(std::move(result));
    return blocks;
  }
  static auto typed(std::vector<AnyArray> arrays) {
    return detail::typed<Spread<Result>>(std::move(arrays.front()));
  }
};

template <template <class...> class Tuple, Plain... Parts>
struct Results<Tuple<Parts...>> {
  static Blocks untyped(const Tuple<Parts...>& result) {
    return std::apply([](const Parts&... parts) { return Blocks{parts...}; }, result);
  }
  static auto typed(std::vector<AnyArray> arrays) {
    auto next = arrays.begin();
    return Tuple<Spread<Parts>...>{detail::typed<Spread<Parts>>(std::move(*next++))...};
  }
};

template <class Function, class... X>
using ResultOf = std::invoke_result_t<Function&, const Local<X>&...>;

template <class... X, class Function>
BlockFunction untyped(Function& function) {
  return [&function](std::span<const kiln::AnyArray> blocks) {
    auto next = blocks.begin();
    const std::tuple<Local<X>...> arguments{typed<Local<X>>(*next++)...};
    return Results<ResultOf<Function, X...>>::untyped(std::apply(function, arguments));
  };
}

}  // namespace detail

/// Collective. Gives what `function(whole arrays...)` would, split as they are, and computes the
/// interior of each block while the halos travel.
///
/// The function takes plain arrays, and returns one, or a tuple or pair of them, with their extent
/// along the split axis unless it `shrinks`. It is called on several ranges of that axis, and what
/// it gives within the halo's width of a range's inner ends is dropped. So it may roll, pad or
/// slice, but must not write to its arguments or depend on where a range lies: pass positions as an
/// array.
template <class Function, detail::Distributed... X>
  requires(sizeof...(X) > 0)
auto stencil(Function&& function, const Halo& halo, const X&... arrays) {
  const AnyArray operands[] = {arrays...};
  return detail::Results<detail::ResultOf<Function, X...>>::typed(
      detail::stencil(detail::untyped<X...>(function), operands, halo));
}

/// Collective. The same as `destination.assign(stencil(...))`, but unless it overlaps an operand,
/// the destination is written directly. A failure may then leave it partly written.
template <class Function, detail::Distributed... X>
  requires(sizeof...(X) > 0) && detail::Plain<detail::ResultOf<Function, X...>>
void stencil_into(const AnyArray& destination, Function&& function, const Halo& halo,
                  const X&... arrays) {
  const AnyArray operands[] = {arrays...};
  detail::stencil_into(destination, detail::untyped<X...>(function), operands, halo);
}

/// Collective. This rank's block between its two halos, as a lazy copy. An empty block has none.
template <detail::Distributed X>
detail::Local<X> with_halo(const X& x, const Halo& halo) {
  return detail::typed<detail::Local<X>>(detail::with_halo(x, halo));
}

}  // namespace kiln::dist
