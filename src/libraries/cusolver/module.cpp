// The module that factorises matrices on CUDA devices, with a call for each matrix.
#include <cusolverDn.h>

#include <cstddef>
#include <limits>
#include <type_traits>
#include <vector>

#include "libraries/nvidia.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::cusolver {
namespace {

using library::Factorisation;
using library::Routine;

struct Api {
  nvidia::SharedLibrary library = nvidia::SharedLibrary::from_toolkit("cusolver", 11);
  KILN_NVIDIA_FUNCTION(get_property, cusolverGetProperty);
  KILN_NVIDIA_FUNCTION(create, cusolverDnCreate);
  KILN_NVIDIA_FUNCTION(destroy, cusolverDnDestroy);
  KILN_NVIDIA_FUNCTION(create_parameters, cusolverDnCreateParams);
  KILN_NVIDIA_FUNCTION(destroy_parameters, cusolverDnDestroyParams);
  KILN_NVIDIA_FUNCTION(set_stream, cusolverDnSetStream);
  KILN_NVIDIA_FUNCTION(getrs, cusolverDnXgetrs);

#define KILN_ROUTINE(member, symbol)    \
  KILN_NVIDIA_FUNCTION(member, symbol); \
  KILN_NVIDIA_FUNCTION(member##_size, symbol##_bufferSize)
  KILN_ROUTINE(getrf, cusolverDnXgetrf);
  KILN_ROUTINE(potrf, cusolverDnXpotrf);
  KILN_ROUTINE(geqrf, cusolverDnXgeqrf);
  KILN_ROUTINE(syevd, cusolverDnXsyevd);
  KILN_ROUTINE(gesvd, cusolverDnXgesvd);
  KILN_ROUTINE(sorgqr, cusolverDnSorgqr);
  KILN_ROUTINE(dorgqr, cusolverDnDorgqr);
  KILN_ROUTINE(cungqr, cusolverDnCungqr);
  KILN_ROUTINE(zungqr, cusolverDnZungqr);
#undef KILN_ROUTINE

  PFN_cuStreamSynchronize_v2000 synchronize =
      nvidia::SharedLibrary::driver().find<PFN_cuStreamSynchronize_v2000>("cuStreamSynchronize");
};

void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    fail<OutOfMemory>("linalg: cuSOLVER has no memory; trim the device's pool");
  }
  fail<DeviceError>(
      "linalg: cuSOLVER failed with status {}; KILN_DISABLE_LIBRARIES=cusolver avoids it",
      static_cast<int>(status));
}

/// The workspace starts with room for a status that nobody reads, and the rest stays aligned.
constexpr std::int64_t spare_bytes = 256;

/// What a routine works in. It is first passed to learn its sizes, and then to run.
struct Workspace {
  bool is_measured = false;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  void* device = nullptr;
  void* host = nullptr;
};

class Session {
 public:
  explicit Session(const Api& api)
      : api_(api), handle_(nullptr, api.destroy), parameters_(nullptr, api.destroy_parameters) {
    cusolverDnHandle_t handle = nullptr;
    check(api.create(&handle));
    handle_.reset(handle);
    cusolverDnParams_t parameters = nullptr;
    check(api.create_parameters(&parameters));
    parameters_.reset(parameters);
  }

  Workspace measure(const library::Queue& queue, const Factorisation& task) const {
    check(api_.set_stream(handle_.get(), static_cast<cudaStream_t>(queue.handle)));
    Workspace workspace;
    call(task, workspace);
    workspace.is_measured = true;
    return workspace;
  }

  /// Waits for the stream, whose work uses the handle and the host's workspace.
  void factorise(const library::Queue& queue, const Factorisation& task) const {
    Workspace workspace = measure(queue, task);
    std::vector<std::byte> host(workspace.host_bytes);
    workspace.host = host.data();
    workspace.device = task.workspace.advanced(spare_bytes).address();
    auto* const stream = static_cast<CUstream>(queue.handle);
    try {
      for (std::int64_t index = 0; index < task.count; ++index) call(task.at(index), workspace);
    } catch (...) {
      api_.synchronize(stream);
      throw;
    }
    if (const CUresult status = api_.synchronize(stream); status != CUDA_SUCCESS) {
      fail<DeviceError>("linalg: cuSOLVER's stream failed with error {}", static_cast<int>(status));
    }
  }

 private:
  void call(const Factorisation& one, Workspace& space) const {
    const cudaDataType type = nvidia::data_type(one.type);
    const cudaDataType real = nvidia::data_type(real_type(one.type));
    const std::int64_t m = one.rows;
    const std::int64_t n = one.columns;
    void* const a = one.matrix.address();
    void* const values = one.values.address();
    // These routines, and their queries, take the same arguments before those of the workspace.
    const auto run = [&](auto query, auto routine, auto... arguments) {
      check(space.is_measured ? routine(handle_.get(), parameters_.get(), arguments..., type,
                                        space.device, space.device_bytes, space.host,
                                        space.host_bytes, one.status.address<int>())
                              : query(handle_.get(), parameters_.get(), arguments..., type,
                                      &space.device_bytes, &space.host_bytes));
    };
    switch (one.routine) {
      case Routine::lu:
      case Routine::solve: return solve(one, space);
      case Routine::cholesky:
        return run(api_.potrf_size, api_.potrf, CUBLAS_FILL_MODE_LOWER, n, type, a, n);
      case Routine::qr: return run(api_.geqrf_size, api_.geqrf, m, n, type, a, m, type, values);
      case Routine::form_q: return form_q(one, space);
      case Routine::eigvalsh:
      case Routine::eigh:
        return run(
            api_.syevd_size, api_.syevd,
            one.routine == Routine::eigh ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
            CUBLAS_FILL_MODE_LOWER, n, type, a, n, real, values);
      case Routine::svd: {
        const char vectors = one.left_columns == n ? 'S' : 'A';
        const char job = one.left_columns == 0 ? 'N' : vectors;
        return run(api_.gesvd_size, api_.gesvd, job, job, m, n, type, a, m, real, values, type,
                   one.left.address(), m, type, one.right.address(), n);
      }
      case Routine::eig: return check(CUSOLVER_STATUS_NOT_SUPPORTED);
    }
  }

  void solve(const Factorisation& one, Workspace& space) const {
    const cudaDataType type = nvidia::data_type(one.type);
    const std::int64_t n = one.columns;
    void* const a = one.matrix.address();
    auto* const pivots = one.values.address<std::int64_t>();
    if (!space.is_measured) {
      return check(api_.getrf_size(handle_.get(), parameters_.get(), n, n, type, a, n, type,
                                   &space.device_bytes, &space.host_bytes));
    }
    check(api_.getrf(handle_.get(), parameters_.get(), n, n, type, a, n, pivots, type, space.device,
                     space.device_bytes, space.host, space.host_bytes, one.status.address<int>()));
    if (one.routine != Routine::solve) return;
    // Its status must not replace the one that tells of a singular matrix.
    check(api_.getrs(handle_.get(), parameters_.get(), CUBLAS_OP_N, n, one.left_columns, type, a, n,
                     pivots, type, one.left.address(), n, one.workspace.address<int>()));
  }

  void form_q(const Factorisation& one, Workspace& space) const {
    switch (one.type) {
      case DType::float32: return form_q<float>(api_.sorgqr_size, api_.sorgqr, one, space);
      case DType::float64: return form_q<double>(api_.dorgqr_size, api_.dorgqr, one, space);
      case DType::complex64: return form_q<cuComplex>(api_.cungqr_size, api_.cungqr, one, space);
      default: return form_q<cuDoubleComplex>(api_.zungqr_size, api_.zungqr, one, space);
    }
  }

  template <class T>
  void form_q(auto query, auto routine, const Factorisation& one, Workspace& space) const {
    T* const a = one.matrix.address<T>();
    const T* const scales = one.values.address<T>();
    int length = static_cast<int>(space.device_bytes / sizeof(T));
    if (space.is_measured) {
      return check(routine(handle_.get(), one.rows, one.columns, one.reflectors, a, one.rows,
                           scales, static_cast<T*>(space.device), length,
                           one.status.address<int>()));
    }
    check(
        query(handle_.get(), one.rows, one.columns, one.reflectors, a, one.rows, scales, &length));
    space.device_bytes = length * sizeof(T);
  }

  const Api& api_;
  std::unique_ptr<std::remove_pointer_t<cusolverDnHandle_t>, decltype(Api::destroy)> handle_;
  std::unique_ptr<std::remove_pointer_t<cusolverDnParams_t>, decltype(Api::destroy_parameters)>
      parameters_;
};

class CuSolver final : public library::LinearAlgebra {
 public:
  std::string detail() const override {
    return "cuSOLVER " + nvidia::version_of(api_.get_property);
  }

  // Not every version for CUDA 12 has geev.
  bool has_routine(Routine routine) const override { return routine != Routine::eig; }

  bool can_factorise(const Factorisation& task) const override {
    // It alone has no 64-bit form.
    return task.routine != Routine::form_q ||
           task.rows * task.columns <= std::numeric_limits<int>::max();
  }

  std::int64_t workspace_bytes(const library::Queue& queue, const Factorisation& task) override {
    return spare_bytes + sessions_.with(queue, api_, [&](const Session& session) {
      return static_cast<std::int64_t>(session.measure(queue, task).device_bytes);
    });
  }

  void factorise(const library::Queue& queue, const Factorisation& task) override {
    sessions_.with(queue, api_, [&](const Session& session) { session.factorise(queue, task); });
  }

 private:
  Api api_;
  nvidia::PerContext<Session> sessions_;
};

}  // namespace
}  // namespace kiln::cusolver

KILN_LIBRARY_MODULE(kiln::cusolver::CuSolver);
