// Loads NVRTC at run time, so that the tests build without the toolkit.
#include "codegen/nvrtc.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <stdexcept>

namespace kiln::test {
namespace {

/// Null if there is none. It is never unloaded.
void* library() {
  static void* const handle = [] {
    const char* home = std::getenv("CUDA_HOME");
    const std::string folder = std::string(home != nullptr ? home : "/usr/local/cuda") + "/lib64/";
    // The first library of this name is the one that the backend gets: the simulator's, if any.
    dlopen("libnvrtc.so.13", RTLD_NOW);
    // NVRTC asks for this one by name alone.
    dlopen((folder + "libnvrtc-builtins.so").c_str(), RTLD_NOW);
    return dlopen((folder + "libnvrtc.so").c_str(), RTLD_NOW);
  }();
  return handle;
}

template <class... Arguments>
bool call(const std::string& name, Arguments... arguments) {
  auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library(), name.c_str()));
  if (function == nullptr) throw std::runtime_error("NVRTC lacks " + name);
  return function(arguments...) == 0;
}

std::string text_of(void* program, const std::string& getter) {
  std::size_t size = 0;
  if (!call(getter + "Size", program, &size) || size == 0) return {};
  std::string text(size, '\0');
  call(getter, program, text.data());
  text.pop_back();
  return text;
}

}  // namespace

bool has_nvrtc() { return library() != nullptr; }

CompiledKernel compile_for_hopper(const std::string& text) {
  // NVRTC's own cache calls private entry points of the driver, which the simulated one lacks.
  constexpr std::array options = {"-arch=sm_90", "--fmad=false", "--ptxas-options=-v",
                                  "--no-cache"};
  void* program = nullptr;
  if (!call("nvrtcCreateProgram", &program, text.c_str(), "kernel.cu", 0, nullptr, nullptr)) {
    throw std::runtime_error("NVRTC could not create a program");
  }
  const bool is_accepted =
      call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  CompiledKernel kernel{text_of(program, "nvrtcGetPTX"), text_of(program, "nvrtcGetProgramLog")};
  call("nvrtcDestroyProgram", &program);
  if (!is_accepted) throw std::runtime_error(kernel.log + text);
  return kernel;
}

}  // namespace kiln::test
