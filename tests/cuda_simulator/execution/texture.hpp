// Arrays of floats, and the texture objects through which kernels sample them.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "common/failure.hpp"

namespace kiln::simulator {

struct Texels {
  int axes;
  std::array<std::size_t, 3> extents;
  std::vector<float> values;  ///< Empty once the array is destroyed.
};

struct Texture {
  int device;
  std::shared_ptr<const Texels> texels;
  CUDA_TEXTURE_DESC sampling;

  /// As the programming guide gives it, with weights of eight fractional bits.
  float sample(std::array<float, 3> coordinates) const;
};

/// Those that are alive. No handle is used twice.
std::map<CUtexObject, Texture>& textures();

}  // namespace kiln::simulator
