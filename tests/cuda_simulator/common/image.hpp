// Carries a kernel's source inside its cubin or PTX, from NVRTC to the driver in any process.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::simulator {

struct Image {
  std::string source;
  bool is_ptx = false;
  int architecture = 0;   ///< 90 for sm_90.
  bool contracts = true;  ///< Whether `a * b + c` may be fused.
  /// Each kernel's name, and the most threads that its launch bounds admit.
  std::map<std::string, unsigned> kernels;
};

/// NVRTC's output, followed by a line that tools ignore. PTX comes and goes without its final null.
std::string attach(std::string_view compiled, const Image& image);

/// Nothing unless the bytes are what `attach` gave, undamaged.
std::optional<Image> detach(const char* bytes);

}  // namespace kiln::simulator
