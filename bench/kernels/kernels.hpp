// The custom kernels that are raced, each beside the same in OpenCL C where that is its rival.
#pragma once

#include <cstdint>

#include "kiln/kernel.hpp"
#include "kiln/map.hpp"
#include "kiln/value_functions.hpp"

namespace bench::kernels {

using Index = kiln::Value<std::int64_t>;

inline kiln::Value<std::int32_t> escape_time(kiln::Value<float> real, kiln::Value<float> imag,
                                             kiln::Value<std::int32_t> most_steps) {
  kiln::Var<float> x = 0;
  kiln::Var<float> y = 0;
  kiln::Var<std::int32_t> steps = 0;
  kiln::while_([&] { return x * x + y * y <= 4 && steps < most_steps; },
               [&] {
                 const auto next_x = x * x - y * y + real;
                 y = 2 * x * y + imag;
                 x = next_x;
                 ++steps;
               });
  return steps;
}

inline constexpr int levels = 256;

inline void histogram(kiln::Work work, kiln::In<std::uint8_t> pixels,
                      kiln::InOut<std::uint32_t> bins) {
  const kiln::Local<std::uint32_t> counts(levels);
  counts[work.local_id()] = 0U;
  work.barrier();
  kiln::if_(work.global_id() < pixels.size(),
            [&] { atomic_add(counts[pixels[work.global_id()]], 1U); });
  work.barrier();
  atomic_add(bins[work.local_id()], counts[work.local_id()]);
}

inline constexpr const char* histogram_in_opencl = R"(
kernel void histogram(global const uchar* restrict pixels, int size, global uint* bins) {
  local uint counts[256];
  counts[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) < size) atomic_add(&counts[pixels[get_global_id(0)]], 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], counts[get_local_id(0)]);
})";

inline constexpr int side = 16;

inline void tiled_product(kiln::Work work, kiln::In<float> a, kiln::In<float> b,
                          kiln::Out<float> product) {
  const auto element_or_zero = [](const kiln::In<float>& matrix, Index row, Index column) {
    kiln::Var<float> element = 0;
    kiln::if_(row < matrix.shape(0) && column < matrix.shape(1),
              [&] { element = matrix(row, column); });
    return kiln::Value<float>(element);
  };
  const kiln::Local<float> a_tile(side, side);
  const kiln::Local<float> b_tile(side, side);
  const Index row = work.global_id(0);
  const Index column = work.global_id(1);
  const Index y = work.local_id(0);
  const Index x = work.local_id(1);
  kiln::Var<float> total = 0;
  kiln::for_(0, a.shape(1), side, [&](Index start) {
    a_tile(y, x) = element_or_zero(a, row, start + x);
    b_tile(y, x) = element_or_zero(b, start + y, column);
    work.barrier();
    kiln::for_(0, side, [&](Index k) { total += a_tile(y, k) * b_tile(k, x); });
    work.barrier();
  });
  kiln::if_(row < product.shape(0) && column < product.shape(1),
            [&] { product(row, column) = total; });
}

inline constexpr const char* tiled_product_in_opencl = R"(
kernel void tiled_product(global const float* restrict a, global const float* restrict b,
                          int rows, int depth, int columns, global float* restrict product) {
  local float a_tile[16][16], b_tile[16][16];
  const long row = get_global_id(1), column = get_global_id(0);
  const long y = get_local_id(1), x = get_local_id(0);
  float total = 0;
  for (long start = 0; start < depth; start += 16) {
    a_tile[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : 0;
    b_tile[y][x] = start + y < depth && column < columns ? b[(start + y) * columns + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) total += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < rows && column < columns) product[row * columns + column] = total;
})";

}  // namespace bench::kernels
