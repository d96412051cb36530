// The calls that load modules, describe their kernels and launch them.
#include <algorithm>
#include <bit>
#include <utility>

#include "driver/machine.hpp"
#include "execution/launch.hpp"

namespace kiln::simulator {
namespace {

/// A cubin suits its own major version, from its minor one on. PTX suits anything later.
void check_fits(const Image& image, const Model& model) {
  const bool same_major = image.architecture / 10 == model.architecture / 10;
  if (image.architecture > model.architecture || !(image.is_ptx || same_major)) {
    fail(image.is_ptx ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_NO_BINARY_FOR_GPU,
         "code for sm_{} cannot run on sm_{}", image.architecture, model.architecture);
  }
  require(!image.is_ptx || driver_version() >= CUDA_VERSION, "the PTX is newer than the driver",
          CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
}

/// Compiles before it takes the lock, so that other threads can go on.
CUresult load(const char* name, CUmodule* handle, const void* bytes) {
  std::optional<Image> image;
  std::map<std::string, HostKernel> kernels;
  std::exception_ptr error;
  try {
    require(bytes != nullptr, "the image is null");
    image = detach(static_cast<const char*>(bytes));
    require(image.has_value(), "the image is damaged, or is not from the simulator's NVRTC",
            CUDA_ERROR_INVALID_IMAGE);
    kernels = compile_for_host(*image);
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  return call(name, Needs::context, [&] {
    if (error) std::rethrow_exception(error);
    Device& device = current_device();
    check_fits(*image, *device.model);
    CUmodule& result = output(handle);
    result = machine().modules.add({&device, std::move(kernels)});
    Module& module = *machine().modules.at(result);
    for (const auto& [kernel_name, kernel] : module.kernels) {
      const int spare = default_shared_bytes - static_cast<int>(kernel.shared_memory.size());
      module.functions[kernel_name] =
          machine().functions.add({&device, &kernel, image->architecture, std::max(spare, 0)});
    }
  });
}

Module& module_of(CUmodule handle) {
  Module& module = *machine().modules.at(handle);
  require_current(module.device);
  return module;
}

Function& function_of(CUfunction handle) {
  Function& function = *machine().functions.at(handle);
  require_current(function.device);
  return function;
}

int attribute_of(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return static_cast<int>(function.kernel->max_threads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return static_cast<int>(function.kernel->shared_memory.size());
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return function.max_dynamic_shared_bytes;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return function.architecture;
    default: fail(CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated");
  }
}

void check_limits(const Function& function, Extent grid, Extent block, unsigned shared_bytes) {
  require(grid.x > 0 && grid.y > 0 && grid.z > 0 && block.x > 0 && block.y > 0 && block.z > 0,
          "the grid or the block is empty");
  require(grid.x <= max_grid_width && std::max(grid.y, grid.z) <= max_grid_height,
          "the grid is too large");
  require(std::max(block.x, block.y) <= max_block_threads && block.z <= max_block_depth &&
              block.count() <= max_block_threads,
          "the block is too large");
  require(block.count() <= function.kernel->max_threads, "the block exceeds the launch bounds");
  require(std::cmp_less_equal(shared_bytes, function.max_dynamic_shared_bytes),
          "there is too much dynamic shared memory");
}

std::vector<std::string> copy_arguments(const HostKernel& kernel, void* const* pointers) {
  std::vector<std::string> arguments;
  for (const std::size_t size : kernel.parameter_sizes) {
    require(pointers != nullptr && *pointers != nullptr, "an argument is missing");
    arguments.emplace_back(static_cast<const char*>(*pointers++), size);
  }
  return arguments;
}

}  // namespace
}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return load(__func__, module, image);
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*option_count*/,
                            CUjit_option* /*options*/, void** /*values*/) {
  return load(__func__, module, image);
}

// Nothing promises that it waits for the module's launches.
CUresult cuModuleUnload(CUmodule module) {
  return call(__func__, Needs::context, [&] {
    for (const auto& [name, handle] : module_of(module).functions)
      machine().functions.erase(handle);
    machine().modules.erase(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call(__func__, Needs::context, [&] {
    const auto& functions = module_of(module).functions;
    require(name != nullptr, "the name is null");
    require(functions.contains(name), "the module has no such kernel", CUDA_ERROR_NOT_FOUND);
    output(function) = functions.at(name);
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call(__func__, Needs::context,
              [&] { output(value) = attribute_of(function_of(function), attribute); });
}

CUresult cuFuncGetParamInfo(CUfunction function, std::size_t index, std::size_t* offset,
                            std::size_t* size) {
  return call(__func__, Needs::context, [&] {
    const std::vector<std::size_t>& sizes = function_of(function).kernel->parameter_sizes;
    require(index < sizes.size(), "there is no such parameter");
    // Each is taken to be aligned as its size allows, up to 8 bytes.
    std::size_t end = 0;
    for (std::size_t i = 0; i <= index; ++i) {
      const std::size_t alignment = std::size_t{1} << std::countr_zero(sizes[i] | 8U);
      output(offset) = (end + alignment - 1) / alignment * alignment;
      end = *offset + sizes[i];
    }
    if (size != nullptr) *size = sizes[index];
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return call(__func__, Needs::context, [&] {
    Function& function = function_of(handle);
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            "the attribute is not simulated", CUDA_ERROR_NOT_SUPPORTED);
    const auto total = value + std::ssize(function.kernel->shared_memory);
    require(value >= 0 && total <= function.device->model->shared_bytes_opt_in,
            "the device has not that much shared memory");
    function.max_dynamic_shared_bytes = value;
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return call(__func__, Needs::context, [&] {
    const Function& function = function_of(handle);
    require(extra == nullptr, "packed arguments are not simulated", CUDA_ERROR_NOT_SUPPORTED);
    Launch launch{.kernel = function.kernel,
                  .grid = {grid_x, grid_y, grid_z},
                  .block = {block_x, block_y, block_z},
                  .dynamic_shared_bytes = shared_bytes,
                  .arguments = copy_arguments(*function.kernel, arguments),
                  .device = function.device->ordinal,
                  .reaches_pageable_memory = function.device->model->reaches_pageable_memory};
    check_limits(function, launch.grid, launch.block, shared_bytes);
    const auto queue = stream_of(stream);
    count_launches(*function.device, 1);
    queue->enqueue([handle, device = function.device, launch = std::move(launch)]() mutable {
      count_launches(*device, -1);
      require(machine().functions.contains(handle), "a module was unloaded before its launch ran",
              CUDA_ERROR_INVALID_PC);
      execute(launch);
    });
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
