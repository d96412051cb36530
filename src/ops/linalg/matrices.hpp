// The small unchecked steps on stacks of matrices that linear algebra is made of.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "kiln/array.hpp"
#include "kiln/axes.hpp"
#include "ops/lazy.hpp"

namespace kiln::ops {

inline std::int64_t rows_of(const Shape& shape) { return shape[shape.size() - 2]; }
inline std::int64_t columns_of(const Shape& shape) { return shape.back(); }

/// All but the last two extents; none for a vector.
Shape batch_of(const Shape& shape);

Shape extended(Shape shape, std::initializer_list<std::int64_t> extents);

/// Reorders the axes, which the three lists share out, and merges those of `rows` into one and
/// those of `columns` into another.
AnyArray as_matrices(AnyArray x, const Shape& batch, const Shape& rows, const Shape& columns);

/// The operand whose kind of memory a result of both has.
const AnyArray& prevailing(const AnyArray& first, const AnyArray& second);

/// Lazy zeros that live where results computed from `model` belong.
AnyArray zeros_beside(const AnyArray& model, const Shape& shape, DType type);

/// Uninitialised memory in the same place.
AnyArray empty_beside(const AnyArray& model, const Shape& shape, DType type);

/// A lazy stack of identity matrices, with the type and the place of `model`.
AnyArray identities_beside(const AnyArray& model, const Shape& batch, std::int64_t order);

/// A sum that keeps the type: integers wrap, and bools give their `or`.
AnyArray sum_in_type(AnyArray x, const Axes& axes);

/// The lazy sum of `x * y`, which have one type. It rounds to a 16-bit float only once.
AnyArray sum_products(AnyArray x, AnyArray y, const Axes& axes);

/// Real arrays are returned as they are.
AnyArray conjugated(AnyArray x);

}  // namespace kiln::ops
