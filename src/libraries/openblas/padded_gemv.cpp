// The linker sends LAPACK's own calls of complex gemv here, where they get a padded vector.
#include "libraries/openblas/openblas.hpp"

namespace kiln::openblas {
namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;

/// `rest` is beta, the result and its step.
template <class T>
void call_padded(auto gemv, const char* transposition, const int* rows, const int* columns,
                 const T* alpha, const T* matrix, const int* leading, const T* x, const int* step,
                 auto... rest) {
  if ((*transposition != 'N' && *transposition != 'n') || *rows <= 0 || *columns <= 0) {
    gemv(transposition, rows, columns, alpha, matrix, leading, x, step, rest...);
    return;
  }
  const int one = 1;
  gemv(transposition, rows, columns, alpha, matrix, leading, padded_copy(x, *columns, *step).data(),
       &one, rest...);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" void __real_cgemv_(const char* transposition, const int* rows, const int* columns,
                              const Single* alpha, const Single* matrix, const int* leading,
                              const Single* x, const int* step, const Single* beta, Single* y,
                              const int* y_step);

extern "C" void __wrap_cgemv_(const char* transposition, const int* rows, const int* columns,
                              const Single* alpha, const Single* matrix, const int* leading,
                              const Single* x, const int* step, const Single* beta, Single* y,
                              const int* y_step) {
  call_padded(__real_cgemv_, transposition, rows, columns, alpha, matrix, leading, x, step, beta, y,
              y_step);
}

extern "C" void __real_zgemv_(const char* transposition, const int* rows, const int* columns,
                              const Double* alpha, const Double* matrix, const int* leading,
                              const Double* x, const int* step, const Double* beta, Double* y,
                              const int* y_step);

extern "C" void __wrap_zgemv_(const char* transposition, const int* rows, const int* columns,
                              const Double* alpha, const Double* matrix, const int* leading,
                              const Double* x, const int* step, const Double* beta, Double* y,
                              const int* y_step) {
  call_padded(__real_zgemv_, transposition, rows, columns, alpha, matrix, leading, x, step, beta, y,
              y_step);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace kiln::openblas
