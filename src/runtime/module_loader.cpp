// Finds and loads the shared objects that hold backends.
#include "runtime/module_loader.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "core/format.hpp"

namespace kiln::runtime {
namespace {

std::filesystem::path find_own_binary() {
  static const char anchor = 0;
  Dl_info info{};
  void* map = nullptr;
  // The main program has no name in the link map, and `info` only repeats its argv[0].
  const bool in_library = dladdr1(&anchor, &info, &map, RTLD_DL_LINKMAP) != 0 &&
                          static_cast<const link_map*>(map)->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(in_library ? info.dli_fname : "/proc/self/exe", ignored);
}

const std::filesystem::path& own_directory() {
  static const auto* const directory = new std::filesystem::path(find_own_binary().parent_path());
  return *directory;
}

// The library's path may be relative, so it is resolved before the program can change directory.
[[gnu::constructor]] void resolve_own_directory() { own_directory(); }

backend::Backend open_module(const std::string& path) {
  // Local symbols let each backend bring its own LLVM. Drivers keep threads, so none is unloaded.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) fail<DeviceError>("its module does not load: {}", dlerror());
  const auto* entry = static_cast<const backend::Module*>(dlsym(library, backend::module_symbol));
  if (entry == nullptr) fail<DeviceError>("{} is not a kiln backend", path);
  if (entry->abi != backend::abi) {
    fail<DeviceError>("{} is from another build of kiln (interface {:x}, not {:x}); reinstall kiln",
                      path, entry->abi, backend::abi);
  }
  return entry->open();
}

}  // namespace

std::vector<std::string> module_directories() {
  const std::filesystem::path& directory = own_directory();
  if (directory.empty()) return {};
  return {directory / "kiln", directory.parent_path() / "lib/kiln"};
}

backend::Backend open_backend(std::string_view name, std::span<const std::string> directories) {
  std::string searched;
  for (const std::string& directory : directories) {
    const std::string path = fmt::format("{}/{}.so", directory, name);
    if (access(path.c_str(), F_OK) == 0) return open_module(path);
    searched += (searched.empty() ? " in " : " or ") + directory;
  }
  fail<DeviceError>("there is no {}.so{}; it is built only where its dependencies are installed",
                    name, searched);
}

}  // namespace kiln::runtime
