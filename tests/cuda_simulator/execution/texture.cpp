// Filters a texture.
#include "execution/texture.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace kiln::simulator {
namespace {

/// The element that stands for one that may lie outside, or -1 for the border.
std::int64_t resolve(std::int64_t index, std::int64_t extent, CUaddress_mode mode) {
  if (mode == CU_TR_ADDRESS_MODE_CLAMP) return std::clamp<std::int64_t>(index, 0, extent - 1);
  if (mode == CU_TR_ADDRESS_MODE_BORDER) return index >= 0 && index < extent ? index : -1;
  const std::int64_t period = mode == CU_TR_ADDRESS_MODE_WRAP ? extent : 2 * extent;
  const std::int64_t place = ((index % period) + period) % period;
  return place < extent ? place : period - 1 - place;
}

}  // namespace

float Texture::sample(std::array<float, 3> coordinates) const {
  const bool is_normalised = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  const bool is_linear = sampling.filterMode == CU_TR_FILTER_MODE_LINEAR;
  double sum = 0;
  for (unsigned corner = 0; corner < (is_linear ? 1U << texels->axes : 1U); ++corner) {
    double weight = 1;
    std::int64_t position = 0;
    bool is_border = false;
    for (int axis = texels->axes - 1; axis >= 0; --axis) {
      const auto extent = static_cast<std::int64_t>(texels->extents[axis]);
      double x = std::isnan(coordinates[axis]) ? 0 : coordinates[axis];
      if (is_normalised) x *= static_cast<double>(extent);
      x = std::clamp(is_linear ? x - 0.5 : x, -1e15, 1e15);
      const unsigned step = corner >> axis & 1U;
      const double fraction = std::round((x - std::floor(x)) * 256) / 256;
      if (is_linear) weight *= step == 0 ? 1 - fraction : fraction;
      CUaddress_mode mode = sampling.addressMode[axis];
      if (!is_normalised && mode != CU_TR_ADDRESS_MODE_BORDER) mode = CU_TR_ADDRESS_MODE_CLAMP;
      const std::int64_t index = resolve(std::llround(std::floor(x)) + step, extent, mode);
      is_border = is_border || index < 0;
      position = (position * extent) + index;
    }
    sum += weight * (is_border ? sampling.borderColor[0] : texels->values[position]);
  }
  return static_cast<float>(sum);
}

std::map<CUtexObject, Texture>& textures() {
  static auto* const all = new std::map<CUtexObject, Texture>;
  return *all;
}

}  // namespace kiln::simulator
