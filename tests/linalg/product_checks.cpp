// The checks of matrix products that the quick tests and the long ones share.
#include "linalg/product_checks.hpp"

#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/manipulation.hpp"
#include "kiln/products.hpp"

namespace kiln::test {
namespace {

/// Picks the elements on the host, so that no kernel is compiled for the view.
Dense read_view(const AnyArray& view, const Dense& storage, std::int64_t offset) {
  Dense dense(view.shape(), std::vector<Number>(view.size()));
  const Strides strides = view.strides();
  for (std::int64_t index = 0; index < view.size(); ++index) {
    std::int64_t byte = offset;
    std::int64_t rest = index;
    for (int axis = view.ndim(); axis-- > 0; rest /= dense.shape[axis])
      byte += rest % dense.shape[axis] * strides[axis];
    dense.values[index] = storage.values[byte / itemsize(view.dtype())];
  }
  return dense;
}

}  // namespace

::testing::AssertionResult multiplies(const AnyArray& left, const AnyArray& right) {
  const AnyArray product = matmul(left, right);
  return agree(product, times(left, right))
         << " for " << left.dtype() << ' ' << left.shape() << " by " << left.strides() << " and "
         << right.shape() << " by " << right.strides();
}

void expect_views_in_place(DType type, bool with_vectors) {
  const auto stack = whole_numbers({4, 30, 30}, type);
  const AnyArray block = stack(1, slice(2, 21), slice(3, 23));
  const AnyArray other = stack(2, slice(1, 21), slice(5, 23));
  const AnyArray blocks = stack(slice(), slice(1, 10), slice(2, 13));
  std::vector<std::pair<AnyArray, AnyArray>> pairs = {
      {block, other},
      {block(slice({}, {}, 2)), transpose(block)},
      {transpose(other), other(slice(), slice(11))},
      {transpose(other), transpose(block)},
      {blocks(slice({}, {}, 2)), matrix_transpose(blocks(slice(2)))},
      {matrix_transpose(blocks)(slice(), newaxis), blocks(slice(3))},
      {stack, stack(0)},
      {stack(0), matrix_transpose(stack(slice(), slice(1)))}};
  if (with_vectors) {
    pairs.insert(pairs.end(), {{block, other(slice(), slice(4, 5))},
                               {transpose(other), transpose(block(slice(1)))},
                               {block(slice(1)), other},
                               {transpose(other(slice(), slice(1))), transpose(block)}});
  }
  const Dense storage = stack;
  const auto read = [&](const AnyArray& view) {
    return read_view(view, storage, graph::layout_of(view.handle()).offset);
  };
  for (const auto& [left, right] : pairs) {
    SCOPED_TRACE(::testing::Message()
                 << type << ' ' << left.strides() << " and " << right.strides());
    const LaunchCounter launches;
    const AllocationCounter allocations;
    const AnyArray product = matmul(left, right);
    eval(product);
    EXPECT_EQ(launches.count(), 0);
    EXPECT_EQ(allocations.count(), 1);
    EXPECT_TRUE(agree(product, times(read(left), read(right))));
  }
}

}  // namespace kiln::test
