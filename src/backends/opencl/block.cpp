// Chooses the form that each kind of memory takes on a device.
#include "backends/opencl/block.hpp"

#include <exception>
#include <utility>

#include "backends/opencl/exit_guard.hpp"
#include "core/format.hpp"

namespace kiln::opencl {
namespace {

using backend::Kind;
using Form = Storage::Form;

std::uintptr_t bits_of(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

// Both forms are aligned for the largest built-in type, which has at least 64 bytes.
std::shared_ptr<Storage> allocate_svm(Context& context, std::int64_t bytes, Kind kind, Form form) {
  const cl_svm_mem_flags flags =
      CL_MEM_READ_WRITE | (form == Form::fine_svm ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
  void* svm = clSVMAlloc(context.handle(), flags, bytes, 0);
  if (svm == nullptr) return nullptr;
  auto storage = std::make_shared<Storage>(context, kind, bytes, form, svm, true);
  context.allocations.add(svm, bytes, storage);
  return storage;
}

std::shared_ptr<Storage> allocate_buffer(Context& context, std::int64_t bytes, Kind kind) {
  const cl_mem_flags flags = CL_MEM_READ_WRITE | (kind == Kind::host ? CL_MEM_ALLOC_HOST_PTR : 0);
  cl_int status = CL_SUCCESS;
  BufferHandle buffer(clCreateBuffer(context.handle(), flags, bytes, nullptr, &status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
      status == CL_OUT_OF_HOST_MEMORY) {
    return nullptr;
  }
  check(status, "clCreateBuffer");
  return std::make_shared<Storage>(context, kind, bytes, std::move(buffer));
}

std::shared_ptr<Storage> allocate_storage(Context& context, std::int64_t bytes, Kind kind) {
  const Hardware& hardware = context.hardware();
  if (kind == Kind::unified && hardware.svm == Svm::none) {
    fail<DeviceError>("allocate: {} has no unified memory, as it lacks SVM; use Memory::host",
                      hardware.description.name);
  }
  if (kind != Kind::device && hardware.svm >= Svm::fine) {
    return allocate_svm(context, bytes, kind, Form::fine_svm);
  }
  if (kind == Kind::host || hardware.svm == Svm::none) return allocate_buffer(context, bytes, kind);
  return allocate_svm(context, bytes, kind, Form::coarse_svm);
}

/// Where the range lies in storage that starts at `start`, or -1 if it is not wholly inside.
std::int64_t offset_in(const Storage& storage, const void* start, const void* address,
                       std::int64_t bytes) {
  const auto offset = static_cast<std::int64_t>(bits_of(address) - bits_of(start));
  return offset >= 0 && bytes <= storage.bytes() - offset ? offset : -1;
}

std::shared_ptr<Storage> buffer_over(Context& context, void* host, std::int64_t bytes,
                                     bool is_writable) {
  const backend::Description& device = context.hardware().description;
  if (bytes > device.largest_allocation) {
    fail<ValueError>("wrap_host: {} bytes are more than the {} of {}'s largest buffer", bytes,
                     device.largest_allocation, device.name);
  }
  const cl_mem_flags access = is_writable ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  cl_int status = CL_SUCCESS;
  BufferHandle buffer(
      clCreateBuffer(context.handle(), access | CL_MEM_USE_HOST_PTR, bytes, host, &status));
  check(status, "clCreateBuffer");
  auto storage =
      std::make_shared<Storage>(context, Kind::host, bytes, std::move(buffer), host, is_writable);
  // The host may go on writing until the device first uses the memory.
  storage->map();
  context.host_ranges.add(host, bytes, storage);
  return storage;
}

}  // namespace

Block::Block(std::shared_ptr<Storage> storage, std::int64_t offset, std::uintptr_t skew)
    : backend::Block(storage->svm() == nullptr ? nullptr : storage->svm() + offset,
                     alignment_of(skew | offset)),
      storage_(std::move(storage)),
      offset_(offset) {}

Block::~Block() {
  if (storage_->host() == nullptr || is_forked()) return;
  try {
    Block::map();  // The device may have worked on a copy.
  } catch (const std::exception&) {
    return;  // The device has failed, and its next use will say so.
  }
}

std::byte* Block::map() {
  // All the storage is mapped, and the runtime has waited only for this block's part.
  if (storage_.use_count() > 1 && storage_->needs_map()) {
    check_not_forked();
    ExitGuard::wait_for_all();
  }
  std::byte* start = storage_->map();
  return start == nullptr ? nullptr : start + offset_;
}

backend::NativeBuffer Block::native_buffer() {
  storage_->unmap();
  return {storage_->buffer(), offset_};
}

Place::Place(backend::Location location)
    : storage(static_cast<Block*>(location.block)->storage()),
      offset(static_cast<Block*>(location.block)->offset() + location.offset) {
  storage.unmap();
}

std::unique_ptr<Block> allocate_block(Context& context, std::int64_t bytes, Kind kind) {
  auto storage = allocate_storage(context, bytes, kind);
  return storage ? std::make_unique<Block>(std::move(storage), 0, 0) : nullptr;
}

std::unique_ptr<Block> adopt_address(Context& context, void* address, std::int64_t bytes) {
  auto storage = context.allocations.find(address, bytes);
  if (!storage && context.hardware().svm != Svm::none) {
    storage =
        std::make_shared<Storage>(context, Kind::device, bytes, Form::coarse_svm, address, false);
    context.allocations.add(address, bytes, storage);
  }
  const std::int64_t offset = storage ? offset_in(*storage, storage->svm(), address, bytes) : -1;
  if (offset < 0) {
    fail<ValueError>("wrap: the {} bytes at {} are not in one allocation of {}", bytes, address,
                     context.hardware().description.name);
  }
  const std::uintptr_t skew = bits_of(storage->svm());
  return std::make_unique<Block>(std::move(storage), offset, skew);
}

std::unique_ptr<Block> adopt_buffer(Context& context, cl_mem buffer, std::int64_t bytes) {
  cl_context own = context.handle();
  if (buffer == nullptr ||
      query_value<cl_context>(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) != own ||
      query_value<cl_mem_object_type>(clGetMemObjectInfo, buffer, CL_MEM_TYPE) !=
          CL_MEM_OBJECT_BUFFER) {
    fail<ValueError>("wrap: the cl_mem is not a buffer in kiln's context for {}; create it there",
                     context.hardware().description.name);
  }
  const auto size =
      static_cast<std::int64_t>(query_value<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE));
  if (bytes > size) fail<ValueError>("wrap: {} bytes do not fit in a cl_mem of {}", bytes, size);
  const auto* host = query_value<void*>(clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR);
  check(clRetainMemObject(buffer), "clRetainMemObject");
  BufferHandle retained(buffer);
  return std::make_unique<Block>(
      std::make_shared<Storage>(context, Kind::device, size, std::move(retained)), 0,
      bits_of(host));
}

std::unique_ptr<Block> share_host_memory(Context& context, void* host, std::int64_t bytes,
                                         bool is_writable) {
  if (const auto own = context.allocations.find(host, bytes)) {
    if (own->kind() == Kind::device) {
      fail<ValueError>("wrap_host: {} is the device's memory, not the host's; use wrap", host);
    }
    return adopt_address(context, host, bytes);
  }
  if (context.hardware().svm == Svm::system) {
    return std::make_unique<Block>(
        std::make_shared<Storage>(context, Kind::host, bytes, Form::system_svm, host, false), 0,
        bits_of(host));
  }
  // Two buffers over the same bytes would each have a copy of their own.
  const std::scoped_lock lock(context.sharing_mutex);
  auto storage = context.host_ranges.find(host, bytes);
  if (!storage) storage = buffer_over(context, host, bytes, is_writable);
  const std::int64_t offset = offset_in(*storage, storage->host(), host, bytes);
  if (offset < 0) {
    fail<ValueError>(
        "wrap_host: the {} bytes at {} partly overlap memory that is wrapped already, which OpenCL "
        "forbids; wrap the whole once, and take views of it",
        bytes, host);
  }
  if (is_writable && !storage->is_writable()) {
    fail<ValueError>("wrap_host: the memory at {} is wrapped as read-only; drop that array first",
                     host);
  }
  const std::uintptr_t skew = bits_of(storage->host());
  return std::make_unique<Block>(std::move(storage), offset, skew);
}

}  // namespace kiln::opencl
