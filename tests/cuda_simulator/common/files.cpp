// Names cache entries by their inputs, and writes them atomically.
#include "common/files.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace kiln::simulator {
namespace {

std::filesystem::path find_own_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_own_folder), &library);
  return std::filesystem::absolute(library.dli_fname).parent_path();
}

// Found at load, as the path may be relative to a directory that the program then leaves, and
// never destroyed, as threads may compile during exit.
const auto* const folder = new std::filesystem::path(find_own_folder());

}  // namespace

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::filesystem::path own_folder() { return *folder; }

std::filesystem::path cache_entry(std::string_view inputs, std::string_view extension) {
  const char* chosen = std::getenv("KILN_SIMULATOR_CACHE");
  const std::filesystem::path cache = chosen != nullptr ? chosen : own_folder() / "cache";
  std::filesystem::create_directories(cache);
  return cache / digest(inputs).append(extension);
}

std::filesystem::path private_name(const std::filesystem::path& path) {
  return fmt::format("{}.{}", path.string(), gettid());
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  const std::filesystem::path draft = private_name(path);
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) throw std::runtime_error("cannot write " + draft.string());
  std::filesystem::rename(draft, path);
}

}  // namespace kiln::simulator
