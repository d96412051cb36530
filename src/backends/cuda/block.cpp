// Allocates memory, and asks the driver about memory that others allocated.
#include "backends/cuda/block.hpp"

#include <array>
#include <utility>

#include "core/format.hpp"

namespace kiln::cuda {
namespace {

using backend::Kind;
using Form = Block::Form;

/// All zero for an address that the driver does not know.
struct Attributes {
  unsigned type = 0;
  unsigned is_managed = 0;
  int ordinal = 0;
  CUcontext context = nullptr;
  void* host = nullptr;
  CUdeviceptr start = 0;
  std::size_t bytes = 0;

  bool is_known() const { return type != 0; }
  Kind kind() const {
    if (is_managed != 0) return Kind::unified;
    return type == CU_MEMORYTYPE_HOST ? Kind::host : Kind::device;
  }
  bool covers(const void* address, std::int64_t count) const {
    const CUdeviceptr offset = reinterpret_cast<CUdeviceptr>(address) - start;
    return is_known() && offset < bytes && std::cmp_less_equal(count, bytes - offset);
  }
};

Attributes attributes_of(const void* address) {
  Attributes found;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_HOST_POINTER,   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, names.size()> values{&found.type,
                                         &found.is_managed,
                                         &found.ordinal,
                                         static_cast<void*>(&found.context),
                                         static_cast<void*>(&found.host),
                                         &found.start,
                                         &found.bytes};
  const Driver& driver = Driver::instance();
  const CUresult status = driver.pointer_attributes.call(names.size(), names.data(), values.data(),
                                                         reinterpret_cast<CUdeviceptr>(address));
  if (status == CUDA_SUCCESS) return found;
  // The last is a forked process, which has no device memory.
  if (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_INVALID_CONTEXT ||
      status == CUDA_ERROR_NOT_INITIALIZED) {
    return {};
  }
  fail<DeviceError>("{} failed with {}", driver.pointer_attributes.name, driver.describe(status));
}

CUdeviceptr device_address(Context& context, void* host) {
  const Context::Scope scope(context);
  CUdeviceptr address = 0;
  context.call(context.driver().device_address, &address, host, 0U);
  return address;
}

std::unique_ptr<Block> lock(const std::shared_ptr<Context>& context, void* host, std::int64_t bytes,
                            bool is_writable) {
  const auto start = reinterpret_cast<std::uintptr_t>(host);
  PageLocks locks(context, start, bytes, is_writable);
  const CUdeviceptr address = device_address(*context, host);
  for (std::int64_t done = locks.bytes_before_edge(start, bytes); done < bytes;
       done += locks.bytes_before_edge(start + done, bytes - done)) {
    if (device_address(*context, static_cast<std::byte*>(host) + done) == address + done) continue;
    fail<ValueError>(
        "wrap_host: the {} bytes at {} partly overlap memory that is wrapped already, which this "
        "device cannot join; wrap the whole once, and take views of it",
        bytes, host);
  }
  return std::make_unique<Block>(context, Form::locked, address, host, false, std::move(locks));
}

/// Takes a range that lies in an allocation of the driver's.
std::unique_ptr<Block> borrow(const std::shared_ptr<Context>& context, const Hardware& hardware,
                              const Attributes& attributes, void* pointer, std::int64_t bytes) {
  const auto address = reinterpret_cast<CUdeviceptr>(pointer);
  if (attributes.kind() == Kind::device) {
    return std::make_unique<Block>(context, Form::device, address, nullptr, false);
  }
  if (attributes.kind() == Kind::unified) {
    const Form form = hardware.shares_managed_memory ? Form::managed : Form::exclusive_managed;
    return std::make_unique<Block>(context, form, address, pointer, false);
  }
  PageLocks locks(reinterpret_cast<std::uintptr_t>(attributes.host), bytes);
  return std::make_unique<Block>(context, Form::pinned, device_address(*context, attributes.host),
                                 attributes.host, false, std::move(locks));
}

}  // namespace

Block::Block(std::shared_ptr<Context> context, Form form, CUdeviceptr address, void* host,
             bool is_owned, PageLocks locks)
    : backend::Block(reinterpret_cast<void*>(address), alignment_of(address)),
      context_(std::move(context)),
      form_(form),
      is_owned_(is_owned),
      host_(static_cast<std::byte*>(host)),
      locks_(std::move(locks)) {}

// Neither call need wait for queued work, but the runtime has.
Block::~Block() {
  if (!is_owned_) return;
  if (form_ == Form::pinned) {
    context_->release(context_->driver().free_pinned, host_);
  } else {
    context_->release(context_->driver().free, reinterpret_cast<CUdeviceptr>(address()));
  }
}

std::byte* Block::map() {
  // The driver pages managed memory in, so once it has failed the host's access may crash.
  if (form_ == Form::managed) context_->check_usable();
  if (form_ == Form::exclusive_managed) {
    const Context::Scope scope(*context_);
    context_->call(context_->driver().synchronize_context);
  }
  return host_;
}

std::optional<backend::Allocation> identify(const Hardware& hardware, const void* address) {
  const Attributes attributes = attributes_of(address);
  if (!attributes.is_known() || attributes.ordinal != hardware.ordinal) return std::nullopt;
  return backend::Allocation{attributes.kind(), reinterpret_cast<void*>(attributes.start),
                             static_cast<std::int64_t>(attributes.bytes)};
}

std::unique_ptr<Block> allocate_block(const std::shared_ptr<Context>& context,
                                      const Hardware& hardware, std::int64_t bytes, Kind kind) {
  const Driver& driver = context->driver();
  const Context::Scope scope(*context);
  const auto has_room = [&](const auto& function, auto... arguments) {
    const CUresult status = function.call(arguments...);
    if (status != CUDA_ERROR_OUT_OF_MEMORY) context->check(status, function.name);
    return status == CUDA_SUCCESS;
  };
  CUdeviceptr address = 0;
  if (kind == Kind::device) {
    if (!has_room(driver.allocate, &address, bytes)) return nullptr;
    return std::make_unique<Block>(context, Form::device, address, nullptr, true);
  }
  // Elsewhere a kernel on any other array would make the host's access fault, so pinned memory
  // stands in.
  if (kind == Kind::unified && hardware.shares_managed_memory) {
    if (!has_room(driver.allocate_managed, &address, bytes, CU_MEM_ATTACH_GLOBAL)) return nullptr;
    return std::make_unique<Block>(context, Form::managed, address,
                                   reinterpret_cast<void*>(address), true);
  }
  void* host = nullptr;
  if (!has_room(driver.allocate_pinned, &host, bytes,
                CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)) {
    return nullptr;
  }
  // With unified addressing, which all 64-bit drivers have, the device uses the same address.
  return std::make_unique<Block>(context, Form::pinned, reinterpret_cast<CUdeviceptr>(host), host,
                                 true);
}

std::unique_ptr<Block> adopt_address(const std::shared_ptr<Context>& context,
                                     const Hardware& hardware, void* address, std::int64_t bytes) {
  context->check_usable();
  const Attributes attributes = attributes_of(address);
  const bool is_private = attributes.kind() == Kind::device;
  if (!attributes.covers(address, bytes) ||
      (is_private && attributes.ordinal != hardware.ordinal)) {
    fail<ValueError>("wrap: the {} bytes at {} are not in one allocation of {}", bytes, address,
                     context->id());
  }
  // Memory from a pool has no context.
  if (is_private && attributes.context != nullptr && attributes.context != context->handle()) {
    fail<ValueError>("wrap: {} belongs to another context of {}; allocate it in the primary one",
                     address, context->id());
  }
  return borrow(context, hardware, attributes, address, bytes);
}

std::unique_ptr<Block> share_host_memory(const std::shared_ptr<Context>& context,
                                         const Hardware& hardware, void* host, std::int64_t bytes,
                                         bool is_writable) {
  context->check_usable();
  const auto start = reinterpret_cast<std::uintptr_t>(host);
  // Held so that none is undone, and taken for the user's own, between the two questions.
  const PageLocks earlier(start, bytes);
  const Attributes attributes = attributes_of(host);
  if (attributes.is_known() && attributes.kind() == Kind::device) {
    fail<ValueError>("wrap_host: {} is a device's memory, not the host's; use wrap", host);
  }
  if (earlier.empty() && attributes.covers(host, bytes)) {
    return borrow(context, hardware, attributes, host, bytes);
  }
  if (hardware.description.reaches_host_memory) {
    return std::make_unique<Block>(context, Form::pageable, start, host, false);
  }
  return lock(context, host, bytes, is_writable);
}

}  // namespace kiln::cuda
