// Multiplies matrices with a kernel whose groups pass square tiles through local memory.
#include <cstdint>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <random>
#include <vector>

#include "check.hpp"

namespace {

namespace kn = kiln;
using Index = kn::Value<std::int64_t>;

constexpr int side = 16;

/// An ordinary function is traced along with its caller.
kn::Value<float> element_or_zero(const kn::In<float>& matrix, Index row, Index column) {
  kn::Var<float> element = 0;
  kn::if_(row < matrix.shape(0) && column < matrix.shape(1),
          [&] { element = matrix(row, column); });
  return element;
}

/// An item computes one element of the product. It fetches one element of each pair of tiles, and
/// its group uses that `side` times.
void multiply_tiles(kn::Work work, kn::In<float> a, kn::In<float> b, kn::Out<float> product) {
  const kn::Local<float> a_tile(side, side);
  const kn::Local<float> b_tile(side, side);
  const Index row = work.global_id(0);
  const Index column = work.global_id(1);
  const Index y = work.local_id(0);
  const Index x = work.local_id(1);

  kn::Var<float> total = 0;
  kn::for_(0, a.shape(1), side, [&](Index start) {
    a_tile(y, x) = element_or_zero(a, row, start + x);
    b_tile(y, x) = element_or_zero(b, start + y, column);
    work.barrier();
    kn::for_(0, side, [&](Index k) { total += a_tile(y, k) * b_tile(k, x); });
    work.barrier();
  });
  kn::if_(row < product.shape(0) && column < product.shape(1),
          [&] { product(row, column) = total; });
}

kn::Array<float> tiled_product(const kn::Array<float>& a, const kn::Array<float>& b) {
  static const auto multiply = kn::kernel("multiply_tiles", multiply_tiles);
  const std::int64_t rows = a.shape()[0];
  const std::int64_t columns = b.shape()[1];
  auto product = kn::empty<float>({rows, columns}, a.device());
  multiply.launch({.groups = {(rows + side - 1) / side, (columns + side - 1) / side},
                   .group_size = {side, side}},
                  a, b, product);
  return product;
}

std::vector<float> random_numbers(int count, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  std::vector<float> numbers(count);
  for (float& number : numbers) number = uniform(random);
  return numbers;
}

}  // namespace

int main() try {
  // None is a multiple of the tiles' side.
  constexpr int rows = 100;
  constexpr int depth = 70;
  constexpr int columns = 90;
  std::mt19937 random(1);
  const std::vector<float> a = random_numbers(rows * depth, random);
  const std::vector<float> b = random_numbers(depth * columns, random);

  const kn::Array<float> product =
      tiled_product(kn::from_host(a, {rows, depth}), kn::from_host(b, {depth, columns}));

  std::vector<float> expected(rows * columns);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      for (int k = 0; k < depth; ++k)
        expected[i * columns + j] += a[i * depth + k] * b[k * columns + j];
    }
  }
  examples::check(product, expected);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tiled_product: " << error.what() << '\n';
  return 1;
}
