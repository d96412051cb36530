// The calls that tell what an address is.
#include <cstring>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

/// Null unless the address is in memory that the program has not freed.
const Allocation* allocation_of(CUdeviceptr address) {
  const Allocation* allocation = allocation_near(address);
  const bool is_live = allocation != nullptr && machine().allocations.contains(allocation->address);
  return is_live && allocation->covers(address, 1) ? allocation : nullptr;
}

/// Gives zero for an address that is in no allocation.
void describe(CUdeviceptr address, CUpointer_attribute attribute, void* result) {
  const Allocation* found = allocation_of(address);
  const Allocation allocation = found == nullptr ? Allocation{} : *found;
  const auto put = [&](auto value) {
    if (found == nullptr) value = {};
    std::memcpy(&output(static_cast<char*>(result)), &value, sizeof value);
  };
  Device& device = device_at(allocation.device);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(allocation.users == &device.pool.users
                     ? 0
                     : reinterpret_cast<std::uintptr_t>(device.context()));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(allocation.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return put(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(allocation.kind == Allocation::Kind::device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(static_cast<unsigned>(allocation.kind == Allocation::Kind::managed));
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return put(allocation.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put(allocation.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return put(allocation.bytes);
    default: fail(CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated");
  }
}

}  // namespace
}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr address) {
  return call(__func__, Needs::initialization, [&] {
    require(allocation_of(address) != nullptr, "the address is unknown");
    describe(address, attribute, result);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr address) {
  return call(__func__, Needs::initialization, [&] {
    for (unsigned i = 0; i < count; ++i) describe(address, attributes[i], results[i]);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
