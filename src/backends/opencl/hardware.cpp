// Queries platforms and devices, without creating a context.
#include "backends/opencl/hardware.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "core/format.hpp"

namespace kiln::opencl {
namespace {

constexpr std::size_t preferred_group_size = 256;

/// Zero if the device's version of OpenCL does not know the property.
template <class T>
T property(cl_device_id device, cl_device_info name) {
  T value{};
  return clGetDeviceInfo(device, name, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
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

/// Null for a usable device.
const char* obstacle(cl_device_id device) {
  if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) return "is unavailable";
  if (property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "has no compiler";
  if (property<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE) return "is big-endian";
  if (text_property(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      text_property(device, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") == std::string::npos) {
    return "has no 64-bit integers";
  }
  return nullptr;
}

int group_size(cl_device_id device) {
  std::size_t size =
      std::min(preferred_group_size, property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  std::vector<std::size_t> per_axis(property<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  if (!per_axis.empty() &&
      clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, per_axis.size() * sizeof(std::size_t),
                      per_axis.data(), nullptr) == CL_SUCCESS) {
    size = std::min(size, per_axis.front());
  }
  return static_cast<int>(std::bit_floor(std::max<std::size_t>(size, 1)));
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
          .argument_bytes = static_cast<int>(argument_bytes),
          .has_fma = has_float_feature(device, CL_FP_FMA),
          .cache_bytes = size_property(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
          .group_size = group_size(device),
          .compute_units = static_cast<int>(property<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .local_bytes = size_property(device, CL_DEVICE_LOCAL_MEM_SIZE)};
}

bool uses_svm(cl_device_id device) {
  // Not a setting: it lets the tests reach the path for plain buffers on a device that has SVM.
  if (std::getenv("KILN_INTERNAL_OPENCL_NO_SVM") != nullptr) return false;
  // Some 1.x drivers answer the query below, though they lack the calls.
  if (text_property(device, CL_DEVICE_VERSION).starts_with("OpenCL 1.")) return false;
  return (property<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES) &
          CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0;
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
  return {.platform = platform,
          .device = device,
          .platform_name = platform_name,
          .description = {.name = name,
                          .target = target_of(device),
                          .is_gpu = is_gpu,
                          .memory_bytes = size_property(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                          .largest_allocation = size_property(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                          .compiler = compiler},
          .uses_svm = uses_svm(device),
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
