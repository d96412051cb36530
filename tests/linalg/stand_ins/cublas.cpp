// Stands in for the part of cuBLAS that kiln calls, with plain column-major loops.
#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include <type_traits>

#include "stand_in.hpp"

using namespace kiln::stand_in;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct cublasContext : Session {
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

namespace {

cublasStatus_t call(const char* name, const std::function<void()>& body) {
  return entry(name, CUBLAS_STATUS_INVALID_VALUE, body);
}

struct Operand {
  cublasOperation_t operation;
  const void* data;
  std::int64_t leading;
  std::int64_t stride = 0;

  /// Of matrices that have these extents after the operation.
  std::int64_t span(std::int64_t rows, std::int64_t columns, std::int64_t count) const {
    require(operation <= CUBLAS_OP_C, "the operation must be N, T or C");
    require(stride >= 0, "a stride must not be negative");
    const bool is_plain = operation == CUBLAS_OP_N;
    return ((count - 1) * stride) +
           span_of(is_plain ? rows : columns, is_plain ? columns : rows, leading);
  }

  template <class Sum, class T>
  Sum at(const T* host, std::int64_t index, std::int64_t i, std::int64_t j) const {
    const std::int64_t position = operation == CUBLAS_OP_N ? i + (j * leading) : j + (i * leading);
    const auto value = static_cast<Sum>(host[(index * stride) + position]);
    if constexpr (!std::is_floating_point_v<Sum>) {
      if (operation == CUBLAS_OP_C) return std::conj(value);
    }
    return value;
  }
};

struct Gemm {
  int m;
  int n;
  int k;
  Operand a;
  Operand b;
  Operand c;
  int count = 1;
};

template <class T, class Sum = T>
void multiply(cublasHandle_t handle, const Gemm& gemm, const void* alpha, const void* beta) {
  require(gemm.count == 1 || gemm.c.stride >= gemm.c.span(gemm.m, gemm.n, 1),
          "results must not overlap");
  Job job(handle);
  const T* a = job.input<T>(gemm.a.data, gemm.a.span(gemm.m, gemm.k, gemm.count));
  const T* b = job.input<T>(gemm.b.data, gemm.b.span(gemm.k, gemm.n, gemm.count));
  T* c = job.output<T>(const_cast<void*>(gemm.c.data), gemm.c.span(gemm.m, gemm.n, gemm.count));
  job.submit([=, scale = *static_cast<const Sum*>(alpha), kept = *static_cast<const Sum*>(beta)] {
    for (int index = 0; index < gemm.count; ++index) {
      for (int element = 0; element < gemm.m * gemm.n; ++element) {
        const int i = element % gemm.m;
        const int j = element / gemm.m;
        Sum total{};
        for (int l = 0; l < gemm.k; ++l)
          total += gemm.a.at<Sum>(a, index, i, l) * gemm.b.at<Sum>(b, index, l, j);
        T& result = c[(index * gemm.c.stride) + i + (j * gemm.c.leading)];
        result = static_cast<T>((scale * total) +
                                (kept == Sum{} ? Sum{} : kept * static_cast<Sum>(result)));
      }
    }
  });
}

template <class T>
cublasStatus_t gemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n,
                    const void* alpha, const void* a, int lda, const void* x, int incx,
                    const void* beta, void* y, int incy) {
  return call("gemv", [&] {
    require(incy == 1, "only a dense result is simulated");
    const int length = operation == CUBLAS_OP_N ? m : n;
    multiply<T>(handle,
                {length,
                 1,
                 m + n - length,
                 {operation, a, lda},
                 {CUBLAS_OP_T, x, incx},
                 {CUBLAS_OP_N, y, length}},
                alpha, beta);
  });
}

}  // namespace

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t /*status*/) { return "CUBLAS_STATUS_INVALID_VALUE"; }

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  return call(__func__, [&] { *handle = new cublasContext; });
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  return call(__func__, [&] { delete handle; });
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  return call(__func__, [&] { handle->stream = stream; });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return call(__func__, [&] {
    require((mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_DEFAULT_MATH,
            "the mode must not allow TF32 or emulation");
    handle->math = mode;
  });
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, long long a_stride, const void* b,
                                          cudaDataType b_type, int ldb, long long b_stride,
                                          const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_stride, int count,
                                          cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  // As on a GPU that is too old for it.
  if (a_type == CUDA_R_16BF) return CUBLAS_STATUS_NOT_SUPPORTED;
  return call("gemm", [&] {
    const bool is_double = a_type == CUDA_R_64F || a_type == CUDA_C_64F;
    require(a_type == b_type && a_type == c_type, "the types must be equal");
    require(compute == (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F),
            "sums must have full precision");
    require(algorithm == CUBLAS_GEMM_DEFAULT, "the algorithm must be the default");
    const Gemm gemm{m,
                    n,
                    k,
                    {transa, a, lda, a_stride},
                    {transb, b, ldb, b_stride},
                    {CUBLAS_OP_N, c, ldc, c_stride},
                    count};
    if (a_type == CUDA_R_16F) {
      require(handle->math != CUBLAS_DEFAULT_MATH, "partial sums must not be rounded to 16 bits");
      return multiply<__half, float>(handle, gemm, alpha, beta);
    }
    with_type(a_type, [&]<class T>(T) { multiply<T>(handle, gemm, alpha, beta); });
  });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, 0, b,
                                    b_type, ldb, 0, beta, c, c_type, ldc, 0, 1, compute, algorithm);
}

#define KILN_GEMV(name, T, Host)                                                                \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t operation, int m, int n,         \
                      const T* alpha, const T* a, int lda, const T* x, int incx, const T* beta, \
                      T* y, int incy) {                                                         \
    return gemv<Host>(handle, operation, m, n, alpha, a, lda, x, incx, beta, y, incy);          \
  }

KILN_GEMV(cublasSgemv_v2, float, float)
KILN_GEMV(cublasDgemv_v2, double, double)
KILN_GEMV(cublasCgemv_v2, cuComplex, std::complex<float>)
KILN_GEMV(cublasZgemv_v2, cuDoubleComplex, std::complex<double>)
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
