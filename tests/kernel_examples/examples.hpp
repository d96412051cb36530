// Runs the programs of examples/kernels as a user does, and reads their pictures.
#pragma once

#include <stb_image.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace kiln::test {

/// `words` are the program's name and its arguments.
inline Outcome run_example(const std::string& device, std::vector<std::string> words) {
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  words.front() = self.parent_path() / KILN_KERNEL_EXAMPLES / words.front();
  words.insert(words.begin(), "KILN_DEVICE=" + device);
  return run_command(words);
}

struct Picture {
  explicit Picture(const std::string& path) {
    const std::unique_ptr<std::uint8_t, decltype(&stbi_image_free)> data(
        stbi_load(path.c_str(), &width, &height, &channels, 0), stbi_image_free);
    if (!data) throw std::runtime_error("cannot read " + path);
    bytes.assign(data.get(), data.get() + std::int64_t{width} * height * channels);
  }

  std::vector<int> pixel(int row, int column) const {
    const auto first = bytes.begin() + (std::int64_t{row} * width + column) * channels;
    return {first, first + channels};
  }

  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<std::uint8_t> bytes;
};

}  // namespace kiln::test
