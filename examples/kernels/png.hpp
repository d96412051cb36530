// Saves an array as a PNG file, through stb.
#pragma once

#include <stb_image_write.h>

#include <cstdint>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {

/// The image's shape is (height, width) for grey, or (height, width, 3) for red, green and blue.
inline void save_png(const std::string& path, const kiln::Array<std::uint8_t>& image) {
  const kiln::Shape& shape = image.shape();
  if (image.size() == 0 || (image.ndim() != 2 && (image.ndim() != 3 || shape[2] != 3))) {
    throw std::invalid_argument("save_png: an image is (height, width) or (height, width, 3)");
  }
  const std::vector<std::uint8_t> bytes = image.to_vector();
  const auto height = static_cast<int>(shape[0]);
  const auto width = static_cast<int>(shape[1]);
  const int channels = image.ndim() == 3 ? 3 : 1;
  if (stbi_write_png(path.c_str(), width, height, channels, bytes.data(), 0) == 0) {
    throw std::runtime_error("save_png: cannot write '" + path + "'");
  }
}

}  // namespace examples
