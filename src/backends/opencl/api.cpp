// Names OpenCL's errors, and notices forks.
#include "backends/opencl/api.hpp"

#include <pthread.h>

#include <string_view>

#include "core/format.hpp"

namespace kiln::opencl {
namespace {

bool forked = false;

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

std::string_view name_of(cl_int status) {
#define KILN_STATUS(name) \
  case name: return #name
  switch (status) {
    KILN_STATUS(CL_DEVICE_NOT_AVAILABLE);
    KILN_STATUS(CL_COMPILER_NOT_AVAILABLE);
    KILN_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    KILN_STATUS(CL_OUT_OF_RESOURCES);
    KILN_STATUS(CL_OUT_OF_HOST_MEMORY);
    KILN_STATUS(CL_MEM_COPY_OVERLAP);
    KILN_STATUS(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    KILN_STATUS(CL_MAP_FAILURE);
    KILN_STATUS(CL_BUILD_PROGRAM_FAILURE);
    KILN_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    KILN_STATUS(CL_INVALID_VALUE);
    KILN_STATUS(CL_INVALID_DEVICE);
    KILN_STATUS(CL_INVALID_CONTEXT);
    KILN_STATUS(CL_INVALID_COMMAND_QUEUE);
    KILN_STATUS(CL_INVALID_MEM_OBJECT);
    KILN_STATUS(CL_INVALID_IMAGE_SIZE);
    KILN_STATUS(CL_INVALID_BINARY);
    KILN_STATUS(CL_INVALID_BUILD_OPTIONS);
    KILN_STATUS(CL_INVALID_PROGRAM_EXECUTABLE);
    KILN_STATUS(CL_INVALID_KERNEL_NAME);
    KILN_STATUS(CL_INVALID_ARG_INDEX);
    KILN_STATUS(CL_INVALID_ARG_VALUE);
    KILN_STATUS(CL_INVALID_ARG_SIZE);
    KILN_STATUS(CL_INVALID_KERNEL_ARGS);
    KILN_STATUS(CL_INVALID_WORK_GROUP_SIZE);
    KILN_STATUS(CL_INVALID_WORK_ITEM_SIZE);
    KILN_STATUS(CL_INVALID_OPERATION);
    KILN_STATUS(CL_INVALID_BUFFER_SIZE);
    KILN_STATUS(CL_INVALID_GLOBAL_WORK_SIZE);
    default: return "an error";
  }
#undef KILN_STATUS
}

}  // namespace

bool is_forked() { return forked; }

void check_not_forked() {
  if (!forked) return;
  fail<DeviceError>(
      "opencl: the driver does not work in a process that was forked after loading it; use the "
      "device \"cpu\" here, or fork before using kiln");
}

std::string describe(cl_int status) { return fmt::format("{} ({})", name_of(status), status); }

void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  // Drivers may put off allocating a buffer until a command first uses it.
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    fail<OutOfMemory>("opencl: {} failed with {}; drop arrays, or set a limit on the device's pool",
                      call, describe(status));
  }
  fail<DeviceError>("opencl: {} failed with {}", call, describe(status));
}

}  // namespace kiln::opencl
