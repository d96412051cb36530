// Reads the machine's properties from Linux.
#include "backends/cpu/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/format.hpp"

namespace kiln::cpu {
namespace {

/// The number that a file starts with, or 0.
std::int64_t read_number(const std::string& path) {
  std::int64_t number = 0;
  std::ifstream(path) >> number;
  return number;
}

}  // namespace

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return {};
}

std::int64_t memory_bytes() {
  std::int64_t bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (const std::int64_t limit = read_number(path); limit > 0) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::int64_t cache_bytes() {
  // sysconf comes second because it can report the sum of all of a package's caches.
  for (int index = 3; index >= 2; --index) {
    const std::int64_t kibibytes =
        read_number(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
    if (kibibytes > 0) return kibibytes * 1024;
  }
  const std::int64_t reported =
      std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
  constexpr std::int64_t typical = std::int64_t{8} << 20;
  return reported > 0 ? reported : typical;
}

}  // namespace kiln::cpu
