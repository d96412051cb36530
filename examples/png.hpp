// Loads and saves arrays as PNG files, through stb.
#pragma once

#include <stb_image.h>
#include <stb_image_write.h>

#include <cstdint>
#include <kiln/kiln.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace examples {

/// Gives (height, width, 3), for red, green and blue, whatever the file holds.
inline kiln::Array<std::uint8_t> load_png(const std::string& path) {
  int width = 0;
  int height = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> bytes(
      stbi_load(path.c_str(), &width, &height, nullptr, 3), stbi_image_free);
  if (!bytes) {
    throw std::runtime_error("load_png: cannot read '" + path + "': " + stbi_failure_reason());
  }
  return kiln::from_host(std::span(bytes.get(), std::size_t{3} * width * height),
                         {height, width, 3});
}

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
