// Cholesky, QR, singular value and eigenvalue decompositions.
#include <algorithm>
#include <utility>

#include "kiln/joining.hpp"
#include "kiln/linalg.hpp"
#include "kiln/rearrangement.hpp"
#include "ops/linalg/factorise.hpp"
#include "ops/linalg/operands.hpp"

namespace kiln::ops {
namespace {

Factors decompose_hermitian(const Operands& call, Routine routine) {
  call.check_square();
  const Shape batch = batch_of(call.shape());
  const std::int64_t order = call.shape().back();
  // What lies above the diagonal need not even be finite.
  Factors factors{triu(matrix_transpose(call.take_widened()))};
  const DType type = real_type(factors.matrix.dtype());
  factors.values = empty_beside(factors.matrix, extended(batch, {order}), type);
  factorise(call.name(), routine, factors, batch);
  return factors;
}

Factors decompose_general(const Operands& call, bool wants_vectors) {
  call.check_square();
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the operand is about to be taken.
  const Shape shape = call.shape();
  const Shape batch = batch_of(shape);
  const DType type = detail::complex_type(call.type());
  Factors factors{transposed(call.take_widened())};
  factors.values = empty_beside(factors.matrix, extended(batch, {shape.back()}), type);
  if (wants_vectors) factors.left = empty_beside(factors.matrix, shape, type);
  factorise(call.name(), Routine::eig, factors, batch);
  return factors;
}

/// The transposed Q, with this many columns, from what `Routine::qr` left.
AnyArray form_q(Factors factors, const Shape& batch, std::int64_t columns) {
  AnyArray& matrix = factors.matrix;
  const std::int64_t rows = columns_of(matrix.shape());
  const std::int64_t given = rows_of(matrix.shape());
  if (given == 0 && columns > 0) return identities_beside(matrix, batch, rows);
  if (columns < given) {
    matrix = std::move(matrix)(ellipsis, slice(columns), slice()).copy();
  } else if (columns > given) {
    AnyArray rest = zeros_beside(matrix, extended(batch, {columns - given, rows}), matrix.dtype());
    matrix = concat({std::move(matrix), std::move(rest)}, -2);
  }
  factorise("qr", Routine::form_q, factors, batch);
  return std::move(matrix);
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::linear {

using ops::Operands;
using ops::Routine;

Handle cholesky(const Operand& x, linalg::CholeskyOptions options) {
  const Operands call({"cholesky", rules::division}, {&x, 1});
  call.check_square();
  const Shape batch = ops::batch_of(call.shape());
  // Read as column-major, x is its own conjugate, whose lower factor is the transposed upper one.
  ops::Factors factors{options.upper ? call.take_widened().copy()
                                     : ops::transposed(call.take_widened())};
  ops::factorise(call.name(), Routine::cholesky, factors, batch);
  return call.finish(options.upper ? triu(std::move(factors.matrix))
                                   : tril(matrix_transpose(std::move(factors.matrix))));
}

linalg::QrResult<Handle> qr(const Operand& x, linalg::QrOptions options) {
  const Operands call({"qr", rules::division}, {&x, 1});
  call.check_matrix();
  const Shape batch = ops::batch_of(call.shape());
  const std::int64_t rows = ops::rows_of(call.shape());
  const std::int64_t reflectors = std::min(rows, ops::columns_of(call.shape()));
  const std::int64_t inner = options.mode == linalg::QrMode::complete ? rows : reflectors;
  call.check_result(ops::extended(batch, {rows, inner}));

  ops::Factors factors{ops::transposed(call.take_widened())};
  factors.values =
      ops::empty_beside(factors.matrix, ops::extended(batch, {reflectors}), factors.matrix.dtype());
  ops::factorise(call.name(), Routine::qr, factors, batch);
  Handle r = call.finish(triu(matrix_transpose(factors.matrix)(ellipsis, slice(inner), slice())));
  return {call.finish(matrix_transpose(ops::form_q(std::move(factors), batch, inner))),
          std::move(r)};
}

linalg::SvdResult<Handle, Handle> svd(const Operand& x, linalg::SvdOptions options) {
  const Operands call({"svd", rules::division}, {&x, 1});
  call.check_matrix();
  auto [u, s, vh] =
      ops::decompose_singular(call.name(), call.take_widened(),
                              options.full_matrices ? ops::Vectors::full : ops::Vectors::reduced);
  return {call.finish(std::move(u)), call.finish_real(std::move(s)), call.finish(std::move(vh))};
}

Handle svdvals(const Operand& x) {
  const Operands call({"svdvals", rules::division}, {&x, 1});
  call.check_matrix();
  return call.finish_real(
      ops::decompose_singular(call.name(), call.take_widened(), ops::Vectors::none).s);
}

linalg::EigResult<Handle, Handle> eigh(const Operand& x) {
  const Operands call({"eigh", rules::division}, {&x, 1});
  ops::Factors factors = ops::decompose_hermitian(call, Routine::eigh);
  return {call.finish_real(std::move(factors.values)),
          call.finish(matrix_transpose(std::move(factors.matrix)))};
}

Handle eigvalsh(const Operand& x) {
  const Operands call({"eigvalsh", rules::division}, {&x, 1});
  return call.finish_real(ops::decompose_hermitian(call, Routine::eigvalsh).values);
}

linalg::EigResult<Handle, Handle> eig(const Operand& x) {
  ops::Factors factors = ops::decompose_general(Operands({"eig", rules::division}, {&x, 1}), true);
  return {std::move(factors.values).handle(), ops::transposed(std::move(factors.left)).handle()};
}

Handle eigvals(const Operand& x) {
  return ops::decompose_general(Operands({"eigvals", rules::division}, {&x, 1}), false)
      .values.handle();
}

}  // namespace kiln::detail::linear
