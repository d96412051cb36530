// Maps, unmaps and frees memory.
#include "backends/opencl/storage.hpp"

#include <exception>
#include <mutex>
#include <utility>

#include "core/format.hpp"

namespace kiln::opencl {

Storage::Storage(Context& context, backend::Kind kind, std::int64_t bytes, Form form, void* svm,
                 bool is_owned)
    : context_(context),
      kind_(kind),
      form_(form),
      owns_svm_(is_owned),
      bytes_(bytes),
      svm_(static_cast<std::byte*>(svm)) {}

Storage::Storage(Context& context, backend::Kind kind, std::int64_t bytes, BufferHandle buffer,
                 void* host, bool is_writable)
    : context_(context),
      kind_(kind),
      form_(Form::buffer),
      is_writable_(is_writable),
      bytes_(bytes),
      host_(static_cast<std::byte*>(host)),
      buffer_(std::move(buffer)) {}

// clSVMFree does not wait for queued work, but the runtime has.
Storage::~Storage() {
  if (is_forked()) return;
  if (svm_ != nullptr) context_.allocations.remove(svm_);
  if (host_ != nullptr) context_.host_ranges.remove(host_);
  try {
    unmap();
    buffer_.reset();
    if (owns_svm_) clSVMFree(context_.handle(), svm_);
  } catch (const std::exception&) {
    return;  // Memory that a failed device may have mapped is better leaked.
  }
}

cl_mem Storage::buffer() {
  if (form_ == Form::buffer) return buffer_.get();
  if (form_ == Form::system_svm) {
    fail<ValueError>(
        "opencl: {} reaches wrapped host memory without a buffer; copy the array first",
        context_.hardware().description.name);
  }
  const std::scoped_lock lock(mutex_);
  if (!buffer_) {
    // Given the start of an SVM allocation, a driver uses that memory itself.
    cl_int status = CL_SUCCESS;
    buffer_.reset(clCreateBuffer(context_.handle(), CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes_,
                                 svm_, &status));
    check(status, "clCreateBuffer");
  }
  return buffer_.get();
}

bool Storage::needs_map() const {
  return kind_ != backend::Kind::device && (form_ == Form::coarse_svm || form_ == Form::buffer) &&
         mapped_ == nullptr;
}

std::byte* Storage::map() {
  if (kind_ == backend::Kind::device) return nullptr;
  if (form_ == Form::fine_svm || form_ == Form::system_svm) return svm_;
  const std::scoped_lock lock(mutex_);
  if (mapped_ != nullptr) return mapped_;
  cl_command_queue queue = context_.mapping_queue();
  // The host may change even what kernels only read, and a device with a copy must see that.
  constexpr cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE;
  if (form_ == Form::coarse_svm) {
    check(clEnqueueSVMMap(queue, CL_TRUE, flags, svm_, bytes_, 0, nullptr, nullptr),
          "clEnqueueSVMMap");
    return mapped_ = svm_;
  }
  cl_int status = CL_SUCCESS;
  void* start = clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, flags, 0, bytes_, 0, nullptr,
                                   nullptr, &status);
  check(status, "clEnqueueMapBuffer");
  return mapped_ = static_cast<std::byte*>(start);
}

bool Storage::try_on_host(const std::function<void(std::byte*)>& work) {
  const std::shared_lock lock(mutex_);
  const bool is_fine = form_ == Form::fine_svm || form_ == Form::system_svm;
  std::byte* const start = is_fine ? svm_ : mapped_.load();
  if (start != nullptr) work(start);
  return start != nullptr;
}

void Storage::unmap() {
  if (mapped_ == nullptr) return;
  const std::scoped_lock lock(mutex_);
  if (mapped_ == nullptr) return;
  cl_command_queue queue = context_.mapping_queue();
  if (form_ == Form::coarse_svm) {
    check(clEnqueueSVMUnmap(queue, svm_, 0, nullptr, nullptr), "clEnqueueSVMUnmap");
  } else {
    check(clEnqueueUnmapMemObject(queue, buffer_.get(), mapped_, 0, nullptr, nullptr),
          "clEnqueueUnmapMemObject");
  }
  const cl_int status = clFinish(queue);
  mapped_ = nullptr;
  check(status, "clFinish");
}

}  // namespace kiln::opencl
