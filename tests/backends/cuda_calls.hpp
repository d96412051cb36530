// Calls the CUDA driver as another library in the process would.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace kiln::backend {

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
}

inline void* current_context() {
  void* context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

}  // namespace kiln::backend
