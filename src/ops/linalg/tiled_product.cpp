// kiln's own matrix product, for the types and the devices that no library serves.
//
// A group computes a tile of the result. It copies slabs of both operands to local memory, from
// which each item sums a block in registers. Items along the group's last axis take neighbouring
// columns: they are a CPU's vector lanes, and a GPU's coalesced accesses.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "core/arithmetic.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/product_layout.hpp"
#include "trace/kernel.hpp"

namespace kiln::ops {
namespace {

using trace::only_if;
using trace::Value;
using trace::Variable;
using trace::View;

struct Tiling {
  // The group's extents: blocks down and across, and the items that share a block.
  int down;
  int across;
  int lanes;
  // One item's results.
  int item_rows;
  int item_columns;
  int depth;    ///< Of a slab.
  int padding;  ///< Keeps a slab's rows out of each other's cache sets or banks.

  int block_columns() const { return item_columns * lanes; }
  int rows() const { return down * item_rows; }
  int columns() const { return across * block_columns(); }
  std::int64_t slab_elements() const {
    return (rows() * (depth + padding)) + (depth * (columns() + padding));
  }
};

/// Narrow integers wrap to the same result, and no processor multiplies them faster.
DType sum_type(DType type) { return itemsize(type) < 4 ? DType::int32 : type; }

Tiling choose_tiling(const runtime::Device& device, DType type) {
  const codegen::Target& target = device.target();
  const int bytes = itemsize(sum_type(type));
  if (target.is_cpu()) {
    // A sixth row of sums would spill one from the registers. The slabs fit the second cache.
    const int lanes = target.vector_bytes / itemsize(real_type(sum_type(type)));
    const int registers = target.vector_bytes == 64 ? 32 : 16;
    const int item_rows = (is_complex(type) ? 2 : 5) * registers / 16;
    return {512 / registers, 64 / lanes, lanes, item_rows, 2, 1024 / bytes, 64 / bytes};
  }
  Tiling tiling{16, 1, 16, 4, 4, 16, 1};
  while (tiling.down * tiling.lanes > trace::group_size_limit(device)) {
    (tiling.down > 1 ? tiling.down : tiling.lanes) /= 2;
  }
  while (tiling.depth > 1 && tiling.slab_elements() * bytes > trace::local_memory_limit(device)) {
    tiling.depth /= 2;
  }
  return tiling;
}

/// A part of a matrix, from `(top, left)`. Of its extents, only the valid ones lie in the matrix.
struct Slab {
  Value top;
  Value left;
  Value rows;
  Value columns;
  Value valid_rows;
  Value valid_columns;
};

/// The lanes run along the matrix's rows or its columns, whichever lie closer together in memory.
void stage(trace::Work work, View matrices, View local, const Slab& slab, bool by_columns) {
  const Value team = (work.local_id(0) * work.group_size(1)) + work.local_id(1);
  const Value lines = by_columns ? slab.columns : slab.rows;
  const Value length = by_columns ? slab.rows : slab.columns;
  trace::for_(team, lines, work.group_size(0) * work.group_size(1), [&](Value line) {
    trace::for_(0, length, work.group_size(2), [&](Value start) {
      const Value position = start + work.local_id(2);
      const Value i = by_columns ? position : line;
      const Value j = by_columns ? line : position;
      only_if(position < length, local(i, j)) =
          only_if(i < slab.valid_rows && j < slab.valid_columns,
                  matrices(work.group_id(0), slab.top + i, slab.left + j));
    });
  });
}

Value multiply_add(Value a, Value b, Value sum, DType type, const codegen::Target& target) {
  if (is_bool(type)) return sum | (a & b);
  if (is_floating(type) && (target.has_fma || !target.is_cpu())) return trace::fma(a, b, sum);
  return sum + (a * b);
}

/// An item's results.
class Block {
 public:
  Block(trace::Work work, const Tiling& tiling, DType type)
      : tiling_(tiling),
        type_(type),
        target_(work.target()),
        top_(work.local_id(0) * tiling.item_rows),
        left_(work.local_id(1) * tiling.block_columns()),
        lane_(work.local_id(2)),
        totals_(zeros()) {}

  /// Whether any lane's block reaches into a tile of these extents.
  Value lies_in(Value rows, Value columns) const { return top_ < rows && left_ < columns; }

  /// Each slab has a sum of its own, which keeps the rounding error that of a blocked sum.
  void add(View left, View right, Value depth) {
    std::vector<Variable> sums = zeros();
    trace::for_(0, depth, [&](Value k) {
      each([&](int index, Value i, Value j) {
        sums[index] = multiply_add(left(i, k), right(k, j), sums[index], type_, target_);
      });
    });
    each([&](int index, Value, Value) {
      const Value total = totals_[index];
      totals_[index] = is_bool(type_) ? total | sums[index] : total + sums[index];
    });
  }

  void store(View results, Value batch, Value top, Value left) const {
    each([&](int index, Value i, Value j) {
      only_if(top + i < results.extent(1) && left + j < results.extent(2),
              results(batch, top + i, left + j)) = totals_[index].get();
    });
  }

 private:
  std::vector<Variable> zeros() const {
    const Variable zero(trace::zero(sum_type(type_)));
    std::vector<Variable> all(static_cast<std::size_t>(tiling_.item_rows) * tiling_.item_columns,
                              zero);
    return all;
  }

  /// Visits each result's number, and its row and column in the tile.
  template <class Visit>
  void each(const Visit& visit) const {
    for (int i = 0; i < tiling_.item_rows; ++i) {
      for (int j = 0; j < tiling_.item_columns; ++j) {
        visit((i * tiling_.item_columns) + j, top_ + i, left_ + (j * tiling_.lanes) + lane_);
      }
    }
  }

  Tiling tiling_;
  DType type_;
  const codegen::Target& target_;
  Value top_;
  Value left_;
  Value lane_;
  std::vector<Variable> totals_;
};

Value whole_blocks(Value extent, int block) { return (extent + (block - 1)) / block * block; }

void multiply_tile(trace::Work work, View a, View b, View results, Tiling tiling, bool a_by_columns,
                   bool b_by_columns) {
  const DType type = sum_type(results.type());
  const View a_slab = trace::local_array(type, {tiling.rows(), tiling.depth + tiling.padding});
  const View b_slab = trace::local_array(type, {tiling.depth, tiling.columns() + tiling.padding});
  const Value top = work.group_id(1) * tiling.rows();
  const Value left = work.group_id(2) * tiling.columns();
  const Value rows = trace::minimum(results.extent(1) - top, tiling.rows());
  const Value columns = trace::minimum(results.extent(2) - left, tiling.columns());

  Block block(work, tiling, results.type());
  trace::for_(0, a.extent(2), tiling.depth, [&](Value start) {
    const Value depth = trace::minimum(a.extent(2) - start, tiling.depth);
    stage(work, a, a_slab, {top, start, whole_blocks(rows, tiling.item_rows), depth, rows, depth},
          a_by_columns);
    stage(work, b, b_slab,
          {start, left, depth, whole_blocks(columns, tiling.block_columns()), depth, columns},
          b_by_columns);
    work.barrier();
    trace::if_(block.lies_in(rows, columns), [&] { block.add(a_slab, b_slab, depth); });
    work.barrier();
  });
  trace::if_(block.lies_in(rows, columns),
             [&] { block.store(results, work.group_id(0), top, left); });
}

/// One run of an operand's matrices.
Handle run_of(const AnyArray& array, const MatrixLayout& matrix, std::int64_t count,
              std::int64_t stride, std::int64_t offset) {
  return graph::view(array.handle(), {array.dtype(),
                                      {count, matrix.rows, matrix.columns},
                                      {stride, matrix.row_stride, matrix.column_stride},
                                      graph::layout_of(array.handle()).offset + offset});
}

bool lies_by_columns(const MatrixLayout& matrix) {
  return std::abs(matrix.row_stride) < std::abs(matrix.column_stride);
}

}  // namespace

AnyArray multiply_in_tiles(const AnyArray& left, const AnyArray& right, const Shape& shape) {
  const ProductLayout layout(graph::layout_of(left.handle()), graph::layout_of(right.handle()));
  const Tiling tiling = choose_tiling(left.device().internal(), left.dtype());
  const ProductLayout::Axis& run = layout.inner;
  const Launch launch{.groups = {run.extent, divide_up(layout.left.rows, tiling.rows()),
                                 divide_up(layout.right.columns, tiling.columns())},
                      .group_size = {tiling.down, tiling.across, tiling.lanes}};
  AnyArray result = empty_beside(prevailing(left, right), shape, left.dtype());
  Layout results =
      row_major_layout(left.dtype(), {run.extent, layout.left.rows, layout.right.columns});
  layout.for_each_run([&](const ProductLayout::Offsets& offsets) {
    const Handle a = run_of(left, layout.left, run.extent, run.left_stride, offsets.left);
    const Handle b = run_of(right, layout.right, run.extent, run.right_stride, offsets.right);
    results.offset = offsets.result;
    const Handle c = graph::view(result.handle(), results);
    trace::launch<multiply_tile>("matmul", launch, trace::in(a), trace::in(b), trace::out(c),
                                 tiling, lies_by_columns(layout.left),
                                 lies_by_columns(layout.right));
  });
  return result;
}

}  // namespace kiln::ops
