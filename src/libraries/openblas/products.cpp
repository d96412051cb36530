// Matrix products through gemm and gemv.
#include <cblas.h>

#include <algorithm>

#include "libraries/openblas/openblas.hpp"

namespace kiln::openblas {
namespace {

/// CBLAS takes real scalars by value, and complex ones by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (is_complex(dtype_of<T>)) {
    return &value;
  } else {
    return value;
  }
}

CBLAS_TRANSPOSE transposition(bool is_transposed) {
  return is_transposed ? CblasTrans : CblasNoTrans;
}

/// `result = matrix * vector`, where the matrix has `length` rows once it is transposed.
template <class T>
void multiply_vector(const T* matrix, bool is_transposed, int leading, int length, int depth,
                     const T* vector, int step, T* result) {
  std::vector<T> padded;
  if (is_complex(dtype_of<T>) && is_transposed) {
    padded = padded_copy(vector, depth, step);
    vector = padded.data();
    step = 1;
  }
  const T one = 1;
  // Some versions multiply the old result by a beta of zero, which would keep its NaNs.
  std::fill_n(result, length, T{});
  pick<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(
      CblasRowMajor, transposition(is_transposed), is_transposed ? depth : length,
      is_transposed ? length : depth, scalar(one), matrix, leading, vector, step, scalar(one),
      result, 1);
}

template <class T>
void multiply_one(const library::Product& product, std::int64_t index) {
  const auto& [type, count, rows, columns, depth, left, right, results] = product;
  const T* a = left.memory.address<T>() + (index * left.batch_stride);
  const T* b = right.memory.address<T>() + (index * right.batch_stride);
  T* result = results.address<T>() + (index * rows * columns);
  if (columns == 1) {
    multiply_vector(a, left.is_transposed, left.leading, rows, depth, b, right.row_stride(),
                    result);
  } else if (rows == 1) {
    multiply_vector(b, !right.is_transposed, right.leading, columns, depth, a, left.column_stride(),
                    result);
  } else {
    const T one = 1;
    const T zero = 0;
    pick<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasRowMajor, transposition(left.is_transposed), transposition(right.is_transposed), rows,
        columns, depth, scalar(one), a, left.leading, b, right.leading, scalar(zero), result,
        columns);
  }
}

}  // namespace

void multiply(const library::Product& product) {
  with_type(product.type, [&]<class T>(T) {
    for (std::int64_t index = 0; index < product.count; ++index) multiply_one<T>(product, index);
  });
}

}  // namespace kiln::openblas
