// Fuzzes the reader of .npz archives, through a file in memory.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "fuzz/read_array.hpp"
#include "io/zip.hpp"
#include "kiln/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  static const int file = memfd_create("archive", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 || std::cmp_not_equal(pwrite(file, data, size, 0), size))
    std::abort();
  const kiln::io::ZipReader archive("load_npz", "/proc/self/fd/" + std::to_string(file));
  for (std::size_t position = 0; position < archive.names().size(); ++position)
    archive.read(position, kiln::fuzz::read_array);
  return 0;
} catch (const kiln::FormatError&) {
  return 0;
}
