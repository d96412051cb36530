// Builds programs from source or from binaries, and enqueues their kernels.
#include "backends/opencl/kernel.hpp"

#include <utility>

#include "core/format.hpp"

namespace kiln::opencl {
namespace {

KernelHandle build(const Hardware& hardware, cl_program program) {
  cl_int status = clBuildProgram(program, 1, &hardware.device, hardware.build_options.c_str(),
                                 nullptr, nullptr);
  if (status != CL_SUCCESS) {
    fail<DeviceError>(
        "compile: {} cannot build a kernel: {}\n{}", hardware.description.name, describe(status),
        query_text(clGetProgramBuildInfo, program, hardware.device, CL_PROGRAM_BUILD_LOG));
  }
  KernelHandle kernel(clCreateKernel(program, codegen::entry_point, &status));
  check(status, "clCreateKernel");
  return kernel;
}

}  // namespace

ProgramHandle program_from_source(cl_context context, const std::string& text) {
  const char* start = text.c_str();
  cl_int status = CL_SUCCESS;
  ProgramHandle program(clCreateProgramWithSource(context, 1, &start, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  return program;
}

ProgramHandle program_from_binary(cl_context context, cl_device_id device,
                                  std::string_view binary) {
  const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  ProgramHandle program(
      clCreateProgramWithBinary(context, 1, &device, &size, &start, nullptr, &status));
  check(status, "clCreateProgramWithBinary");
  return program;
}

Kernel::Kernel(const Hardware& hardware, ProgramHandle program, const codegen::Source& source)
    : program_(std::move(program)),
      kernel_(build(hardware, program_.get())),
      uses_svm_(hardware.uses_svm),
      group_size_(static_cast<std::size_t>(source.group_size)),
      scalar_bytes_(source.scalar_bytes) {}

std::string Kernel::binary() const {
  std::size_t size = 0;
  if (clGetProgramInfo(program_.get(), CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr) !=
          CL_SUCCESS ||
      size == 0) {
    return {};
  }
  std::string binary(size, '\0');
  char* destination = binary.data();
  const cl_int status = clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof(destination),
                                         static_cast<void*>(&destination), nullptr);
  return status == CL_SUCCESS ? binary : std::string();
}

void Kernel::enqueue(cl_command_queue queue, std::int64_t groups,
                     std::span<const backend::Location> buffers,
                     std::span<const std::uint64_t> scalars) const {
  std::size_t items = 0;
  if (__builtin_mul_overflow(groups, group_size_, &items)) {
    fail<DeviceError>("launch: {} groups of {} items are too many", groups, group_size_);
  }
  const std::scoped_lock lock(arguments_mutex_);
  cl_uint index = 0;
  const auto set_next = [&](const void* value, std::size_t size) {
    check(clSetKernelArg(kernel_.get(), index++, size, value), "clSetKernelArg");
  };
  for (const backend::Location& buffer : buffers) {
    if (uses_svm_) {
      check(clSetKernelArgSVMPointer(kernel_.get(), index++, buffer.memory),
            "clSetKernelArgSVMPointer");
    } else {
      set_next(static_cast<const void*>(&buffer.memory), sizeof(buffer.memory));
    }
    set_next(&buffer.offset, sizeof(buffer.offset));
  }
  for (std::size_t i = 0; i < scalars.size(); ++i) set_next(&scalars[i], scalar_bytes_[i]);
  check(clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &items, &group_size_, 0, nullptr,
                               nullptr),
        "clEnqueueNDRangeKernel");
}

}  // namespace kiln::opencl
