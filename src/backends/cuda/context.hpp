// A device's primary context, through which every call to the device goes.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>
#include <vector>

#include "backends/cuda/driver.hpp"

namespace kiln::cuda {

/// Other libraries share the context, so it is current only during kiln's own calls, and is never
/// reset. Safe from any thread.
class Context {
 public:
  /// Makes the context current on this thread while it lives. Throws if the device is unusable.
  class Scope {
   public:
    explicit Scope(Context& context) : context_(context) {
      context.check_usable();
      context.call(context.driver_.push_context, context.handle_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { context_.pop(); }

   private:
    Context& context_;
  };

  /// Messages start with `id`.
  Context(const Driver& driver, CUdevice device, std::string id);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Driver& driver() const { return driver_; }
  CUcontext handle() const { return handle_; }
  const std::string& id() const { return id_; }

  /// Throws `DeviceError` in a forked process, and after a fault, which it names.
  void check_usable() const {
    if (failed_.load(std::memory_order_acquire) || is_forked()) fail_as_unusable();
  }

  /// Waits for the device, and throws if it has a fault. The context must be current.
  void look_for_fault() {
    note(driver_.synchronize_context.call(), driver_.synchronize_context.name);
    check_usable();
  }

  /// Throws `OutOfMemory` or `DeviceError`, naming the function, unless it succeeded.
  void check(CUresult status, const char* function) {
    if (status != CUDA_SUCCESS) fail_with(status, function);
  }

  template <class Pointer, class... Arguments>
  void call(const Function<Pointer>& function, Arguments... arguments) {
    check(function.call(arguments...), function.name);
  }

  /// Gives a resource back, or leaks it where the driver can no longer be called: at exit, after a
  /// fork and after a fault. A fault that this finds is reported by the next call.
  template <class Pointer, class Handle>
  void release(const Function<Pointer>& function, Handle handle) noexcept {
    attempt(function, handle);
  }

  /// Has `drain` wait for a stream, until it is removed.
  void add_stream(CUstream stream);
  /// Does not wait, though `drain` still will, for the work that is in the stream now.
  void remove_stream(CUstream stream) noexcept;
  /// Waits for kiln's streams, though not for other libraries'. False if work may remain.
  bool drain() noexcept;

 private:
  template <class Pointer, class... Arguments>
  bool attempt(const Function<Pointer>& function, Arguments... arguments) noexcept {
    if (!can_release() || !note(driver_.push_context.call(handle_), driver_.push_context.name)) {
      return false;
    }
    const bool succeeded = note(function.call(arguments...), function.name);
    pop();
    return succeeded;
  }

  void pop() const noexcept {
    CUcontext popped = nullptr;
    driver_.pop_context.call(&popped);
  }

  /// Needs the lock on the streams.
  void forget_ends_that(const Function<PFN_cuEventQuery_v2000>& passes) noexcept;

  bool can_release() const noexcept;
  /// Remembers the first fault, and tells whether the call succeeded.
  bool note(CUresult status, const char* function) noexcept;
  [[noreturn]] void fail_with(CUresult status, const char* function);
  [[noreturn]] void fail_as_unusable() const;

  const Driver& driver_;
  CUdevice device_;
  std::string id_;
  CUcontext handle_ = nullptr;

  std::mutex fault_mutex_;
  std::atomic<bool> failed_ = false;  ///< Once set, the two below never change.
  CUresult fault_ = CUDA_SUCCESS;
  const char* fault_reporter_ = nullptr;

  std::mutex streams_mutex_;
  std::vector<CUstream> streams_;
  std::vector<CUevent> ends_;  ///< Of streams that were removed.
};

/// Releases a handle through the driver function `member`, keeping its context alive until then.
template <auto member>
struct Release {
  std::shared_ptr<Context> context;

  template <class Handle>
  void operator()(Handle handle) const noexcept {
    context->release(context->driver().*member, handle);
  }
};

template <class Handle, auto member>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<member>>;

using StreamHandle = Owned<CUstream, &Driver::destroy_stream>;
using EventHandle = Owned<CUevent, &Driver::destroy_event>;
using ModuleHandle = Owned<CUmodule, &Driver::unload_module>;

}  // namespace kiln::cuda
