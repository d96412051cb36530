// Finds and opens NVIDIA's libraries at run time, for the backend and for the modules that use
// them.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "backends/owned.hpp"

namespace kiln::cuda {

/// The major versions of CUDA that kiln can use, newest first.
inline constexpr std::array toolkit_versions{13, 12};

/// Where a toolkit's libraries may lie. Each ends in a slash, but for the first, which is empty and
/// stands for the loader's own search.
inline std::vector<std::string> toolkit_folders(int version) {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* root = secure_getenv(variable);
    if (root != nullptr && *root != '\0') roots.emplace_back(root);
  }
  roots.insert(roots.end(),
               {"/usr/local/cuda", "/usr/local/cuda-" + std::to_string(version), "/opt/cuda"});
  std::vector<std::string> folders{""};
  for (const std::string& root : roots) {
    folders.insert(folders.end(), {root + "/lib64/", root + "/lib/"});
  }
  return folders;
}

/// Closing one leaves it loaded, since NVIDIA's libraries keep threads and exit handlers.
using Library = backend::Owned<void*, dlclose>;

/// Null if it does not load, and `dlerror` then says why.
inline Library open_library(const std::string& name) {
  return Library(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE));
}

/// Null if the library lacks it.
template <class Pointer>
Pointer find_symbol(const Library& library, const char* name) {
  return reinterpret_cast<Pointer>(dlsym(library.get(), name));
}

}  // namespace kiln::cuda
