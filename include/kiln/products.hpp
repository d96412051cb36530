// Products of vectors, matrices and tensors.
//
// They take any element types, promote them as `*` does, and sum in the result's type: integers
// wrap, and bools give the `or` of `and`s. 16-bit floats sum in float32.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "kiln/detail/declare.hpp"

namespace kiln {

KILN_DECLARE_FUNCTION(matmul, any_type, const Operand& x1, const Operand& x2)
KILN_DECLARE_FUNCTION(vecdot, any_type, const Operand& x1, const Operand& x2, std::int64_t axis)
KILN_DECLARE_FUNCTION(tensordot, any_type, const Operand& x1, const Operand& x2, std::int64_t count)
KILN_DECLARE_FUNCTION(einsum, any_type, std::string_view subscripts,
                      std::span<const Operand> operands)

namespace detail::untyped {

KILN_API Handle tensordot(const Operand& x1, const Operand& x2, const Axes& axes1,
                          const Axes& axes2);

}  // namespace detail::untyped

/// The matrix product over the last two axes; the others broadcast. An operand of rank 1 is a row
/// on the left and a column on the right, and the result lacks that axis.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto matmul(X1&& x1, X2&& x2) {
  return detail::Result<detail::signatures::matmul, X1, X2>(
      detail::untyped::matmul(std::forward<X1>(x1), std::forward<X2>(x2)));
}

/// The sum of `conj(x1) * x2` along an axis, which does not broadcast; the others do. It is lazy.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto vecdot(X1&& x1, X2&& x2, detail::Integer axis = -1) {
  return detail::Result<detail::signatures::vecdot, X1, X2>(
      detail::untyped::vecdot(std::forward<X1>(x1), std::forward<X2>(x2), axis));
}

/// Sums products over the last `count` axes of `x1` and the first of `x2`. The result has the other
/// axes of `x1`, then those of `x2`.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto tensordot(X1&& x1, X2&& x2, detail::Integer count = 2) {
  return detail::Result<detail::signatures::tensordot, X1, X2>(
      detail::untyped::tensordot(std::forward<X1>(x1), std::forward<X2>(x2), count));
}

/// The same over pairs of axes, one from each list.
template <detail::ArrayLike X1, detail::ArrayLike X2>
auto tensordot(X1&& x1, X2&& x2, const Axes& axes1, const Axes& axes2) {
  return detail::Result<detail::signatures::tensordot, X1, X2>(
      detail::untyped::tensordot(std::forward<X1>(x1), std::forward<X2>(x2), axes1, axes2));
}

/// NumPy's Einstein summation, as in `einsum("...ij,...jk->...ik", a, b)`. Without `->`, the result
/// has the ellipsis and then the labels that appear once, in the order of ASCII. Operands are
/// contracted in pairs, smallest result first. Of one operand with nothing to sum, it gives a view.
template <detail::ArrayLike X, detail::ArrayLike... Others>
auto einsum(std::string_view subscripts, X&& x, Others&&... others) {
  const detail::Operand operands[] = {std::forward<X>(x), std::forward<Others>(others)...};
  return detail::Result<detail::signatures::einsum, X, Others...>(
      detail::untyped::einsum(subscripts, operands));
}

/// The same with a number of operands that is known only at run time.
KILN_API AnyArray einsum(std::string_view subscripts, std::span<const AnyArray> operands);

}  // namespace kiln
