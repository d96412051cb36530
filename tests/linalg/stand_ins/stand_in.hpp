// What the stand-ins for NVIDIA's libraries share. They reach device memory only through the
// driver, in the order of their stream, so the simulator checks their ranges and delays their work.
#pragma once

#include <cuda.h>
#include <library_types.h>

#include <atomic>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

namespace kiln::stand_in {

inline void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

inline void check(CUresult status) {
  require(status == CUDA_SUCCESS, "the driver must accept each copy");
}

/// Runs an entry point, and reports a broken rule in the words that fail a test.
template <class Status>
Status entry(const char* name, Status invalid, const std::function<void()>& body) {
  try {
    body();
    return Status{};
  } catch (const std::invalid_argument& broken) {
    std::fprintf(stderr, "cuda simulator: misuse: %s: %s\n", name, broken.what());
    return invalid;
  }
}

/// A library's handle, which belongs to the context in which it was made.
struct Session {
  Session() { require(context != nullptr, "a context must be current"); }

  static CUcontext current_context() {
    CUcontext current = nullptr;
    cuCtxGetCurrent(&current);
    return current;
  }

  CUcontext context = current_context();
  CUstream stream = nullptr;
};

/// Calls `function` with a zero of the type.
template <class Function>
void with_type(cudaDataType type, const Function& function) {
  switch (type) {
    case CUDA_R_32F: return function(float{});
    case CUDA_R_64F: return function(double{});
    case CUDA_C_32F: return function(std::complex<float>{});
    case CUDA_C_64F: return function(std::complex<double>{});
    default: require(false, "the type must be float, double or complex");
  }
}

/// The elements from the first of a column-major matrix to its last.
inline std::int64_t span_of(std::int64_t rows, std::int64_t columns, std::int64_t leading) {
  require(rows > 0 && columns > 0, "extents must be positive");
  require(leading >= rows, "a leading dimension must be at least the number of rows");
  return ((columns - 1) * leading) + rows;
}

/// One call's work: copies to the host, a function there, and copies back.
class Job {
 public:
  explicit Job(const Session* session) : work_(std::make_unique<Work>()) {
    require(session != nullptr, "the handle must not be null");
    require(session->context == Session::current_context(), "the handle's context must be current");
    stream_ = session->stream;
  }

  /// Where the function will find the device's elements.
  template <class T>
  const T* input(const void* device, std::int64_t count) {
    require(reinterpret_cast<std::uintptr_t>(device) % sizeof(T) == 0, "pointers must be aligned");
    void* host = nullptr;
    check(cuMemAllocHost(&host, count * sizeof(T)));
    work_->copies.emplace_back(host, cuMemFreeHost);
    check(
        cuMemcpyDtoHAsync(host, reinterpret_cast<CUdeviceptr>(device), count * sizeof(T), stream_));
    return static_cast<const T*>(host);
  }

  /// The same for elements that it may change.
  template <class T>
  T* output(void* device, std::int64_t count) {
    T* const host = const_cast<T*>(input<T>(device, count));
    outputs_.push_back({reinterpret_cast<CUdeviceptr>(device), host, count * sizeof(T)});
    return host;
  }

  void submit(std::function<void()> function) {
    static std::mutex mutex;
    static auto& submitted = *new std::list<std::unique_ptr<Work>>;
    const std::scoped_lock lock(mutex);
    submitted.remove_if([](const auto& work) { return work->is_done.load(); });
    work_->function = std::move(function);
    Work* const work = submitted.emplace_back(std::move(work_)).get();
    check(cuLaunchHostFunc(stream_, [](void* own) { static_cast<Work*>(own)->function(); }, work));
    for (const auto& [device, host, bytes] : outputs_)
      check(cuMemcpyHtoDAsync(device, host, bytes, stream_));
    check(cuLaunchHostFunc(
        stream_, [](void* own) { static_cast<Work*>(own)->is_done = true; }, work));
  }

 private:
  struct Work {
    std::vector<std::unique_ptr<void, CUresult (*)(void*)>> copies;
    std::function<void()> function;
    std::atomic<bool> is_done = false;
  };

  struct Output {
    CUdeviceptr device;
    const void* host;
    std::size_t bytes;
  };

  CUstream stream_ = nullptr;
  std::unique_ptr<Work> work_;
  std::vector<Output> outputs_;
};

}  // namespace kiln::stand_in
