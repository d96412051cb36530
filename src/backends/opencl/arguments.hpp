// Matches the arguments of a native kernel to its parameters, and sets them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/opencl/api.hpp"
#include "runtime/backend.hpp"

namespace kiln::opencl {

/// A letter for each parameter of a kernel that was built from source, which tells its sort.
std::string describe_parameters(cl_kernel kernel);

/// Throws `ValueError` unless the numbers and sorts agree. A driver would take a value for a
/// handle, and a missing argument from the launch before.
void check_arguments(std::string_view name, std::string_view parameters,
                     std::span<const backend::Argument> arguments);

/// Gives the sub-buffers that it made, which must live until the kernel is enqueued.
std::vector<BufferHandle> set_arguments(std::string_view name, cl_kernel kernel,
                                        std::span<const backend::Argument> arguments,
                                        std::int64_t sub_buffer_alignment);

}  // namespace kiln::opencl
