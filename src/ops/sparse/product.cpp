// Multiplies a sparse matrix with a dense array, as a function of each element of the result.
#include <array>
#include <compare>
#include <utility>

#include "core/format.hpp"
#include "ir/element.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/sparse.hpp"
#include "ops/checks.hpp"
#include "ops/indexing/gather.hpp"
#include "ops/lazy.hpp"
#include "ops/scalar.hpp"

namespace kiln::ops {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

/// A long row is summed in blocks of this many terms, as other sums are.
constexpr std::int64_t block_size = 256;

struct Variant {
  DType type = DType::float32;
  DType column_type = DType::int32;

  friend auto operator<=>(const Variant&, const Variant&) = default;
};

/// Takes a row's bounds and the stride of the dense rows. The tables are the columns, the values
/// and the dense array.
ir::Kernel build_row_product(const Variant& variant) {
  ir::Builder builder;
  const Term begin(builder, builder.add_parameter(DType::int64));
  const Term end(builder, builder.add_parameter(DType::int64));
  const Term stride(builder, builder.add_parameter(DType::int64));
  const std::array tables = {builder.add_buffer({}), builder.add_buffer({}),
                             builder.add_buffer({})};
  const DType type = variant.type;
  const DType sum_type = is_bool(type) ? DType::int64 : working_type(type);
  const auto load = [&](std::size_t table, DType loaded, Term offset, DType wanted) {
    return Term(builder, builder.apply(ir::Op::convert, wanted,
                                       builder.load(tables.at(table), loaded, offset)));
  };
  const auto add_entry = [&](Value position, const Values& total) {
    const Term entry(builder, position);
    const Term column =
        load(0, variant.column_type, entry * itemsize(variant.column_type), DType::int64);
    const Term value = load(1, type, entry * itemsize(type), sum_type);
    return Values{value * load(2, type, column * stride, sum_type) + total[0]};
  };
  const Values zero = zero_element(builder, sum_type);
  const auto add_block = [&](Value position, const Values& total) {
    const Term first(builder, position);
    const Term last = end.apply(ir::Op::minimum, first + block_size);
    const Values part = builder.loop(first, last, builder.index(1), zero, add_entry);
    return Values{Term(builder, total[0]) + part[0]};
  };
  const Values total = builder.loop(begin, end, builder.index(block_size), zero, add_block);
  return builder.finish({builder.apply(ir::Op::convert, type, total[0])});
}

Handle with_layout(Handle array, const Shape& shape, const Strides& strides,
                   std::int64_t skipped = 0) {
  const Layout source = graph::layout_of(array);
  return graph::view(std::move(array), {source.type, shape, strides, source.offset + skipped});
}

/// The type of the product, once it is known that the dense array's axis fits the matrix's.
DType check_product(const detail::CsrParts& matrix, const Handle& dense, bool is_dense_first) {
  const Handle& values = checked("matmul", matrix.values);
  check_same_device("matmul", graph::device_of(values), graph::device_of(dense));
  check_number("matmul", graph::type_of(dense));
  const Shape& shape = graph::shape_of(dense);
  if (shape.empty() || shape.size() > 2 ||
      (is_dense_first ? shape.back() != matrix.shape[0] : shape[0] != matrix.shape[1])) {
    fail<ShapeError>("matmul: shapes {} and {} do not multiply; the dense one has one or two axes",
                     is_dense_first ? shape : matrix.shape, is_dense_first ? matrix.shape : shape);
  }
  const DType type = result_type(graph::type_of(values), graph::type_of(dense));
  check_support("matmul", type, graph::device_of(dense));
  return type;
}

}  // namespace
}  // namespace kiln::ops

namespace kiln::detail::untyped {

Handle csr_product(const CsrParts& matrix, const Operand& dense) {
  static const schedule::FunctionFamily<ops::Variant> functions(ops::build_row_product);
  const Handle& given = ops::peek("matmul", dense);
  const DType type = ops::check_product(matrix, given, /*is_dense_first=*/false);
  const graph::Place place = graph::place_of(given);
  Shape shape = graph::shape_of(given);
  shape[0] = matrix.shape[0];
  check_shape("matmul", shape, type);
  if (graph::shape_of(matrix.values)[0] == 0 || element_count(shape) == 0)
    return ops::filled({type}, shape, place);

  Handle x = ops::aligned(ops::converted(ops::take("matmul", dense), type));
  Strides across = graph::layout_of(x).strides;
  const std::int64_t stride = std::exchange(across[0], 0);
  constexpr int start_size = itemsize(DType::int64);
  const Strides down = shape.size() == 1 ? Strides{start_size} : Strides{start_size, 0};
  std::array<graph::Operand, 3> operands{
      {{ops::with_layout(matrix.row_starts, shape, down)},
       {ops::with_layout(matrix.row_starts, shape, down, start_size)},
       {.constant = Constant::of(stride)}}};
  std::array tables = {ops::with_layout(matrix.columns, {}, {}),
                       ops::with_layout(ops::converted(matrix.values, type), {}, {}),
                       ops::with_layout(std::move(x), shape, across)};
  return graph::call({functions({type, graph::type_of(matrix.columns)}), operands, tables}, type,
                     shape, place);
}

Handle csr_product(const Operand& dense, const CsrParts& matrix) {
  ops::check_product(matrix, ops::peek("matmul", dense), /*is_dense_first=*/true);
  const CsrParts transposed = csr_transpose(matrix);
  return transpose(csr_product(transposed, transpose(dense)));
}

}  // namespace kiln::detail::untyped
