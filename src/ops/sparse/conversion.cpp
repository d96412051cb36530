// Builds sparse matrices, and takes them apart.
#include <utility>

#include "core/format.hpp"
#include "kiln/creation.hpp"
#include "kiln/cumulative.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/indexing.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/operators.hpp"
#include "kiln/rearrangement.hpp"
#include "kiln/searching.hpp"
#include "kiln/sorting.hpp"
#include "kiln/sparse.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/lazy.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

using detail::CsrParts;
using Indices = Array<std::int64_t>;

AnyArray shared(const Handle& array) { return AnyArray(Handle(array)); }

Indices counting(std::int64_t count, const AnyArray& model) {
  return Indices(graph::iota(count, graph::device_of(model.handle())));
}

void check_matrix(std::string_view operation, const Shape& shape, const Handle& values) {
  check_number(operation, graph::type_of(checked(operation, values)));
  if (shape.size() != 2) fail<ShapeError>("{}: shape {} is not a matrix's", operation, shape);
  check_shape(operation, shape, DType::bool_);
  check_shape(operation, {shape[0]}, DType::int64);  // The row starts.
}

/// The array as int64, once it is known to be `count` integers from 0 up to `end`.
Indices checked_indices(std::string_view operation, std::string_view role, const AnyArray& given,
                        std::int64_t count, std::int64_t end, const AnyArray& values) {
  check_index_type(operation, checked(operation, given.handle()));
  check_same_device(operation, graph::device_of(values.handle()), graph::device_of(given.handle()));
  if (given.shape() != Shape{count} || values.ndim() != 1) {
    fail<ShapeError>("{}: the {} have shape {} and the values {}; they must be 1-D, with {} {}",
                     operation, role, given.shape(), values.shape(), count, role);
  }
  Indices indices = astype<std::int64_t>(given);
  if (const auto is_outside = (indices < 0) | (indices >= end); any(is_outside)) {
    const std::int64_t position = argmax(is_outside).item();
    fail<IndexError>("{}: the {} must be from 0 up to {}, but have {} at position {}", operation,
                     role, end, indices(position).item(), position);
  }
  return indices;
}

CsrParts assemble(const Shape& shape, Indices row_starts, Indices columns, AnyArray values) {
  AnyArray narrow = astype(std::move(columns), position_type_for(shape[1]));
  eval(row_starts, narrow, values);
  return {shape, std::move(row_starts).handle(), std::move(narrow).handle(),
          std::move(values).handle()};
}

/// The places are row-major positions, in ascending order.
CsrParts compress(const Shape& shape, const Indices& places, AnyArray values) {
  Indices row_starts = searchsorted(places, counting(shape[0] + 1, places) * shape[1]);
  return assemble(shape, std::move(row_starts), places % shape[1], std::move(values));
}

CsrParts sort_and_compress(const Shape& shape, const Indices& places, const AnyArray& values) {
  if (places.size() == 0) return compress(shape, places, values.copy());
  const Indices order = argsort(places);
  const Indices sorted(take_unchecked(places.handle(), order.handle(), 0));
  const Array<bool> is_new = (sorted != roll(sorted, 1)) | (counting(places.size(), places) == 0);
  const Indices distinct = sorted(is_new);
  AnyArray totals(take_unchecked(values.handle(), order.handle(), 0));
  if (distinct.size() < places.size()) {
    const AnyArray terms = std::exchange(totals, zeros_like(values(slice(distinct.size()))));
    scatter_add(totals, cumulative_sum(is_new) - 1, terms);
  }
  return compress(shape, distinct, std::move(totals));
}

Indices rows_of(const CsrParts& matrix) {
  const Indices starts(Handle(checked("sparse", matrix.row_starts)));
  const std::int64_t count = graph::shape_of(matrix.values)[0];
  return searchsorted(starts, counting(count, starts), {.side = SearchSide::right}) - 1;
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

using ops::Indices;

CsrParts csr_from_dense(const Handle& dense) {
  const Shape& shape = graph::shape_of(ops::checked("from_dense", dense));
  ops::check_matrix("from_dense", shape, dense);
  const AnyArray row(reshape(dense, {element_count(shape)}));
  const Indices places = kiln::nonzero(row)[0];
  return ops::compress(shape, places,
                       AnyArray(ops::take_unchecked(row.handle(), places.handle(), 0)));
}

CsrParts csr_from_triplets(const Shape& shape, const AnyArray& rows, const AnyArray& columns,
                           const AnyArray& values) {
  constexpr std::string_view name = "from_triplets";
  ops::check_matrix(name, shape, values.handle());
  const Indices i = ops::checked_indices(name, "rows", rows, values.size(), shape[0], values);
  const Indices j = ops::checked_indices(name, "columns", columns, values.size(), shape[1], values);
  return ops::sort_and_compress(shape, i * shape[1] + j, values);
}

CsrParts csr_from_parts(const Shape& shape, const AnyArray& row_starts, const AnyArray& columns,
                        const AnyArray& values) {
  constexpr std::string_view name = "from_parts";
  ops::check_matrix(name, shape, values.handle());
  const std::int64_t count = values.size();
  Indices starts =
      ops::checked_indices(name, "row starts", row_starts, shape[0] + 1, count + 1, values);
  if (kiln::any(kiln::diff(starts) < 0) | (starts(0) != 0) | (starts(-1) != count)) {
    fail<ValueError>("{}: the row starts must ascend from 0 to the number of values, {}", name,
                     count);
  }
  return ops::assemble(shape, std::move(starts),
                       ops::checked_indices(name, "columns", columns, count, shape[1], values),
                       values.copy());
}

CsrParts csr_to(const CsrParts& matrix, const Placement& placement) {
  const Placement pattern{placement.device, placement.memory};
  return {matrix.shape, to(matrix.row_starts, pattern), to(matrix.columns, pattern),
          to(matrix.values, placement)};
}

CsrParts csr_transpose(const CsrParts& matrix) {
  const Indices rows = ops::rows_of(matrix);
  const Indices columns(csr_indices(matrix.columns));
  return ops::sort_and_compress({matrix.shape[1], matrix.shape[0]},
                                columns * matrix.shape[0] + rows, ops::shared(matrix.values));
}

Handle csr_indices(const Handle& indices) { return astype(indices, DType::int64); }

Handle csr_to_dense(const CsrParts& matrix) {
  const Indices rows = ops::rows_of(matrix);
  const DType type = graph::type_of(matrix.values);
  check_shape("to_dense", matrix.shape, type);
  AnyArray dense(ops::filled({type}, matrix.shape, graph::place_of(matrix.values)));
  kiln::scatter_add(kiln::reshape(dense, {dense.size()}),
                    rows * matrix.shape[1] + ops::shared(matrix.columns),
                    ops::shared(matrix.values));
  return std::move(dense).handle();
}

}  // namespace kiln::detail::untyped
