// Fuzzes the reader of .npy files.
#include "fuzz/read_array.hpp"
#include "kiln/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  kiln::fuzz::MemoryInput input({data, size});
  kiln::fuzz::read_array(input);
  return 0;
} catch (const kiln::FormatError&) {
  return 0;
}
