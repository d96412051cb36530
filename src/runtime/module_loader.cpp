// Looks for modules beside kiln's own binary, and checks that a backend is of this build.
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

}  // namespace

std::vector<std::string> module_directories() {
  const std::filesystem::path& directory = own_directory();
  if (directory.empty()) return {};
  return {directory / "kiln", directory.parent_path() / "lib/kiln"};
}

std::optional<std::string> find_module(std::string_view name,
                                       std::span<const std::string> directories) {
  for (const std::string& directory : directories) {
    std::string path = fmt::format("{}/{}.so", directory, name);
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

const void* load_module(const std::string& path, const char* symbol) {
  // Local symbols let a module bring its own LLVM or BLAS. Those keep threads, so none is unloaded.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (module == nullptr) fail<DeviceError>("its module does not load: {}", dlerror());
  return dlsym(module, symbol);
}

backend::Backend open_backend(std::string_view name, std::span<const std::string> directories) {
  const std::optional<std::string> path = find_module(name, directories);
  if (!path) {
    fail<DeviceError>(
        "there is no {}.so{}{}; it is built only where its dependencies are installed", name,
        directories.empty() ? "" : " in ", fmt::join(directories, " or "));
  }
  const auto* entry =
      static_cast<const backend::Module*>(load_module(*path, backend::module_symbol));
  if (entry == nullptr) fail<DeviceError>("{} is not a kiln backend", *path);
  if (entry->abi != backend::abi) {
    fail<DeviceError>("{} is from another build of kiln (interface {:x}, not {:x}); reinstall kiln",
                      *path, entry->abi, backend::abi);
  }
  return entry->open();
}

}  // namespace kiln::runtime
