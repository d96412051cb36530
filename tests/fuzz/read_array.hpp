// What the fuzzers do with the bytes of a .npy file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "io/input.hpp"

namespace kiln::fuzz {

/// Like a stream, it does not tell its size.
class MemoryInput final : public io::Input {
 public:
  explicit MemoryInput(std::string_view bytes) : Input("load", "the input"), rest_(bytes) {}

 private:
  std::int64_t fetch(void* destination, std::int64_t bytes) override {
    const std::size_t count = rest_.copy(static_cast<char*>(destination), bytes);
    rest_.remove_prefix(count);
    return static_cast<std::int64_t>(count);
  }

  std::string_view rest_;
};

/// Does all that `load` does on the host. It throws `FormatError` for a file that is refused, and
/// aborts unless one that is accepted would come back the same after being saved.
void read_array(io::Input& input);

}  // namespace kiln::fuzz
