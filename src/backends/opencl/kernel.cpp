// Builds programs from source or from binaries, and enqueues their kernels.
#include "backends/opencl/kernel.hpp"

#include <algorithm>
#include <array>

#include "backends/launch_limits.hpp"
#include "backends/opencl/arguments.hpp"
#include "backends/opencl/block.hpp"
#include "core/format.hpp"

namespace kiln::opencl {
namespace {

backend::Limits limits_of(const Hardware& hardware, cl_kernel kernel) {
  backend::Limits limits = hardware.description.limits;
  const auto items = static_cast<std::int64_t>(query_value<std::size_t>(
      clGetKernelWorkGroupInfo, kernel, hardware.device, CL_KERNEL_WORK_GROUP_SIZE));
  const auto own_bytes = static_cast<std::int64_t>(query_value<cl_ulong>(
      clGetKernelWorkGroupInfo, kernel, hardware.device, CL_KERNEL_LOCAL_MEM_SIZE));
  if (items > 0) limits.group_size = std::min(limits.group_size, items);
  // Some drivers build such a kernel, and abort when it is launched.
  if (own_bytes > limits.local_bytes) {
    fail<DeviceError>("compile: a kernel has {} bytes of local memory, and {} allows {}", own_bytes,
                      hardware.description.name, limits.local_bytes);
  }
  limits.local_bytes -= own_bytes;
  return limits;
}

}  // namespace

Kernel::Kernel(Context& context, const codegen::Source& source) {
  const char* start = source.text.c_str();
  cl_int status = CL_SUCCESS;
  program_.reset(clCreateProgramWithSource(context.handle(), 1, &start, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  build(context.hardware(), source);
  if (!source.native_entry.empty()) parameters_ = describe_parameters(kernel_.get());
}

Kernel::Kernel(Context& context, const codegen::Source& source, std::string_view binary) {
  const std::size_t end = binary.find('\n');
  if (end == std::string_view::npos) fail<DeviceError>("load: the binary is damaged");
  parameters_ = binary.substr(0, end);
  binary.remove_prefix(end + 1);
  const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  cl_int status = CL_SUCCESS;
  program_.reset(clCreateProgramWithBinary(context.handle(), 1, &context.hardware().device, &size,
                                           &start, nullptr, &status));
  check(status, "clCreateProgramWithBinary");
  build(context.hardware(), source);
}

void Kernel::build(const Hardware& hardware, const codegen::Source& source) {
  const bool is_native = !source.native_entry.empty();
  name_ = is_native ? source.native_entry : codegen::entry_point;
  const std::string options = hardware.build_options + (is_native ? " -cl-kernel-arg-info" : "");
  cl_int status =
      clBuildProgram(program_.get(), 1, &hardware.device, options.c_str(), nullptr, nullptr);
  if (status != CL_SUCCESS) {
    fail<DeviceError>(
        "compile: {} cannot build a kernel: {}\n{}", hardware.description.name, describe(status),
        query_text(clGetProgramBuildInfo, program_.get(), hardware.device, CL_PROGRAM_BUILD_LOG));
  }
  kernel_.reset(clCreateKernel(program_.get(), name_.c_str(), &status));
  if (status == CL_INVALID_KERNEL_NAME) {
    fail<DeviceError>("compile: the source has no kernel \"{}\"; it has \"{}\"", name_,
                      query_text(clGetProgramInfo, program_.get(), CL_PROGRAM_KERNEL_NAMES));
  }
  check(status, "clCreateKernel");
  limits_ = limits_of(hardware, kernel_.get());
  group_size_ = static_cast<std::size_t>(source.group_size);
  scalar_bytes_ = source.scalar_bytes;
  sub_buffer_alignment_ = hardware.sub_buffer_alignment;
}

std::string Kernel::binary() const {
  const auto size =
      query_value<std::size_t>(clGetProgramInfo, program_.get(), CL_PROGRAM_BINARY_SIZES);
  if (size == 0) return {};
  std::string binary(size, '\0');
  char* destination = binary.data();
  const cl_int status = clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof(destination),
                                         static_cast<void*>(&destination), nullptr);
  return status == CL_SUCCESS ? parameters_ + '\n' + binary : std::string();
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
    const Place place(buffer);
    if (place.storage.svm() != nullptr) {
      check(clSetKernelArgSVMPointer(kernel_.get(), index++, place.storage.svm()),
            "clSetKernelArgSVMPointer");
    } else {
      const void* handle = place.storage.buffer();
      set_next(static_cast<const void*>(&handle), sizeof(handle));
    }
    set_next(&place.offset, sizeof(place.offset));
  }
  for (std::size_t i = 0; i < scalars.size(); ++i) set_next(&scalars[i], scalar_bytes_[i]);
  const cl_int status = clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &items,
                                               &group_size_, 0, nullptr, nullptr);
  if (status != CL_SUCCESS && group_size_ > static_cast<std::size_t>(limits_.group_size)) {
    fail<DeviceError>("launch: a group has {} items, and the device allows {} for this kernel: {}",
                      group_size_, limits_.group_size, describe(status));
  }
  check(status, "clEnqueueNDRangeKernel");
}

void Kernel::enqueue_native(cl_command_queue queue, const backend::Geometry& geometry,
                            std::span<const backend::Argument> arguments) const {
  backend::check_geometry(name_, limits_, geometry);
  backend::checked_local_bytes(name_, limits_, arguments);
  check_arguments(name_, parameters_, arguments);
  std::array<std::size_t, 3> group_size{};
  std::array<std::size_t, 3> items{};
  for (int axis = 0; axis < 3; ++axis) {
    group_size[axis] = geometry.group_size[axis];
    items[axis] = group_size[axis] * geometry.groups[axis];
  }
  const std::scoped_lock lock(arguments_mutex_);
  const std::vector<BufferHandle> sub_buffers =
      set_arguments(name_, kernel_.get(), arguments, sub_buffer_alignment_);
  const cl_int status =
      clEnqueueNDRangeKernel(queue, kernel_.get(), geometry.axes, nullptr, items.data(),
                             group_size.data(), 0, nullptr, nullptr);
  if (status == CL_INVALID_WORK_GROUP_SIZE) {
    fail<ValueError>("launch: {} does not take groups of ({}, {}, {}); see its attributes", name_,
                     group_size[0], group_size[1], group_size[2]);
  }
  check(status, "clEnqueueNDRangeKernel");
}

}  // namespace kiln::opencl
