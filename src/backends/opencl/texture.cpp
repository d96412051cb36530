// Creates images, and fills them.
#include "backends/opencl/texture.hpp"

#include <array>
#include <cstddef>

#include "backends/opencl/block.hpp"

namespace kiln::opencl {
namespace {

cl_addressing_mode mode_of(backend::Edge edge) {
  switch (edge) {
    case backend::Edge::clamp: return CL_ADDRESS_CLAMP_TO_EDGE;
    case backend::Edge::wrap: return CL_ADDRESS_REPEAT;
    case backend::Edge::mirror: return CL_ADDRESS_MIRRORED_REPEAT;
    case backend::Edge::zero: break;
  }
  return CL_ADDRESS_CLAMP;
}

}  // namespace

Texture::Texture(Context& context, cl_command_queue queue, backend::Location source,
                 const backend::TextureFormat& format) {
  constexpr std::array<cl_mem_object_type, 3> types{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                    CL_MEM_OBJECT_IMAGE3D};
  constexpr cl_image_format floats{CL_R, CL_FLOAT};
  constexpr std::array<std::size_t, 3> origin{};
  const std::array region{static_cast<std::size_t>(format.extents[0]),
                          static_cast<std::size_t>(format.extents[1]),
                          static_cast<std::size_t>(format.extents[2])};
  cl_image_desc shape{};
  shape.image_type = types.at(format.axes - 1);
  shape.image_width = region[0];
  shape.image_height = region[1];
  shape.image_depth = region[2];
  cl_int status = CL_SUCCESS;
  image_.reset(
      clCreateImage(context.handle(), CL_MEM_READ_ONLY, &floats, &shape, nullptr, &status));
  check(status, "clCreateImage");
  const bool is_linear = format.filter == backend::Filter::linear;
  sampler_ =
      context.sampler(mode_of(format.edge), is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);

  const Place from(source);
  if (from.has_buffer()) {
    check(clEnqueueCopyBufferToImage(queue, from.storage.buffer(), image(), from.offset,
                                     origin.data(), region.data(), 0, nullptr, nullptr),
          "clEnqueueCopyBufferToImage");
  } else {
    check(clEnqueueWriteImage(queue, image(), CL_FALSE, origin.data(), region.data(), 0, 0,
                              from.svm(), 0, nullptr, nullptr),
          "clEnqueueWriteImage");
  }
}

}  // namespace kiln::opencl
