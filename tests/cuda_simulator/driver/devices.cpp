// The devices on offer, and the calls that list and describe them.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

// Few multiprocessors keep grids small. The last device is newer than NVRTC, so it takes only PTX.
constexpr std::array<Model, 4> models{{
    // architecture, multiprocessors, memory, shared memory, pools, peers, pageable, managed
    {90, 4, 8192 * mebibyte, 227 << 10, true, true, false, true},
    {86, 3, 2048 * mebibyte, 99 << 10, true, true, true, true},
    {75, 1, 256 * mebibyte, 64 << 10, false, false, false, false},
    {990, 2, 1024 * mebibyte, 99 << 10, true, false, false, true},
}};

/// As in CUDA, the list ends at the first entry that names no device.
std::vector<Device> visible_devices() {
  const char* setting = std::getenv("CUDA_VISIBLE_DEVICES");
  std::istringstream list(setting == nullptr ? "0,1,2,3" : setting);
  std::vector<Device> devices;
  for (std::size_t index = 0; list >> index && index < models.size(); list.ignore()) {
    Device& device = devices.emplace_back(Device{static_cast<int>(devices.size()), &models[index]});
    device.users = device.pool.users = device.bit();
  }
  return devices;
}

int attribute_of(const Device& device, CUdevice_attribute attribute) {
  const Model& model = *device.model;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return model.architecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return model.architecture % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return model.multiprocessors;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return max_block_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return max_block_depth;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return max_grid_width;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return max_grid_height;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 16;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return default_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return model.shared_bytes_opt_in;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 4 << 20;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device.ordinal + 1;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return static_cast<int>(model.has_pools);
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return static_cast<int>(model.reaches_pageable_memory);
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
      return static_cast<int>(model.shares_managed_memory);
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return max_pitch;
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH: return max_texture_extents[0];
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT: return max_texture_extents[1];
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT:
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH: return max_texture_extents[2];
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return 1;
    default:
      require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "there is no such attribute");
      return 0;  // An ability that is not simulated is absent.
  }
}

}  // namespace

int driver_version() {
  const char* setting = std::getenv("KILN_SIMULATOR_DRIVER_VERSION");
  return setting == nullptr ? CUDA_VERSION : std::stoi(setting);
}

Device& device_at(CUdevice ordinal) {
  require(ordinal >= 0 && ordinal < std::ssize(machine().devices), "there is no such device",
          CUDA_ERROR_INVALID_DEVICE);
  return machine().devices[ordinal];
}

}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned flags) {
  return call(__func__, Needs::nothing, [&] {
    require(flags == 0, "the flags must be 0");
    if (machine().devices.empty()) machine().devices = visible_devices();
    require(!machine().devices.empty(), "no device is visible", CUDA_ERROR_NO_DEVICE);
  });
}

CUresult cuDriverGetVersion(int* version) {
  return call(__func__, Needs::nothing, [&] { output(version) = driver_version(); });
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, Needs::initialization,
              [&] { output(count) = static_cast<int>(machine().devices.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, Needs::initialization,
              [&] { output(device) = device_at(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return call(__func__, Needs::initialization, [&] {
    require(size > 0, "there is no room for the name");
    const int architecture = device_at(device).model->architecture;
    *fmt::format_to_n(&output(name), size - 1, "Simulated sm_{} (not a GPU)", architecture).out = 0;
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return call(__func__, Needs::initialization,
              [&] { output(bytes) = device_at(device).model->memory_bytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call(__func__, Needs::initialization,
              [&] { output(value) = attribute_of(device_at(device), attribute); });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return call(__func__, Needs::initialization, [&] {
    const bool both = device_at(device).model->has_peers && device_at(peer).model->has_peers;
    output(can) = static_cast<int>(both && device != peer);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
