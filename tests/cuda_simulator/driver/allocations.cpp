// The calls that allocate and free: device, managed and pinned memory, and each device's pool.
#include <algorithm>
#include <fstream>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

using Kind = Allocation::Kind;

bool is_pooled(const Allocation& allocation) {
  return allocation.users == &device_at(allocation.device).pool.users;
}

Allocation& allocate(Allocation wanted) {
  Device& device = device_at(wanted.device);
  require(wanted.bytes > 0, "the size is zero");
  require(
      wanted.kind != Kind::device || wanted.bytes <= device.model->memory_bytes - device.used_bytes,
      "the device is full", CUDA_ERROR_OUT_OF_MEMORY);
  Allocation& allocation = map_allocation(wanted);
  if (allocation.kind == Kind::device) device.used_bytes += allocation.bytes;
  if (is_pooled(allocation)) device.pool.used_bytes += allocation.bytes;
  return *(machine().allocations[allocation.address] = &allocation);
}

/// Takes the allocation off the books, and leaves its pages to the caller.
Allocation& retire(Allocation& allocation) {
  Device& device = device_at(allocation.device);
  if (allocation.kind == Kind::device) device.used_bytes -= allocation.bytes;
  if (is_pooled(allocation)) device.pool.used_bytes -= allocation.bytes;
  machine().allocations.erase(allocation.address);
  return allocation;
}

/// Managed memory counts as the device's.
Allocation& allocation_at(std::uintptr_t address, Kind kind) {
  const auto found = machine().allocations.find(address);
  require(
      found != machine().allocations.end() &&
          (found->second->is_on_host() ? found->second->kind : Kind::device) == kind,
      "no such allocation starts there, or it has been freed",
      kind == Kind::registered ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE);
  if (kind == Kind::device) require_current(&device_at(found->second->device));
  return *found->second;
}

/// Whether the process may write all these bytes.
bool is_writable(std::uintptr_t address, std::size_t bytes) {
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  for (std::string rest; (maps >> std::hex >> start).ignore() >> end && std::getline(maps, rest);) {
    if (start < address + bytes && address < end && rest.at(2) != 'w') return false;
  }
  return true;
}

Device& with_pool(Device& device) {
  require(device.model->has_pools, "the device has no pools", CUDA_ERROR_NOT_SUPPORTED);
  return device;
}

CUmemoryPool pool_of(Device& device) { return reinterpret_cast<CUmemoryPool>(&device.pool); }

Device& owner_of(CUmemoryPool pool) {
  for (Device& device : machine().devices) {
    if (pool_of(device) == pool) return device;
  }
  fail(CUDA_ERROR_INVALID_VALUE, "the pool is unknown");
}

CUdeviceptr allocate_in_order(Device& device, std::size_t bytes, CUstream handle) {
  const auto stream = stream_of(handle);
  Allocation& allocation = allocate({.bytes = bytes,
                                     .device = device.ordinal,
                                     .users = &device.pool.users,
                                     .state = Allocation::State::promised});
  stream->enqueue([&allocation] {
    require(allocation.state == Allocation::State::promised,
            "memory is freed before its stream has allocated it", CUDA_ERROR_ILLEGAL_ADDRESS);
    allocation.state = Allocation::State::live;
  });
  return allocation.address;
}

void* allocate_pinned(std::size_t bytes) {
  const Allocation wanted{.bytes = bytes, .device = current_device().ordinal, .kind = Kind::pinned};
  return reinterpret_cast<void*>(allocate(wanted).address);
}

}  // namespace

void count_launches(Device& device, int change) {
  device.unfinished_launches += change;
  if (device.model->shares_managed_memory) return;
  for (const auto& [address, allocation] : machine().allocations) {
    if (allocation->kind != Kind::managed || allocation->device != device.ordinal) continue;
    set_exposed(*allocation, device.unfinished_launches == 0);
  }
}

void free_allocations_of(Device& device) {
  for (const auto& [address, allocation] : std::map(machine().allocations)) {
    if (allocation->device == device.ordinal) unmap_allocation(retire(*allocation));
  }
}

}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, Needs::context, [&] {
    output(total) = current_device().model->memory_bytes;
    output(free) = *total - current_device().used_bytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return call(__func__, Needs::context, [&] {
    const Device& device = current_device();
    CUdeviceptr& result = output(address);
    result = allocate({.bytes = bytes, .device = device.ordinal, .users = &device.users}).address;
  });
}

// It may wait for the device, so a program cannot count on that.
CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, Needs::context, [&] {
    if (address != 0) unmap_allocation(retire(allocation_at(address, Kind::device)));
  });
}

CUresult cuMemAllocHost(void** pointer, std::size_t bytes) {
  return call(__func__, Needs::context, [&] { output(pointer) = allocate_pinned(bytes); });
}

CUresult cuMemHostAlloc(void** pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED, "the flags are unknown");
    output(pointer) = allocate_pinned(bytes);
  });
}

CUresult cuMemFreeHost(void* pointer) {
  return call(__func__, Needs::context, [&] {
    unmap_allocation(
        retire(allocation_at(reinterpret_cast<std::uintptr_t>(pointer), Kind::pinned)));
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    require(flags == CU_MEM_ATTACH_GLOBAL, "only global attachment is simulated",
            CUDA_ERROR_NOT_SUPPORTED);
    Device& device = current_device();
    CUdeviceptr& result = output(address);
    require(bytes <= 2 * device.model->memory_bytes, "the host is full", CUDA_ERROR_OUT_OF_MEMORY);
    result = allocate({.bytes = bytes, .device = device.ordinal, .kind = Kind::managed}).address;
    count_launches(device, 0);
  });
}

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    const bool is_read_only = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
    require(pointer != nullptr && bytes > 0, "the range is empty");
    require(registration_in(address, bytes) == nullptr, "the range overlaps a registered one",
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    require(allocation_near(address) == nullptr, "the memory is the driver's own");
    require(is_read_only || is_writable(address, bytes), "the memory is mapped read-only");
    allocate({.address = address,
              .bytes = bytes,
              .device = current_device().ordinal,
              .kind = Kind::registered,
              .is_read_only = is_read_only});
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return call(__func__, Needs::context, [&] {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    unmap_allocation(retire(allocation_at(address, Kind::registered)));
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    const auto host = reinterpret_cast<std::uintptr_t>(pointer);
    const Allocation* allocation = allocation_near(host);
    require(flags == 0, "the flags must be 0");
    require(allocation != nullptr && allocation->is_on_host() && allocation->covers(host, 1) &&
                allocation->state == Allocation::State::live,
            "the memory is not pinned");
    output(address) = host;
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return call(__func__, Needs::context, [&] {
    output(address) = allocate_in_order(with_pool(current_device()), bytes, stream);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return call(__func__, Needs::context,
              [&] { output(address) = allocate_in_order(owner_of(pool), bytes, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return call(__func__, Needs::context, [&] {
    with_pool(current_device());
    const auto stream = stream_of(handle);
    Allocation& allocation = retire(allocation_at(address, Kind::device));
    stream->enqueue([&allocation] { unmap_allocation(allocation); });
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return call(__func__, Needs::health,
              [&] { output(pool) = pool_of(with_pool(device_at(device))); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call(__func__, Needs::health, [&] {
    require(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, "the attribute is not simulated",
            CUDA_ERROR_NOT_SUPPORTED);
    owner_of(pool).pool.release_threshold = output(static_cast<cuuint64_t*>(value));
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  return call(__func__, Needs::health, [&] {
    const Pool& pool = owner_of(handle).pool;
    cuuint64_t& result = output(static_cast<cuuint64_t*>(value));
    switch (attribute) {
      case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: result = pool.release_threshold; break;
      case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
      case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: result = pool.used_bytes; break;
      default: fail(CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated");
    }
  });
}

// A simulated pool keeps nothing back.
CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t /*bytes*/) {
  return call(__func__, Needs::health, [&] { owner_of(pool); });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* list, std::size_t count) {
  return call(__func__, Needs::health, [&] {
    Device& owner = owner_of(pool);
    for (const CUmemAccessDesc& access : std::span(list, count)) {
      require(access.location.type == CU_MEM_LOCATION_TYPE_DEVICE, "the location is not a device");
      const Device& user = device_at(access.location.id);
      const bool grants = access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
      require(&user == &owner ? grants : user.model->has_peers && owner.model->has_peers,
              "that device's access cannot be changed", CUDA_ERROR_INVALID_DEVICE);
      owner.pool.users = grants ? owner.pool.users | user.bit() : owner.pool.users & ~user.bit();
    }
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
