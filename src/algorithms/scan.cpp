// Scans in up to three stages: the chunks' totals, the scan of those, and the chunks themselves.
#include "algorithms/scan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>

#include "algorithms/scan_kernel.hpp"
#include "algorithms/vocabulary.hpp"
#include "trace/function.hpp"

namespace kiln::algorithms {
namespace {

using ir::Op;

Lines lines_of(const Shape& shape, std::size_t axis) {
  Lines lines{.length = shape[axis]};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != axis) (other < axis ? lines.rows : lines.columns) *= shape[other];
  }
  return lines;
}

Shape folded_shape(Lines lines, std::int64_t length) {
  return lines.columns == 1 ? Shape{lines.rows, length} : Shape{lines.rows, length, lines.columns};
}

/// The one stride that steps through these axes in row-major order, if there is one.
std::optional<std::int64_t> merged_stride(const Layout& layout, std::size_t begin,
                                          std::size_t end) {
  std::int64_t stride = 0;
  std::int64_t count = 1;
  for (std::size_t axis = end; axis-- > begin;) {
    if (layout.shape[axis] == 1) continue;
    if (count == 1) stride = layout.strides[axis];
    if (layout.strides[axis] != stride * count) return std::nullopt;
    count *= layout.shape[axis];
  }
  return stride;
}

/// The array in its folded shape. A transposed one is copied, which the graph does in tiles.
Handle folded(Handle array, std::size_t axis, Lines lines) {
  const Shape shape = folded_shape(lines, lines.length);
  const Layout layout = graph::layout_of(array);
  const auto across_rows = merged_stride(layout, 0, axis);
  const auto across_columns = merged_stride(layout, axis + 1, layout.shape.size());
  if (is_row_major(layout) || !across_rows || !across_columns)
    return dense(std::move(array), shape);
  Strides strides{*across_rows, layout.strides[axis]};
  if (lines.columns > 1) strides.push_back(*across_columns);
  const auto is_closer = [&](std::int64_t stride) {
    return stride != 0 && std::abs(stride) < std::abs(strides.back());
  };
  if (std::ranges::any_of(strides, is_closer)) return dense(std::move(array), shape);
  return graph::view(std::move(array), {layout.type, shape, strides, layout.offset});
}

void scan_lines(Lines lines, const Monoid& monoid, const Handle& terms, const void* initial,
                const Handle& results) {
  const ScanPlan plan = plan_scan(lines, itemsize(monoid.type), target_of(terms));
  const Shape shape = folded_shape(lines, plan.chunks > 1 ? plan.chunks : 0);
  const Handle scanned = scratch(monoid.type, shape, terms);
  if (plan.chunks > 1) {
    const Handle totals = scratch(monoid.type, shape, terms);
    total_chunks(plan, monoid, terms, graph::type_of(results), totals);
    scan_lines({lines.rows, plan.chunks, lines.columns}, monoid, totals, nullptr, scanned);
  }
  scan_chunks(plan, monoid, terms, scanned, initial, results);
}

Handle repeated(const void* element, DType element_type, DType type, const Shape& shape,
                const graph::Place& place) {
  Layout everywhere = row_major_layout(element_type, shape);
  std::ranges::fill(everywhere.strides, 0);
  return graph::copy(graph::view(graph::upload(element, element_type, {}, place), everywhere),
                     type);
}

/// Where a real type has no such number, its nearest.
Constant number(DType type, double value) {
  switch (type) {
    case DType::float32: return Constant::of(static_cast<float>(value));
    case DType::float64: return Constant::of(value);
    case DType::complex64: return Constant::of(std::complex<float>(value, value == 0 ? value : 0));
    case DType::complex128: return Constant::of(std::complex(value, value == 0 ? value : 0));
    case DType::bool_: return Constant::of(value > 0);
    default: break;
  }
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - 8 * itemsize(type));
  const std::uint64_t highest = is_signed_integer(type) ? all >> 1 : all;
  if (value < 0) return {type, {all - highest}};
  return {type, {value > 1 ? highest : static_cast<std::uint64_t>(value)}};
}

double identity_of(Op op) {
  switch (op) {
    case Op::add: return -0.0;  // Adding +0 would change -0.
    case Op::multiply: return 1;
    case Op::minimum: return std::numeric_limits<double>::infinity();
    default: return -std::numeric_limits<double>::infinity();
  }
}

Value combine(Op op, Value a, Value b) {
  if (is_bool(a.type())) return op == Op::add || op == Op::maximum ? a | b : a & b;
  const Value combined = trace::apply(op, a, b);
  if (op != Op::multiply || !is_complex(a.type())) return combined;
  // Multiplying by 1 + 0i would turn an infinity's other part into NaN.
  const auto is_one = [](Value z) {
    return trace::apply(Op::real, z) == 1 && trace::apply(Op::imag, z) == 0;
  };
  return select(is_one(a), b, select(is_one(b), a, combined));
}

}  // namespace

Handle scan(Handle array, std::size_t axis, DType type, const Monoid& monoid, const void* initial) {
  Shape shape = graph::shape_of(array);
  const Lines lines = lines_of(shape, axis);
  const graph::Place place = graph::place_of(array);
  if (initial != nullptr) ++shape[axis];
  if (element_count(shape) == 0) return graph::allocate(type, shape, place);
  if (lines.length == 0) return repeated(initial, monoid.type, type, shape, place);
  Handle results = graph::allocate(type, shape, place);
  scan_lines(lines, monoid, folded(std::move(array), axis, lines), initial,
             dense(results, folded_shape(lines, shape[axis])));
  return results;
}

Handle scan(Handle array, std::size_t axis, DType type, Op op, bool include_initial) {
  const DType total = is_half(type) ? DType::float32 : type;
  const auto body = [&](std::span<const Value> pair) { return combine(op, pair[0], pair[1]); };
  const Constant identity = number(total, identity_of(op));
  const Constant initial = number(total, op == Op::multiply ? 1 : 0);
  const Monoid monoid{total, trace::trace_function("scan", std::array{total, total}, body),
                      identity.words.data()};
  return scan(std::move(array), axis, type, monoid,
              include_initial ? initial.words.data() : nullptr);
}

}  // namespace kiln::algorithms
