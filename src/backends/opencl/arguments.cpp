// Asks the driver about parameters, and passes pointers as SVM addresses or as sub-buffers.
#include "backends/opencl/arguments.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include "backends/opencl/block.hpp"
#include "backends/opencl/texture.hpp"
#include "core/format.hpp"

namespace kiln::opencl {
namespace {

enum Sort : char {
  pointer = 'p',
  value = 'v',
  local = 'l',
  image = 'i',
  sampler = 's',
  unknown = '?',
};

Sort sort_of(cl_kernel kernel, cl_uint index) {
  const std::string type = query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (type == "sampler_t") return sampler;
  if (type.starts_with("image") && type.ends_with("d_t")) return image;
  switch (query_value<cl_kernel_arg_address_qualifier>(clGetKernelArgInfo, kernel, index,
                                                       CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
    case CL_KERNEL_ARG_ADDRESS_GLOBAL:
    case CL_KERNEL_ARG_ADDRESS_CONSTANT: return pointer;
    case CL_KERNEL_ARG_ADDRESS_LOCAL: return local;
    case CL_KERNEL_ARG_ADDRESS_PRIVATE: return value;
    default: return unknown;
  }
}

std::string_view name_of(char sort) {
  switch (sort) {
    case pointer: return "a pointer";
    case local: return "local memory";
    case image: return "an image";
    case sampler: return "a sampler";
    default: return "a value";
  }
}

/// Sets one parameter after another.
struct Setter {
  void operator()(backend::Location location) {
    if (location.block == nullptr) return set_handle(nullptr);
    const Place place(location);
    if (place.svm() != nullptr) {
      check(clSetKernelArgSVMPointer(kernel, index++, place.svm()), "clSetKernelArgSVMPointer");
    } else if (place.offset == 0) {
      set_handle(place.storage.buffer());
    } else {
      set_handle(sub_buffers.emplace_back(sub_buffer_from(place)).get());
    }
  }
  void operator()(std::span<const std::byte> bytes) { set(bytes.data(), bytes.size()); }
  // No driver takes an empty array.
  void operator()(backend::LocalMemory memory) {
    set(nullptr, std::max<std::int64_t>(memory.bytes, 1));
  }
  void operator()(const backend::Texture* texture) {
    set_handle(static_cast<const Texture*>(texture)->image());
    set_handle(static_cast<const Texture*>(texture)->sampler());
  }

  void set_handle(const void* handle) { set(static_cast<const void*>(&handle), sizeof(handle)); }

  void set(const void* bytes, std::size_t size) {
    const cl_int status = clSetKernelArg(kernel, index, size, bytes);
    if (status == CL_INVALID_ARG_SIZE) {
      fail<ValueError>("launch: parameter {} of {} does not take a value of {} bytes", index, name,
                       size);
    }
    check(status, "clSetKernelArg");
    ++index;
  }

  /// Null at the buffer's end.
  BufferHandle sub_buffer_from(const Place& place) const {
    if (place.offset == place.storage.bytes()) return nullptr;
    if (place.offset % sub_buffer_alignment != 0) {
      fail<ValueError>(
          "launch: parameter {} of {} starts {} bytes into an OpenCL buffer, where only a multiple "
          "of {} can; pass a copy, or the whole array and an index",
          index, name, place.offset, sub_buffer_alignment);
    }
    cl_mem parent = place.storage.buffer();
    cl_buffer_region region{static_cast<std::size_t>(place.offset),
                            static_cast<std::size_t>(place.storage.bytes() - place.offset)};
    // A user's buffer may be a sub-buffer, and those do not nest.
    if (auto* whole =
            query_value<cl_mem>(clGetMemObjectInfo, parent, CL_MEM_ASSOCIATED_MEMOBJECT)) {
      region.origin += query_value<std::size_t>(clGetMemObjectInfo, parent, CL_MEM_OFFSET);
      parent = whole;
    }
    cl_int status = CL_SUCCESS;
    BufferHandle part(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
    check(status, "clCreateSubBuffer");
    return part;
  }

  std::string_view name;
  cl_kernel kernel;
  std::int64_t sub_buffer_alignment;
  cl_uint index = 0;
  std::vector<BufferHandle> sub_buffers;
};

}  // namespace

std::string describe_parameters(cl_kernel kernel) {
  std::string sorts(query_value<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), unknown);
  for (cl_uint index = 0; index < sorts.size(); ++index) sorts[index] = sort_of(kernel, index);
  return sorts;
}

void check_arguments(std::string_view name, std::string_view parameters,
                     std::span<const backend::Argument> arguments) {
  // In the order of the alternatives.
  constexpr std::array sorts{pointer, value, local, image};
  std::string given;
  for (const backend::Argument& argument : arguments) {
    given.push_back(sorts.at(argument.index()));
    if (given.back() == image) given.push_back(sampler);
  }
  if (given.size() != parameters.size()) {
    fail<ValueError>("launch: {} takes {} arguments, not {}", name, parameters.size(),
                     given.size());
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (parameters[i] == unknown || parameters[i] == given[i]) continue;
    fail<ValueError>("launch: parameter {} of {} is {}, and its argument is {}", i, name,
                     name_of(parameters[i]), name_of(given[i]));
  }
}

std::vector<BufferHandle> set_arguments(std::string_view name, cl_kernel kernel,
                                        std::span<const backend::Argument> arguments,
                                        std::int64_t sub_buffer_alignment) {
  Setter setter{name, kernel, sub_buffer_alignment};
  for (const backend::Argument& argument : arguments) std::visit(setter, argument);
  return std::move(setter.sub_buffers);
}

}  // namespace kiln::opencl
