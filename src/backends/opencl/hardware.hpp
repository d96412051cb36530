// Lists the devices of every platform, with what they can do.
#pragma once

#include <string>
#include <vector>

#include "backends/opencl/api.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

struct Hardware {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  std::string platform_name;
  backend::Description description;
  /// Whether a `backend::Memory` is an SVM pointer rather than a `cl_mem`.
  bool uses_svm = false;
  std::string build_options;
};

/// The devices that can run kiln's kernels, GPUs first. Throws `DeviceError` if there are none.
std::vector<Hardware> find_hardware();

}  // namespace kiln::opencl
