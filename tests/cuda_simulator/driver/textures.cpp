// The calls that make arrays of floats, and texture objects over them.
#include <algorithm>

#include "driver/machine.hpp"

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuArray3DCreate(CUarray* handle, const CUDA_ARRAY3D_DESCRIPTOR* descriptor) {
  return call(__func__, Needs::context, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR& shape = output(descriptor);
    require(shape.Format == CU_AD_FORMAT_FLOAT && shape.NumChannels == 1 && shape.Flags == 0,
            "only plain arrays of single floats are simulated", CUDA_ERROR_NOT_SUPPORTED);
    require(shape.Width > 0 && (shape.Height > 0 || shape.Depth == 0), "an extent is missing");
    const int axes = 1 + static_cast<int>(shape.Height > 0) + static_cast<int>(shape.Depth > 0);
    require(std::max({shape.Width, shape.Height, shape.Depth}) <= max_texture_extents.at(axes - 1),
            "an extent is too large");
    auto texels =
        std::make_shared<Texels>(Texels{axes,
                                        {shape.Width, std::max<std::size_t>(shape.Height, 1),
                                         std::max<std::size_t>(shape.Depth, 1)}});
    const std::size_t count = texels->extents[0] * texels->extents[1] * texels->extents[2];
    Device& device = current_device();
    require(count * sizeof(float) <= device.model->memory_bytes - device.used_bytes,
            "the device is full", CUDA_ERROR_OUT_OF_MEMORY);
    texels->values.resize(count);
    fill_with_garbage(std::as_writable_bytes(std::span(texels->values)));
    CUarray& result = output(handle);
    result = machine().arrays.add({&device, std::move(texels)});
  });
}

// Neither this nor the end of a texture promises to wait.
CUresult cuArrayDestroy(CUarray handle) {
  return call(__func__, Needs::context, [&] {
    const Array& array = *machine().arrays.at(handle);
    require_current(array.device);
    array.texels->values.clear();
    machine().arrays.erase(handle);
  });
}

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return call(__func__, Needs::context, [&] {
    require(output(resource).resType == CU_RESOURCE_TYPE_ARRAY && view == nullptr,
            "only textures over whole arrays are simulated", CUDA_ERROR_NOT_SUPPORTED);
    const Array& array = *machine().arrays.at(resource->res.array.hArray);
    require_current(array.device);
    static CUtexObject count = 0;
    const Texture texture{array.device->ordinal, array.texels, output(sampling)};
    textures()[output(handle) = ++count] = texture;
  });
}

CUresult cuTexObjectDestroy(CUtexObject handle) {
  return call(__func__, Needs::context, [&] {
    require(textures().contains(handle), "the texture is unknown", CUDA_ERROR_INVALID_HANDLE);
    require_current(&device_at(textures().at(handle).device));
    textures().erase(handle);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
