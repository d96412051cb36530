// Stands in for the part of cuSOLVER that kiln calls, with LAPACKE.
#pragma GCC visibility push(default)
#include <cusolverDn.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstring>
#include <tuple>

#include "stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

/// The form of a routine that takes `T`, for column-major matrices.
#define KILN_LAPACKE(real, complex, ...)                                                        \
  std::get<type_index<T>>(std::make_tuple(LAPACKE_s##real, LAPACKE_d##real, LAPACKE_c##complex, \
                                          LAPACKE_z##complex))(LAPACK_COL_MAJOR, __VA_ARGS__)

using namespace kiln::stand_in;
using std::int64_t;
using std::size_t;

struct cusolverDnContext : Session {};
struct cusolverDnParams {};

namespace {

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
constexpr int type_index =
    (sizeof(Real<T>) == sizeof(double) ? 1 : 0) + (sizeof(T) > sizeof(Real<T>) ? 2 : 0);

cusolverStatus_t call(const char* name, const std::function<void()>& body) {
  return entry(name, CUSOLVER_STATUS_INVALID_VALUE, body);
}

/// No finite matrix is known to stop LAPACK's iterations, so a test may name a first element that
/// does.
template <class T>
bool is_unconverged(const T* matrix) {
  const char* first = std::getenv("KILN_SIMULATOR_UNCONVERGED");
  return first != nullptr && std::real(matrix[0]) == std::strtod(first, nullptr);
}

/// Sizes that depend on the problem, so that a stale answer is too small.
cusolverStatus_t report_sizes(int64_t m, int64_t n, size_t* device_bytes, size_t* host_bytes) {
  *device_bytes = 16 * (m + n);
  *host_bytes = m + n;
  return CUSOLVER_STATUS_SUCCESS;
}

struct Workspace {
  void* device;
  size_t device_bytes;
  void* host;
  size_t host_bytes;
  int* info;
};

/// Calls `prepare(T{}, job, matrix)`, and queues the function that it returns, which gives `info`.
template <class Prepare>
cusolverStatus_t factorise(const char* name, cusolverDnHandle_t handle, int64_t m, int64_t n,
                           cudaDataType type, void* a, int64_t lda, cudaDataType compute,
                           const Workspace& workspace, const Prepare& prepare) {
  return call(name, [&] {
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    report_sizes(m, n, &device_bytes, &host_bytes);
    require(compute == type, "the compute type must be the matrix's");
    require(workspace.device_bytes >= device_bytes && workspace.host_bytes >= host_bytes,
            "the workspace must have the size that was reported");
    with_type(type, [&]<class T>(T zero) {
      Job job(handle);
      const auto work = prepare(zero, job, job.output<T>(a, span_of(m, n, lda)));
      auto* scratch = job.output<std::byte>(workspace.device, device_bytes);
      int* info = job.output<int>(workspace.info, 1);
      job.submit([=, host = workspace.host] {
        std::memset(scratch, 0xFF, device_bytes);
        std::memset(host, 0xFF, host_bytes);
        // The real library takes NaN like any other number.
        LAPACKE_set_nancheck(0);
        *info = work();
      });
    });
  });
}

template <class T>
void require_real_type(cudaDataType type) {
  require(type == (type_index<T> % 2 == 0 ? CUDA_R_32F : CUDA_R_64F),
          "the values must be real, in the matrix's precision");
}

char letter_of(cublasFillMode_t triangle) { return triangle == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U'; }

template <class T>
cusolverStatus_t form_q(cusolverDnHandle_t handle, int m, int n, int k, void* a, int lda,
                        const void* tau, void* work, int length, int* info) {
  return call("orgqr", [&] {
    require(m >= n && n >= k, "the extents must not increase");
    require(length >= m + n, "the workspace must have the size that was reported");
    Job job(handle);
    T* matrix = job.output<T>(a, span_of(m, n, lda));
    const T* scales = job.input<T>(tau, k);
    T* scratch = job.output<T>(work, m + n);
    int* status = job.output<int>(info, 1);
    job.submit([=] {
      std::fill_n(scratch, m + n, T{-1});
      *status = KILN_LAPACKE(orgqr, ungqr, m, n, k, matrix, lda, scales);
    });
  });
}

}  // namespace

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int* value) {
  *value = type == MAJOR_VERSION ? CUSOLVER_VER_MAJOR : 0;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return call(__func__, [&] { *handle = new cusolverDnContext; });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return call(__func__, [&] { delete handle; });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* parameters) {
  return call(__func__, [&] { *parameters = new cusolverDnParams; });
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t parameters) {
  return call(__func__, [&] { delete parameters; });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return call(__func__, [&] { handle->stream = stream; });
}

#define KILN_HANDLES cusolverDnHandle_t handle, cusolverDnParams_t
#define KILN_WORKSPACE \
  cudaDataType compute, void *device, size_t device_bytes, void *host, size_t host_bytes, int *info
#define KILN_FACTORISE(m, n, ...)                          \
  factorise(__func__, handle, m, n, type, a, lda, compute, \
            {device, device_bytes, host, host_bytes, info}, __VA_ARGS__)

/// Defines a routine's query, from its parameters between the handles and the compute type.
#define KILN_QUERY(routine, m, n, ...)                                                           \
  cusolverStatus_t cusolverDnX##routine##_bufferSize(cusolverDnHandle_t, cusolverDnParams_t,     \
                                                     __VA_ARGS__, cudaDataType,                  \
                                                     size_t* device_bytes, size_t* host_bytes) { \
    return report_sizes(m, n, device_bytes, host_bytes);                                         \
  }

KILN_QUERY(getrf, m, n, int64_t m, int64_t n, cudaDataType, const void*, int64_t)
KILN_QUERY(potrf, n, n, cublasFillMode_t, int64_t n, cudaDataType, const void*, int64_t)
KILN_QUERY(geqrf, m, n, int64_t m, int64_t n, cudaDataType, const void*, int64_t, cudaDataType,
           const void*)
KILN_QUERY(syevd, n, n, cusolverEigMode_t, cublasFillMode_t, int64_t n, cudaDataType, const void*,
           int64_t, cudaDataType, const void*)
KILN_QUERY(gesvd, m, n, signed char, signed char, int64_t m, int64_t n, cudaDataType, const void*,
           int64_t, cudaDataType, const void*, cudaDataType, const void*, int64_t, cudaDataType,
           const void*, int64_t)

cusolverStatus_t cusolverDnXgetrf(KILN_HANDLES, int64_t m, int64_t n, cudaDataType type, void* a,
                                  int64_t lda, int64_t* ipiv, KILN_WORKSPACE) {
  return KILN_FACTORISE(m, n, [&]<class T>(T, Job& job, T* matrix) {
    auto* pivots = job.output<int64_t>(ipiv, std::min(m, n));
    return [=] {
      std::vector<int> narrow(std::min(m, n));
      const int status = KILN_LAPACKE(getrf, getrf, m, n, matrix, lda, narrow.data());
      std::ranges::copy(narrow, pivots);
      return status;
    };
  });
}

cusolverStatus_t cusolverDnXgetrs(KILN_HANDLES, cublasOperation_t operation, int64_t n,
                                  int64_t count, cudaDataType type, const void* a, int64_t lda,
                                  const int64_t* ipiv, cudaDataType b_type, void* b, int64_t ldb,
                                  int* info) {
  return call(__func__, [&] {
    require(b_type == type, "the types must be equal");
    require(operation <= CUBLAS_OP_C, "the operation must be N, T or C");
    with_type(type, [&]<class T>(T) {
      Job job(handle);
      const T* factors = job.input<T>(a, span_of(n, n, lda));
      const auto* pivots = job.input<int64_t>(ipiv, n);
      T* sides = job.output<T>(b, span_of(n, count, ldb));
      int* status = job.output<int>(info, 1);
      job.submit([=] {
        const std::vector<int> narrow(pivots, pivots + n);
        *status = KILN_LAPACKE(getrs, getrs, "NTC"[operation], n, count, factors, lda,
                               narrow.data(), sides, ldb);
      });
    });
  });
}

cusolverStatus_t cusolverDnXpotrf(KILN_HANDLES, cublasFillMode_t triangle, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, KILN_WORKSPACE) {
  return KILN_FACTORISE(n, n, [&]<class T>(T, Job&, T* matrix) {
    return [=] { return KILN_LAPACKE(potrf, potrf, letter_of(triangle), n, matrix, lda); };
  });
}

cusolverStatus_t cusolverDnXgeqrf(KILN_HANDLES, int64_t m, int64_t n, cudaDataType type, void* a,
                                  int64_t lda, cudaDataType tau_type, void* tau, KILN_WORKSPACE) {
  return KILN_FACTORISE(m, n, [&]<class T>(T, Job& job, T* matrix) {
    require(tau_type == type, "the types must be equal");
    T* scales = job.output<T>(tau, std::min(m, n));
    return [=] { return KILN_LAPACKE(geqrf, geqrf, m, n, matrix, lda, scales); };
  });
}

cusolverStatus_t cusolverDnXsyevd(KILN_HANDLES, cusolverEigMode_t mode, cublasFillMode_t triangle,
                                  int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType w_type, void* w, KILN_WORKSPACE) {
  return KILN_FACTORISE(n, n, [&]<class T>(T, Job& job, T* matrix) {
    require_real_type<T>(w_type);
    auto* values = job.output<Real<T>>(w, n);
    const char wanted = mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N';
    return [=] {
      if (is_unconverged(matrix)) return 1;
      return KILN_LAPACKE(syevd, heevd, wanted, letter_of(triangle), n, matrix, lda, values);
    };
  });
}

cusolverStatus_t cusolverDnXgesvd(KILN_HANDLES, signed char jobu, signed char jobvt, int64_t m,
                                  int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType s_type, void* s, cudaDataType u_type, void* u,
                                  int64_t ldu, cudaDataType vt_type, void* vt, int64_t ldvt,
                                  KILN_WORKSPACE) {
  return KILN_FACTORISE(m, n, [&]<class T>(T, Job& job, T* matrix) {
    require(m >= n, "the matrix must not be wide");
    require(ldu >= m && ldvt >= n, "the leading dimensions must hold the vectors");
    require(u_type == type && vt_type == type, "the types must be equal");
    require_real_type<T>(s_type);
    auto* values = job.output<Real<T>>(s, n);
    T* left = jobu == 'N' ? nullptr : job.output<T>(u, span_of(m, jobu == 'A' ? m : n, ldu));
    T* right = jobvt == 'N' ? nullptr : job.output<T>(vt, span_of(n, n, ldvt));
    return [=] {
      if (is_unconverged(matrix)) return 1;
      std::vector<Real<T>> unconverged(n);
      return KILN_LAPACKE(gesvd, gesvd, jobu, jobvt, m, n, matrix, lda, values, left, ldu, right,
                          ldvt, unconverged.data());
    };
  });
}

#define KILN_FORM_Q(name, T, Host)                                                         \
  cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, int m, int n, int, const T*, int, \
                                     const T*, int* length) {                              \
    *length = m + n;                                                                       \
    return CUSOLVER_STATUS_SUCCESS;                                                        \
  }                                                                                        \
  cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, int k, T* a, int lda,     \
                        const T* tau, T* work, int length, int* info) {                    \
    return form_q<Host>(handle, m, n, k, a, lda, tau, work, length, info);                 \
  }

KILN_FORM_Q(cusolverDnSorgqr, float, float)
KILN_FORM_Q(cusolverDnDorgqr, double, double)
KILN_FORM_Q(cusolverDnCungqr, cuComplex, std::complex<float>)
KILN_FORM_Q(cusolverDnZungqr, cuDoubleComplex, std::complex<double>)
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
