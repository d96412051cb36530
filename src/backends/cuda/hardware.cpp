// Queries the driver's devices.
#include "backends/cuda/hardware.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/format.hpp"

namespace kiln::cuda {
namespace {

constexpr int preferred_group_size = 256;
/// What every driver allows; some allow more.
constexpr int argument_bytes = 4096;
constexpr int static_shared_bytes = 48 << 10;

template <class Pointer, class... Arguments>
void query(const Driver& driver, const Function<Pointer>& function, Arguments... arguments) {
  const CUresult status = function.call(arguments...);
  if (status == CUDA_SUCCESS) return;
  fail<DeviceError>("{} failed with {}", function.name, driver.describe(status));
}

int attribute(const Driver& driver, CUdevice device, CUdevice_attribute name) {
  int value = 0;
  query(driver, driver.device_attribute, &value, name, device);
  return value;
}

codegen::Target target_of(const Driver& driver, CUdevice device) {
  const auto get = [&](CUdevice_attribute name) { return attribute(driver, device, name); };
  const auto group_size = static_cast<unsigned>(
      std::min(preferred_group_size, get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)));
  return {.dialect = codegen::Dialect::cuda,
          .has_float64 = true,
          .argument_bytes = argument_bytes,
          .has_fma = true,
          .cache_bytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .group_size = static_cast<int>(std::bit_floor(group_size)),
          .compute_units = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .resident_items = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .warp_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
          .local_bytes =
              std::min(static_shared_bytes, get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK))};
}

backend::Limits limits_of(const Driver& driver, CUdevice device) {
  const auto get = [&](CUdevice_attribute name) { return attribute(driver, device, name); };
  return {
      .group_size = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .local_bytes = std::max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                              get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
      .group_extents = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .groups = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                 get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)}};
}

std::array<backend::Extents, 3> largest_textures(const Driver& driver, CUdevice device) {
  const auto get = [&](CUdevice_attribute name) { return attribute(driver, device, name); };
  return {{{get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH), 1, 1},
           {get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH),
            get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT), 1},
           {get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
            get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
            get(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH)}}};
}

Hardware inspect(const Driver& driver, int ordinal) {
  CUdevice device = 0;
  query(driver, driver.device, &device, ordinal);
  std::array<char, 256> name{};
  query(driver, driver.device_name, name.data(), static_cast<int>(name.size() - 1), device);
  std::size_t memory_bytes = 0;
  query(driver, driver.device_memory, &memory_bytes, device);
  const auto get = [&](CUdevice_attribute name) { return attribute(driver, device, name); };
  const int major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {
      .device = device,
      .ordinal = ordinal,
      .architecture = (major * 10) + minor,
      .shares_managed_memory = get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0,
      .largest_pitch = get(CU_DEVICE_ATTRIBUTE_MAX_PITCH),
      .description = {.name = name.data(),
                      .target = target_of(driver, device),
                      .is_gpu = true,
                      .has_unified_memory = true,
                      .has_addresses = true,
                      .reaches_host_memory = get(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0,
                      .widest_fill = 4,
                      .memory_bytes = static_cast<std::int64_t>(memory_bytes),
                      .limits = limits_of(driver, device),
                      .largest_textures = largest_textures(driver, device)}};
}

}  // namespace

std::vector<Hardware> find_hardware(const Driver& driver) {
  int count = 0;
  query(driver, driver.device_count, &count);
  if (count <= 0) {
    fail<DeviceError>("the driver finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES");
  }
  std::vector<Hardware> found;
  found.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) found.push_back(inspect(driver, ordinal));
  return found;
}

bool are_peers(const Driver& driver, const Hardware& first, const Hardware& second) {
  const auto reaches = [&](CUdevice from, CUdevice to) {
    int is_possible = 0;
    query(driver, driver.can_reach_peer, &is_possible, from, to);
    return is_possible != 0;
  };
  return first.device == second.device ||
         (reaches(first.device, second.device) && reaches(second.device, first.device));
}

}  // namespace kiln::cuda
