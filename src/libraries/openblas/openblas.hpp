// The parts of the OpenBLAS module.
#pragma once

#include <complex>
#include <cstddef>
#include <vector>

#include "runtime/linear_algebra.hpp"

namespace kiln::openblas {

/// Makes OpenBLAS use the processor's widest vectors even if it is too old to know the model.
void choose_kernels();

void multiply(const library::Product& product);

/// Whether none of LAPACK's 32-bit sizes would overflow.
bool fits_int(const library::Factorisation& task);

void factorise(const library::Factorisation& task);

/// A vector of BLAS made dense, with a spare element. OpenBLAS's complex gemv of a column-major
/// matrix may load what lies one step beyond its vector, which could be unmapped.
template <class T>
std::vector<T> padded_copy(const T* vector, std::ptrdiff_t length, std::ptrdiff_t step) {
  const T* const first = step < 0 ? vector - ((length - 1) * step) : vector;
  std::vector<T> copy(length + 1);
  for (std::ptrdiff_t i = 0; i < length; ++i) copy[i] = first[i * step];
  return copy;
}

/// Calls `function` with a zero of one of BLAS's four types.
template <class Function>
void with_type(DType type, const Function& function) {
  switch (type) {
    case DType::float32: return function(float{});
    case DType::float64: return function(double{});
    case DType::complex64: return function(std::complex<float>{});
    default: return function(std::complex<double>{});
  }
}

/// The one of a routine's four forms that takes `T`.
template <class T>
constexpr auto pick(auto single, auto twice, auto complex_single, auto complex_twice) {
  if constexpr (dtype_of<T> == DType::float32) {
    return single;
  } else if constexpr (dtype_of<T> == DType::float64) {
    return twice;
  } else if constexpr (dtype_of<T> == DType::complex64) {
    return complex_single;
  } else {
    return complex_twice;
  }
}

}  // namespace kiln::openblas
