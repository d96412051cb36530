// Loads the real NVRTC by its path, and remembers what it has accepted.
#include "nvrtc/real.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <sstream>

#include "common/files.hpp"

namespace kiln::simulator {
namespace {

using SizeQuery = nvrtcResult (*)(nvrtcProgram, std::size_t*);
using ContentQuery = nvrtcResult (*)(nvrtcProgram, char*);

std::string fetch(nvrtcProgram program, SizeQuery get_size, ContentQuery get) {
  std::size_t size = 0;
  if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return {};
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

std::string fetch_text(nvrtcProgram program, SizeQuery get_size, ContentQuery get) {
  std::string text = fetch(program, get_size, get);
  if (!text.empty()) text.pop_back();
  return text;
}

Compiled run(const std::string& source, const std::string& name,
             const std::vector<const char*>& options) {
  nvrtcProgram program = nullptr;
  Compiled result{
      KILN_REAL(nvrtcCreateProgram)(&program, source.c_str(), name.c_str(), 0, nullptr, nullptr)};
  if (result.status != NVRTC_SUCCESS) return result;
  result.status =
      KILN_REAL(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  result.log =
      fetch_text(program, KILN_REAL(nvrtcGetProgramLogSize), KILN_REAL(nvrtcGetProgramLog));
  if (result.status == NVRTC_SUCCESS) {
    result.ptx = fetch_text(program, KILN_REAL(nvrtcGetPTXSize), KILN_REAL(nvrtcGetPTX));
    result.cubin = fetch(program, KILN_REAL(nvrtcGetCUBINSize), KILN_REAL(nvrtcGetCUBIN));
  }
  KILN_REAL(nvrtcDestroyProgram)(&program);
  return result;
}

Compiled parse(const std::string& entry) {
  Compiled result;
  std::istringstream stream(entry);
  std::getline(stream, result.log, '\0');
  std::getline(stream, result.ptx, '\0');
  result.cubin = entry.substr(result.log.size() + result.ptx.size() + 2);
  return result;
}

}  // namespace

void* real_symbol(const char* name) {
  static void* const library = dlopen(KILN_REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) {
    fmt::print(stderr, "cuda simulator: cannot load {} from {}\n", name, KILN_REAL_NVRTC);
    std::abort();
  }
  return symbol;
}

Compiled compile_for_real(const std::string& source, const std::string& name,
                          std::vector<const char*> options) {
  // NVRTC's own cache is reached through private entry points of the real driver.
  options.push_back("--no-cache");
  std::string inputs =
      fmt::format("{} {}\n", std::filesystem::file_size(KILN_REAL_NVRTC), name) + source;
  for (const char* option : options) inputs.append(1, '\0').append(option);
  const std::filesystem::path entry = cache_entry(inputs, ".nvrtc");
  if (const auto cached = read_file(entry)) return parse(*cached);

  Compiled result = run(source, name, options);
  if (result.status == NVRTC_SUCCESS) {
    write_file(entry, result.log + '\0' + result.ptx + '\0' + result.cubin);
  }
  return result;
}

}  // namespace kiln::simulator
