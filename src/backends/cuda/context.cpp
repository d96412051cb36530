// Retains a primary context, and turns its errors into exceptions.
#include "backends/cuda/context.hpp"

#include <algorithm>
#include <utility>

#include "core/format.hpp"

namespace kiln::cuda {

Context::Context(const Driver& driver, CUdevice device, std::string id)
    : driver_(driver), device_(device), id_(std::move(id)) {
  check_usable();
  call(driver_.retain_context, &handle_, device_);
  watch_for_exit();
}

Context::~Context() {
  drain();
  if (!is_exiting() && !is_forked()) driver_.release_context.call(device_);
}

void Context::add_stream(CUstream stream) {
  const std::scoped_lock lock(streams_mutex_);
  ends_.reserve(ends_.size() + streams_.size() + 1);  // Removing a stream must not allocate.
  streams_.push_back(stream);
}

void Context::remove_stream(CUstream stream) noexcept {
  if (is_forked()) return;
  CUevent end = nullptr;
  if (attempt(driver_.create_event, &end, CU_EVENT_DISABLE_TIMING) &&
      !attempt(driver_.record_event, end, stream)) {
    attempt(driver_.destroy_event, std::exchange(end, nullptr));
  }
  if (end == nullptr) attempt(driver_.synchronize_stream, stream);
  const std::scoped_lock lock(streams_mutex_);
  // A user's stream may have been borrowed twice.
  streams_.erase(std::ranges::find(streams_, stream));
  forget_ends_that(driver_.query_event);
  if (end != nullptr) ends_.push_back(end);
}

bool Context::drain() noexcept {
  if (!can_release()) return false;
  const std::scoped_lock lock(streams_mutex_);
  forget_ends_that(driver_.synchronize_event);
  return ends_.empty() && std::ranges::all_of(streams_, [&](CUstream stream) {
           return attempt(driver_.synchronize_stream, stream);
         });
}

void Context::forget_ends_that(const Function<PFN_cuEventQuery_v2000>& passes) noexcept {
  std::erase_if(ends_, [&](CUevent end) {
    if (!attempt(passes, end)) return false;
    attempt(driver_.destroy_event, end);
    return true;
  });
}

bool Context::can_release() const noexcept { return !failed_ && !is_exiting() && !is_forked(); }

bool Context::note(CUresult status, const char* function) noexcept {
  if (is_sticky(status)) {
    const std::scoped_lock lock(fault_mutex_);
    if (!failed_) {
      fault_ = status;
      fault_reporter_ = function;
      failed_ = true;
    }
  }
  return status == CUDA_SUCCESS;
}

void Context::fail_with(CUresult status, const char* function) {
  note(status, function);
  check_usable();
  if (status == CUDA_ERROR_OUT_OF_MEMORY) {
    fail<OutOfMemory>("{}: {} failed with {}; drop arrays and trim the device's pool", id_,
                      function, driver_.describe(status));
  }
  if (status == CUDA_ERROR_DEINITIALIZED) {
    fail<DeviceError>("{}: {} failed because the driver has shut down; finish before main returns",
                      id_, function);
  }
  fail<DeviceError>("{}: {} failed with {}", id_, function, driver_.describe(status));
}

void Context::fail_as_unusable() const {
  if (is_forked()) {
    fail<DeviceError>(
        "{}: the driver does not work in a process that was forked after loading it; use the "
        "device \"cpu\" here, or fork before using kiln",
        id_);
  }
  fail<DeviceError>(
      "{}: the device has failed with {}, which {} reported first and any earlier kernel may have "
      "caused; only a new process can use it again",
      id_, driver_.describe(fault_), fault_reporter_);
}

}  // namespace kiln::cuda
