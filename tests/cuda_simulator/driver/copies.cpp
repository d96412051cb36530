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

  bool is_on_device() const { return allocation != nullptr && !allocation->is_on_host(); }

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
  } else {
    require(registration_in(address, bytes) == nullptr, "only part of the range is registered");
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
  require(range.allocation == nullptr || range.allocation->kind != Allocation::Kind::device,
          "the address is not the host's");
  return range;
}

Range range_in(CUcontext context, CUdeviceptr address, std::size_t bytes) {
  const Range range = device_range(address, bytes);
  require(bytes == 0 || range.allocation->device == device_of(context).ordinal,
          "the memory does not belong to its context", CUDA_ERROR_INVALID_CONTEXT);
  return range;
}

void require_writable(const Range& range) {
  require(range.allocation == nullptr || !range.allocation->is_read_only,
          "the memory is read-only");
}

void transfer(const Range& to, const Range& from) {
  MemoryWindow window;
  if (to.bytes > 0) std::memcpy(to.open(window), from.open(window), to.bytes);
}

void copy_async(const Range& to, const Range& from, CUstream stream) {
  require(to.address >= from.address + from.bytes || from.address >= to.address + to.bytes,
          "the source and the destination overlap");
  require_writable(to);
  const Point end = stream_of(stream)->enqueue([=] { transfer(to, from); });
  if (to.bytes > 0 && !to.is_on_device() && !from.is_on_device()) end.reach();
}

/// The bytes from the first row's start to the last row's end.
Range rows_range(CUmemorytype type, const void* host, CUdeviceptr device, std::size_t x,
                 std::size_t y, std::size_t pitch, const CUDA_MEMCPY2D& copy) {
  require(pitch >= x + copy.WidthInBytes && pitch <= max_pitch,
          "a pitch is too small or too large");
  const std::size_t offset = (y * pitch) + x;
  const std::size_t bytes = ((copy.Height - 1) * pitch) + copy.WidthInBytes;
  if (type == CU_MEMORYTYPE_HOST) return host_range(static_cast<const char*>(host) + offset, bytes);
  if (type == CU_MEMORYTYPE_DEVICE) return device_range(device + offset, bytes);
  require(type == CU_MEMORYTYPE_UNIFIED, "the type is not simulated", CUDA_ERROR_NOT_SUPPORTED);
  return any_range(device + offset, bytes);
}

void copy_rows(const CUDA_MEMCPY2D& copy, CUstream stream) {
  if (copy.WidthInBytes == 0 || copy.Height == 0) return;
  const Range to = rows_range(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstXInBytes,
                              copy.dstY, copy.dstPitch, copy);
  const Range from = rows_range(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcXInBytes,
                                copy.srcY, copy.srcPitch, copy);
  require_writable(to);
  const bool is_within =
      to.is_on_device() && from.is_on_device() && to.allocation->device == from.allocation->device;
  require(!is_within || (copy.dstPitch | copy.srcPitch) % 512 == 0,
          "within a device, a pitch is not one that cuMemAllocPitch gives");
  const Point end = stream_of(stream)->enqueue([=] {
    MemoryWindow window;
    auto* destination = static_cast<char*>(to.open(window));
    const auto* source = static_cast<const char*>(from.open(window));
    for (std::size_t row = 0; row < copy.Height; ++row) {
      std::memcpy(destination + (row * copy.dstPitch), source + (row * copy.srcPitch),
                  copy.WidthInBytes);
    }
  });
  if (!to.is_on_device() && !from.is_on_device()) end.reach();
}

void copy_into_array(const CUDA_MEMCPY3D& copy, CUstream stream) {
  require(copy.dstMemoryType == CU_MEMORYTYPE_ARRAY && copy.srcMemoryType == CU_MEMORYTYPE_UNIFIED,
          "only a copy from an address into an array is simulated", CUDA_ERROR_NOT_SUPPORTED);
  const Array& array = *machine().arrays.at(copy.dstArray);
  require_current(array.device);
  const std::array extents{copy.WidthInBytes / sizeof(float), copy.Height, copy.Depth};
  require(extents == array.texels->extents && copy.srcPitch == copy.WidthInBytes &&
              copy.srcHeight == copy.Height &&
              (copy.srcXInBytes | copy.srcY | copy.srcZ | copy.dstXInBytes | copy.dstY |
               copy.dstZ) == 0,
          "only a whole, contiguous copy is simulated", CUDA_ERROR_NOT_SUPPORTED);
  const Range from = any_range(copy.srcDevice, copy.WidthInBytes * copy.Height * copy.Depth);
  stream_of(stream)->enqueue([from, texels = array.texels] {
    require(!texels->values.empty(), "an array is used after it was destroyed",
            CUDA_ERROR_ILLEGAL_ADDRESS);
    MemoryWindow window;
    std::memcpy(texels->values.data(), from.open(window), from.bytes);
  });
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
  require_writable(range);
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

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return call(__func__, Needs::context, [&] { copy_rows(output(copy), stream); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return call(__func__, Needs::context, [&] { copy_into_array(output(copy), stream); });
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
