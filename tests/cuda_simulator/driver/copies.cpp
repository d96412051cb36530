// Copies and fills, each of which reads and writes as late as it is allowed to.
#include <algorithm>
#include <cstring>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

/// One side of a copy. It has no allocation if it is pageable memory.
struct Range {
  std::uintptr_t address;
  std::size_t bytes;
  Allocation* allocation;

  bool is_on_device() const { return allocation != nullptr && !allocation->is_pinned; }

  void* open(MemoryWindow& window) const {
    if (allocation != nullptr) window.open(*allocation, address, bytes);
    return reinterpret_cast<void*>(address);
  }
};

Range any_range(std::uintptr_t address, std::size_t bytes) {
  if (bytes == 0) return {address, 0, nullptr};
  require(address != 0, "an address is null");
  Allocation* allocation = allocation_near(address);
  if (allocation != nullptr) {
    require(machine().allocations.contains(allocation->address), "the memory has been freed");
    require(allocation->covers(address, bytes), "the range is not inside its allocation");
  }
  return {address, bytes, allocation};
}

Range device_range(CUdeviceptr address, std::size_t bytes) {
  const Range range = any_range(address, bytes);
  require(bytes == 0 || range.allocation != nullptr, "the address is not a device's");
  return range;
}

Range host_range(const void* pointer, std::size_t bytes) {
  const Range range = any_range(reinterpret_cast<std::uintptr_t>(pointer), bytes);
  require(!range.is_on_device(), "the address is not the host's");
  return range;
}

Range range_in(CUcontext context, CUdeviceptr address, std::size_t bytes) {
  const Range range = device_range(address, bytes);
  require(bytes == 0 || range.allocation->device == device_of(context).ordinal,
          "the memory does not belong to its context", CUDA_ERROR_INVALID_CONTEXT);
  return range;
}

void transfer(const Range& to, const Range& from) {
  MemoryWindow window;
  if (to.bytes > 0) std::memcpy(to.open(window), from.open(window), to.bytes);
}

void copy_async(const Range& to, const Range& from, CUstream stream) {
  require(to.address >= from.address + from.bytes || from.address >= to.address + to.bytes,
          "the source and the destination overlap");
  const Point end = stream_of(stream)->enqueue([=] { transfer(to, from); });
  if (to.bytes > 0 && !to.is_on_device() && !from.is_on_device()) end.reach();
}

/// On the legacy stream. It returns before the data has reached a device, unless from pinned
/// memory.
void copy(const Range& to, const Range& from) {
  const auto stream = stream_of(nullptr);
  if (to.is_on_device() && from.allocation == nullptr) {
    stream->enqueue(nullptr).reach();
    const std::string staged(reinterpret_cast<const char*>(from.address), from.bytes);
    stream->enqueue([=] { transfer(to, host_range(staged.data(), staged.size())); });
    return;
  }
  copy_async(to, from, nullptr);
  if (!to.is_on_device() || !from.is_on_device()) stream->end().reach();
}

template <class T>
void fill(CUdeviceptr address, T value, std::size_t count, CUstream stream) {
  require(address % sizeof(T) == 0, "the address is not aligned to the width");
  require(count <= SIZE_MAX / sizeof(T), "the count is too large");
  const Range range = device_range(address, count * sizeof(T));
  stream_of(stream)->enqueue([=] {
    MemoryWindow window;
    std::fill_n(static_cast<T*>(range.open(window)), count, value);
  });
}

}  // namespace
}  // namespace kiln::simulator

using namespace kiln::simulator;
using std::size_t;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return call(__func__, Needs::context,
              [&] { copy(any_range(to, bytes), any_range(from, bytes)); });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return call(__func__, Needs::context,
              [&] { copy(device_range(to, bytes), host_range(from, bytes)); });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return call(__func__, Needs::context,
              [&] { copy(host_range(to, bytes), device_range(from, bytes)); });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return call(__func__, Needs::context,
              [&] { copy(device_range(to, bytes), device_range(from, bytes)); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call(__func__, Needs::context,
              [&] { copy_async(any_range(to, bytes), any_range(from, bytes), stream); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return call(__func__, Needs::context,
              [&] { copy_async(device_range(to, bytes), host_range(from, bytes), stream); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call(__func__, Needs::context,
              [&] { copy_async(host_range(to, bytes), device_range(from, bytes), stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return call(__func__, Needs::context,
              [&] { copy_async(device_range(to, bytes), device_range(from, bytes), stream); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                           CUcontext from_context, size_t bytes, CUstream stream) {
  return call(__func__, Needs::context, [&] {
    copy_async(range_in(to_context, to, bytes), range_in(from_context, from, bytes), stream);
  });
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t count) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, nullptr); });
}

CUresult cuMemsetD16(CUdeviceptr address, unsigned short value, size_t count) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, nullptr); });
}

CUresult cuMemsetD32(CUdeviceptr address, unsigned value, size_t count) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, nullptr); });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, stream); });
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count,
                          CUstream stream) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return call(__func__, Needs::context, [&] { fill(address, value, count, stream); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
