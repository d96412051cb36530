// Running totals under an operator that is written as a C++ lambda.
#pragma once

#include <utility>

#include "kiln/cumulative.hpp"
#include "kiln/map.hpp"

namespace kiln {
namespace detail::untyped {

KILN_API Handle scan(const Combiner& combine, const Scalar& identity, const Operand& x,
                     OptionalInteger axis, ScanOptions options);

}  // namespace detail::untyped

/// Like `cumulative_sum`, with `combine(Value<T> earlier, Value<T> later)` for the addition, over
/// numbers or structs. Elements keep their order, but are grouped in any way and combined with the
/// identity, on either side, any number of times: `combine` must be associative.
template <class Lambda, class Identity, detail::ArrayLike X>
  requires(!detail::Untyped<X>) && detail::Fits<Identity, detail::TypeOf<X>>
auto scan(Lambda&& combine, const Identity& identity, X&& x, detail::OptionalInteger axis = {},
          ScanOptions options = {}) {
  using T = detail::TypeOf<X>;
  return Array<T>(detail::untyped::scan(detail::combiner<T>("scan", combine),
                                        detail::scalar_of(identity), std::forward<X>(x), axis,
                                        options));
}

}  // namespace kiln
