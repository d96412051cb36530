// Queries platforms and devices, without creating a context.
#include "backends/opencl/hardware.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/format.hpp"

namespace kiln::opencl {
namespace {

constexpr std::size_t preferred_group_size = 256;
constexpr int widest_fill = 64;

/// Zero if the device's version of OpenCL does not know the property.
template <class T>
T property(cl_device_id device, cl_device_info name) {
  return query_value<T>(clGetDeviceInfo, device, name);
}

std::int64_t size_property(cl_device_id device, cl_device_info name) {
  return static_cast<std::int64_t>(property<cl_ulong>(device, name));
}

std::string text_property(cl_device_id device, cl_device_info name) {
  return query_text(clGetDeviceInfo, device, name);
}

/// What a `clGet…IDs` function lists; nothing if it fails, which is how it says "none".
template <class Id, class Query, class... Arguments>
std::vector<Id> list(Query query, Arguments... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (query(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

bool has_extension(cl_device_id device, const char* name) {
  return text_property(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

/// Null for a usable device.
const char* obstacle(cl_device_id device) {
  if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return "is unavailable";
  if (property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "has no compiler";
  // Its driver lacks the calls for fills, markers and images, and the loader would jump to null.
  const std::string version = text_property(device, CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1")) {
    return "is older than OpenCL 1.2";
  }
  if (property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return "is big-endian";
  if (text_property(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      !has_extension(device, "cles_khr_int64")) {
    return "has no 64-bit integers";
  }
  return nullptr;
}

backend::Limits limits_of(cl_device_id device) {
  const auto items =
      static_cast<std::int64_t>(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  backend::Limits limits{.group_size = std::max<std::int64_t>(items, 1),
                         .local_bytes = size_property(device, CL_DEVICE_LOCAL_MEM_SIZE)};
  std::vector<std::size_t> per_axis(
      std::max(3U, property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)));
  const cl_int status =
      clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, per_axis.size() * sizeof(std::size_t),
                      per_axis.data(), nullptr);
  for (int axis = 0; axis < 3; ++axis) {
    const auto extent = status == CL_SUCCESS ? static_cast<std::int64_t>(per_axis[axis]) : items;
    limits.group_extents[axis] = std::clamp<std::int64_t>(extent, 1, limits.group_size);
    // OpenCL states no limit, and drivers count groups in 32 bits.
    limits.groups[axis] = std::numeric_limits<std::int32_t>::max();
  }
  return limits;
}

std::array<backend::Extents, 3> largest_textures(cl_device_id device) {
  if (property<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE) return {};
  const auto get = [&](cl_device_info name) {
    return static_cast<std::int64_t>(property<std::size_t>(device, name));
  };
  return {{{get(CL_DEVICE_IMAGE2D_MAX_WIDTH), 1, 1},
           {get(CL_DEVICE_IMAGE2D_MAX_WIDTH), get(CL_DEVICE_IMAGE2D_MAX_HEIGHT), 1},
           {get(CL_DEVICE_IMAGE3D_MAX_WIDTH), get(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
            get(CL_DEVICE_IMAGE3D_MAX_DEPTH)}}};
}

int group_size(cl_device_id device) {
  const auto width = static_cast<std::size_t>(limits_of(device).group_extents[0]);
  return static_cast<int>(std::bit_floor(std::min(preferred_group_size, width)));
}

bool has_float_feature(cl_device_id device, cl_device_fp_config feature) {
  return (property<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & feature) != 0;
}

codegen::Target target_of(cl_device_id device) {
  const std::size_t argument_bytes =
      std::min(property<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE),
               backend::max_arguments * sizeof(cl_ulong));
  return {.dialect = codegen::Dialect::opencl,
          .has_float64 = property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
          .has_wide_atomics = has_extension(device, "cl_khr_int64_base_atomics") &&
                              has_extension(device, "cl_khr_int64_extended_atomics"),
          .argument_bytes = static_cast<int>(argument_bytes),
          .has_fma = has_float_feature(device, CL_FP_FMA),
          .cache_bytes = size_property(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
          .group_size = group_size(device),
          .compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .local_bytes = size_property(device, CL_DEVICE_LOCAL_MEM_SIZE)};
}

Svm svm_of(cl_device_id device) {
  // Not a setting: it lets the tests reach the path for plain buffers on a device that has SVM.
  if (std::getenv("KILN_INTERNAL_OPENCL_NO_SVM") != nullptr) return Svm::none;
  // Some 1.x drivers answer the query below, though they lack the calls.
  if (text_property(device, CL_DEVICE_VERSION).starts_with("OpenCL 1.")) return Svm::none;
  const auto abilities = property<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  if ((abilities & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) == 0) return Svm::none;
  if ((abilities & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0) return Svm::coarse;
  return (abilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) == 0 ? Svm::fine : Svm::system;
}

Hardware inspect(cl_platform_id platform, cl_device_id device) {
  // Some drivers print their warnings on the program's own stderr.
  std::string options = "-w";
  if (has_float_feature(device, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  const std::string name = text_property(device, CL_DEVICE_NAME);
  const std::string platform_name = query_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const std::string compiler = fmt::format(
      "{}\n{}\n{}\n{}\n{}\n{}", platform_name,
      query_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), name,
      text_property(device, CL_DEVICE_VERSION), text_property(device, CL_DRIVER_VERSION), options);
  // A simulator claims to be every type at once.
  const auto type = property<cl_device_type>(device, CL_DEVICE_TYPE);
  const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
  const Svm svm = svm_of(device);
  const auto alignment_bits = property<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
  return {.platform = platform,
          .device = device,
          .platform_name = platform_name,
          .description = {.name = name,
                          .target = target_of(device),
                          .is_gpu = is_gpu,
                          .has_unified_memory = svm != Svm::none,
                          .has_addresses = svm != Svm::none,
                          .reaches_host_memory = svm == Svm::system,
                          .widest_fill = widest_fill,
                          .memory_bytes = size_property(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                          .largest_allocation = size_property(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                          .limits = limits_of(device),
                          .largest_textures = largest_textures(device),
                          .compiler = compiler},
          .svm = svm,
          .sub_buffer_alignment = std::max(alignment_bits / 8, 1U),
          .build_options = options};
}

}  // namespace

std::vector<Hardware> find_hardware() {
  check_not_forked();
  const auto platforms = list<cl_platform_id>(clGetPlatformIDs);
  if (platforms.empty()) {
    fail<DeviceError>("no OpenCL driver is installed; install the GPU's own, or pocl-opencl-icd");
  }
  const auto is_gpu = [](const Hardware& one) { return one.description.is_gpu; };
  std::vector<Hardware> found;
  std::string obstacles;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : list<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      if (const char* reason = obstacle(device)) {
        obstacles += fmt::format("; {} {}", text_property(device, CL_DEVICE_NAME), reason);
      } else {
        Hardware hardware = inspect(platform, device);
        const auto place = is_gpu(hardware) ? std::ranges::find_if_not(found, is_gpu) : found.end();
        found.insert(place, std::move(hardware));
      }
    }
  }
  if (found.empty()) fail<DeviceError>("no OpenCL driver has a usable device{}", obstacles);
  return found;
}

}  // namespace kiln::opencl
