// The parts of the OpenBLAS module.
#pragma once

#include <complex>

#include "runtime/linear_algebra.hpp"

namespace kiln::openblas {

/// Makes OpenBLAS use the processor's widest vectors even if it is too old to know the model.
void choose_kernels();

void multiply(const library::Product& product);

/// Whether none of LAPACK's 32-bit sizes would overflow.
bool fits_int(const library::Factorisation& task);

void factorise(const library::Factorisation& task);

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
