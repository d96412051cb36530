// Passes a matrix product to the device's library, copying only what that cannot read in place.
#include <array>
#include <utility>

#include "graph/foreign.hpp"
#include "ops/library_call.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/multiply.hpp"
#include "ops/linalg/product_layout.hpp"
#include "ops/linalg/vendors.hpp"

namespace kiln::ops {
namespace {

bool is_readable_in_place(const Handle& array) {
  const Layout layout = graph::layout_of(array);
  const std::int64_t bytes = itemsize(layout.type);
  for (std::size_t axis = 0; axis + 2 < layout.shape.size(); ++axis) {
    const std::int64_t stride = layout.strides[axis];
    if (layout.shape[axis] > 1 && (stride < 0 || stride % bytes != 0)) return false;
  }
  return graph::start_alignment(array) >= bytes && layout.offset % bytes == 0 &&
         MatrixLayout(layout).as_factor().has_value();
}

/// The array, or else a lazy copy that has a broadcast matrix only once.
Handle readable(const Handle& array) {
  if (is_readable_in_place(array)) return array;
  Layout layout = graph::layout_of(array);
  for (std::size_t axis = 0; axis + 2 < layout.shape.size(); ++axis) {
    if (layout.strides[axis] == 0) layout.shape[axis] = 1;
  }
  const DType type = layout.type;
  Handle copy = graph::copy(graph::view(array, std::move(layout)), type);
  Layout repeated = graph::layout_of(copy);
  const Shape& shape = graph::shape_of(array);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (repeated.shape[axis] != shape[axis]) repeated.strides[axis] = 0;
  }
  repeated.shape = shape;
  return graph::view(std::move(copy), std::move(repeated));
}

library::Product describe(const ProductLayout& layout, DType type) {
  library::Product product{.type = type,
                           .count = layout.inner.extent,
                           .rows = layout.left.rows,
                           .columns = layout.right.columns,
                           .depth = layout.left.columns,
                           .left = *layout.left.as_factor(),
                           .right = *layout.right.as_factor()};
  product.left.batch_stride = layout.inner.left_stride / itemsize(type);
  product.right.batch_stride = layout.inner.right_stride / itemsize(type);
  return product;
}

/// A product with a vector reads its matrix once, so copying that would cost more than all the
/// rest, and a call for each of many such products would too.
bool is_better_fused(const library::Product& product, const ProductLayout& layout,
                     const AnyArray& left, const AnyArray& right) {
  if (product.rows > 1 && product.columns > 1) return false;
  const AnyArray& matrix = product.rows == 1 ? right : left;
  return product.count > 1 || !layout.outer.empty() || !is_readable_in_place(matrix.handle());
}

}  // namespace

std::optional<AnyArray> multiply_with_library(const AnyArray& left, const AnyArray& right,
                                              const Shape& shape) {
  library::LinearAlgebra* const vendor = find_multiplier(left.device().internal());
  if (vendor == nullptr) return std::nullopt;
  const Handle a = readable(left.handle());
  const Handle b = readable(right.handle());
  const ProductLayout layout(graph::layout_of(a), graph::layout_of(b));
  library::Product product = describe(layout, left.dtype());
  if (!vendor->can_multiply(product) || is_better_fused(product, layout, left, right)) {
    return std::nullopt;
  }

  AnyArray result = empty_beside(prevailing(left, right), shape, left.dtype());
  const std::array<graph::Use, 3> uses = {{{&a}, {&b}, {&result.handle(), true}}};
  bool is_done = true;
  call_library(uses, [&](const library::Queue& queue, std::span<const library::Memory> memory) {
    layout.for_each_run([&](const ProductLayout::Offsets& offsets) {
      product.left.memory = memory[0].advanced(offsets.left);
      product.right.memory = memory[1].advanced(offsets.right);
      product.result = memory[2].advanced(offsets.result);
      is_done = is_done && vendor->multiply(queue, product);
    });
  });
  if (!is_done) return std::nullopt;
  return result;
}

}  // namespace kiln::ops
