// The module that multiplies matrices on CUDA devices.
//
// cuBLAS is column-major, so it sees each matrix transposed, and is asked for Cᵀ = Bᵀ Aᵀ.
#include <cublas_v2.h>

#include <type_traits>

#include "libraries/nvidia.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::cublas {
namespace {

using library::Factor;
using library::Product;

// The header overloads these two for C++. The casts pick the library's own, or do not compile.
using Gemm =
    decltype(static_cast<cublasStatus_t (*)(
                 cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                 const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                 cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t)>(cublasGemmEx));
using BatchedGemm =
    decltype(static_cast<cublasStatus_t (*)(
                 cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                 const void*, cudaDataType, int, long long, const void*, cudaDataType, int,
                 long long, const void*, void*, cudaDataType, int, long long, int,
                 cublasComputeType_t, cublasGemmAlgo_t)>(cublasGemmStridedBatchedEx));

struct Api {
  nvidia::SharedLibrary library = nvidia::SharedLibrary::from_toolkit("cublas", 12);
  KILN_NVIDIA_FUNCTION(get_property, cublasGetProperty);
  KILN_NVIDIA_FUNCTION(status_name, cublasGetStatusName);
  KILN_NVIDIA_FUNCTION(create, cublasCreate_v2);
  KILN_NVIDIA_FUNCTION(destroy, cublasDestroy_v2);
  KILN_NVIDIA_FUNCTION(set_stream, cublasSetStream_v2);
  KILN_NVIDIA_FUNCTION(set_math_mode, cublasSetMathMode);
  KILN_NVIDIA_FUNCTION(sgemv, cublasSgemv_v2);
  KILN_NVIDIA_FUNCTION(dgemv, cublasDgemv_v2);
  KILN_NVIDIA_FUNCTION(cgemv, cublasCgemv_v2);
  KILN_NVIDIA_FUNCTION(zgemv, cublasZgemv_v2);
  Gemm gemm = library.find<Gemm>("cublasGemmEx");
  BatchedGemm batched_gemm = library.find<BatchedGemm>("cublasGemmStridedBatchedEx");

  void check(cublasStatus_t status, const char* step) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    if (status == CUBLAS_STATUS_ALLOC_FAILED) {
      fail<OutOfMemory>("matmul: cuBLAS has no memory to {}; trim the device's pool", step);
    }
    fail<DeviceError>(
        "matmul: cuBLAS failed to {} with {}; KILN_DISABLE_LIBRARIES=cublas avoids it", step,
        status_name(status));
  }
};

cublasOperation_t operation_of(const Factor& factor) {
  return factor.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

bool has_vector(const Product& product) { return product.rows == 1 || product.columns == 1; }

class Session {
 public:
  explicit Session(const Api& api) : api_(api), handle_(nullptr, api.destroy) {
    cublasHandle_t handle = nullptr;
    api.check(api.create(&handle), "start");
    handle_.reset(handle);
    // The default mode has no TF32. The flag keeps partial sums of 16-bit floats in float32.
    api.check(api.set_math_mode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "start");
  }

  cublasStatus_t multiply(const library::Queue& queue, const Product& product) const {
    api_.check(api_.set_stream(handle_.get(), static_cast<cudaStream_t>(queue.handle)),
               "take a stream");
    if (!has_vector(product) || product.count > 1) return multiply_matrices(product);
    switch (product.type) {
      case DType::float32: return multiply_vector<float>(api_.sgemv, product);
      case DType::float64: return multiply_vector<double>(api_.dgemv, product);
      case DType::complex64: return multiply_vector<cuComplex>(api_.cgemv, product);
      case DType::complex128: return multiply_vector<cuDoubleComplex>(api_.zgemv, product);
      default: return multiply_matrices(product);
    }
  }

 private:
  template <class T, class Gemv>
  cublasStatus_t multiply_vector(Gemv gemv, const Product& product) const {
    const T one{1};
    const T zero{};
    const bool is_column = product.columns == 1;
    const Factor& matrix = is_column ? product.left : product.right;
    const Factor& vector = is_column ? product.right : product.left;
    const int length = is_column ? product.rows : product.columns;
    const int depth = product.depth;
    // Whether the columns that cuBLAS sees are as long as the result.
    const bool is_upright = matrix.is_transposed == is_column;
    return gemv(handle_.get(), is_upright ? CUBLAS_OP_N : CUBLAS_OP_T, is_upright ? length : depth,
                is_upright ? depth : length, &one, matrix.memory.address<T>(), matrix.leading,
                vector.memory.address<T>(),
                is_column ? vector.row_stride() : vector.column_stride(), &zero,
                product.result.address<T>(), 1);
  }

  cublasStatus_t multiply_matrices(const Product& product) const {
    // A real scalar is the first half of a complex one, and zero is the same in every type.
    static constexpr cuComplex single_one{1, 0};
    static constexpr cuDoubleComplex double_one{1, 0};
    static constexpr cuDoubleComplex zero{};
    const auto& [dtype, count, rows, columns, depth, left, right, result] = product;
    const bool is_double = real_type(dtype) == DType::float64;
    const void* const one = is_double ? static_cast<const void*>(&double_one) : &single_one;
    const cublasComputeType_t compute = is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
    const cudaDataType type = nvidia::data_type(dtype);
    if (count == 1) {
      return api_.gemm(handle_.get(), operation_of(right), operation_of(left), columns, rows, depth,
                       one, right.memory.address(), type, right.leading, left.memory.address(),
                       type, left.leading, &zero, result.address(), type, columns, compute,
                       CUBLAS_GEMM_DEFAULT);
    }
    return api_.batched_gemm(handle_.get(), operation_of(right), operation_of(left), columns, rows,
                             depth, one, right.memory.address(), type, right.leading,
                             right.batch_stride, left.memory.address(), type, left.leading,
                             left.batch_stride, &zero, result.address(), type, columns,
                             rows * columns, count, compute, CUBLAS_GEMM_DEFAULT);
  }

  const Api& api_;
  std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, decltype(Api::destroy)> handle_;
};

class CuBlas final : public library::LinearAlgebra {
 public:
  std::string detail() const override { return "cuBLAS " + nvidia::version_of(api_.get_property); }

  bool can_multiply(const Product& product) const override {
    return product.type >= (has_vector(product) ? DType::float32 : DType::float16) &&
           product.fits_int();
  }

  bool multiply(const library::Queue& queue, const Product& product) override {
    const cublasStatus_t status = sessions_.with(
        queue, api_, [&](const Session& session) { return session.multiply(queue, product); });
    // Older GPUs lack bfloat16.
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH)
      return false;
    api_.check(status, "multiply");
    return true;
  }

 private:
  Api api_;
  nvidia::PerContext<Session> sessions_;
};

}  // namespace
}  // namespace kiln::cublas

KILN_LIBRARY_MODULE(kiln::cublas::CuBlas);
