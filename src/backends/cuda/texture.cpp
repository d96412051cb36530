// Creates arrays and texture objects.
#include "backends/cuda/texture.hpp"

#include <algorithm>
#include <tuple>

#include "backends/cuda/block.hpp"

namespace kiln::cuda {
namespace {

CUaddress_mode mode_of(backend::Edge edge) {
  switch (edge) {
    case backend::Edge::clamp: return CU_TR_ADDRESS_MODE_CLAMP;
    case backend::Edge::wrap: return CU_TR_ADDRESS_MODE_WRAP;
    case backend::Edge::mirror: return CU_TR_ADDRESS_MODE_MIRROR;
    case backend::Edge::zero: break;
  }
  return CU_TR_ADDRESS_MODE_BORDER;
}

}  // namespace

Texture::Texture(const std::shared_ptr<Context>& context, const backend::TextureFormat& format)
    : extents_(format.extents), array_(nullptr, {context}) {
  // An extent of zero is an axis that the array lacks.
  CUDA_ARRAY3D_DESCRIPTOR shape{};
  shape.Width = extents_[0];
  shape.Height = format.axes >= 2 ? extents_[1] : 0;
  shape.Depth = format.axes == 3 ? extents_[2] : 0;
  shape.Format = CU_AD_FORMAT_FLOAT;
  shape.NumChannels = 1;
  const Context::Scope scope(*context);
  CUarray created = nullptr;
  context->call(context->driver().create_array, &created, &shape);
  array_.reset(created);

  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_ARRAY;
  resource.res.array.hArray = created;
  CUDA_TEXTURE_DESC sampling{};
  std::ranges::fill(sampling.addressMode, mode_of(format.edge));
  const bool is_linear = format.filter == backend::Filter::linear;
  sampling.filterMode = is_linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  sampling.flags = CU_TRSF_NORMALIZED_COORDINATES;
  context->call(context->driver().create_texture, &object_, &resource, &sampling, nullptr);
}

Texture::~Texture() {
  if (context().drain()) {
    context().release(context().driver().destroy_texture, object_);
  } else {
    std::ignore = array_.release();  // Memory that may still be read is better leaked.
  }
}

void Texture::set(CUstream stream, backend::Location source) {
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = address_of(source);
  copy.srcPitch = copy.WidthInBytes = extents_[0] * sizeof(float);
  copy.srcHeight = copy.Height = extents_[1];
  copy.Depth = extents_[2];
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
  copy.dstArray = array_.get();
  const Context::Scope scope(context());
  context().call(context().driver().copy_box, &copy, stream);
}

}  // namespace kiln::cuda
