// Opens shared libraries at run time.
#pragma once

#include <dlfcn.h>

#include <string>

#include "backends/owned.hpp"

namespace kiln::cuda {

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
