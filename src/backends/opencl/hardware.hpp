// Lists the devices of every platform, with what they can do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/opencl/api.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// How much shared virtual memory a device has. Each level includes those before it.
enum class Svm : std::uint8_t {
  none,
  coarse,  ///< The host must map it.
  fine,
  system,  ///< All the host's memory is shared.
};

struct Hardware {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  std::string platform_name;
  backend::Description description;
  Svm svm = Svm::none;
  std::int64_t sub_buffer_alignment = 1;  ///< In bytes.
  std::string build_options;
};

/// The devices that can run kiln's kernels, GPUs first. Throws `DeviceError` if there are none.
std::vector<Hardware> find_hardware();

}  // namespace kiln::opencl
