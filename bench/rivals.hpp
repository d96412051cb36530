// The workloads as kiln's rivals compute them, into memory that is already allocated.
#pragma once

#include <cstdint>

namespace bench {

/// Dense and row-major. A vector is one row.
template <class T>
struct Matrix {
  T* data;
  std::int64_t rows;
  std::int64_t columns;

  std::int64_t size() const { return rows * columns; }
  T* row(std::int64_t index) const { return data + index * columns; }
  T& operator[](std::int64_t index) const { return data[index]; }
};

template <class T>
using In = Matrix<const T>;
template <class T>
using Out = Matrix<T>;

/// Fused by hand, on every core, with the C library's vector math.
namespace loops {
void triad(In<float> b, In<float> c, Out<float> out);
void black_scholes(In<float> spot, In<float> strike, In<float> years, Out<float> call,
                   Out<float> put);
void gelu(In<float> x, Out<float> out);
void haversine(In<double> lat1, In<double> lon1, In<double> lat2, In<double> lon2, Out<double> out);
void squared_error(In<float> a, In<float> b, Out<float> out);
void softmax(In<float> x, Out<float> out);
void layer_norm(In<float> x, In<float> gain, In<float> bias, Out<float> out);
void standardize(In<double> x, Out<double> out);
void laplacian(In<float> u, Out<float> out);
void transpose_add(In<float> a, In<float> b, Out<float> out);
void nearest_center(In<float> points, In<float> centers, Out<std::int64_t> out);
void nbody(In<float> x, In<float> y, In<float> z, In<float> mass, Out<float> ax, Out<float> ay,
           Out<float> az);
void small(In<float> a, In<float> b, Out<float> out);
void small_parallel(In<float> a, In<float> b, Out<float> out);
}  // namespace loops

/// Eigen's array expressions, which use one core.
namespace eigen {
void triad(In<float> b, In<float> c, Out<float> out);
void black_scholes(In<float> spot, In<float> strike, In<float> years, Out<float> call,
                   Out<float> put);
void gelu(In<float> x, Out<float> out);
void haversine(In<double> lat1, In<double> lon1, In<double> lat2, In<double> lon2, Out<double> out);
void squared_error(In<float> a, In<float> b, Out<float> out);
void softmax(In<float> x, Out<float> out);
void layer_norm(In<float> x, In<float> gain, In<float> bias, Out<float> out);
void standardize(In<double> x, Out<double> out);
void laplacian(In<float> u, Out<float> out);
void transpose_add(In<float> a, In<float> b, Out<float> out);
void nearest_center(In<float> points, In<float> centers, Out<std::int64_t> out);
void nbody(In<float> x, In<float> y, In<float> z, In<float> mass, Out<float> ax, Out<float> ay,
           Out<float> az);
void small(In<float> a, In<float> b, Out<float> out);
}  // namespace eigen

}  // namespace bench
