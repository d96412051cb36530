// NVRTC, found at run time, which compiles CUDA C++ for a device.
#pragma once

#include <nvrtc.h>

#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/library.hpp"

#define KILN_NVRTC_FUNCTIONS(X)                    \
  X(version, nvrtcVersion)                         \
  X(error_string, nvrtcGetErrorString)             \
  X(architecture_count, nvrtcGetNumSupportedArchs) \
  X(architectures, nvrtcGetSupportedArchs)         \
  X(create, nvrtcCreateProgram)                    \
  X(destroy, nvrtcDestroyProgram)                  \
  X(compile, nvrtcCompileProgram)                  \
  X(log_size, nvrtcGetProgramLogSize)              \
  X(log, nvrtcGetProgramLog)                       \
  X(cubin_size, nvrtcGetCUBINSize)                 \
  X(cubin, nvrtcGetCUBIN)                          \
  X(ptx_size, nvrtcGetPTXSize)                     \
  X(ptx, nvrtcGetPTX)

namespace kiln::cuda {

/// How kernels are compiled for one kind of device.
struct Recipe {
  std::vector<std::string> options;
  /// Whether the result is PTX, which the driver compiles further, rather than a cubin.
  bool is_ptx = false;
};

/// Safe from any thread.
class Compiler {
 public:
  /// Loads the newest NVRTC whose output the driver runs, or an older one if only that supports
  /// `oldest_architecture`. Throws `DeviceError`, saying why, if there is none.
  static Compiler find(int driver_version, int oldest_architecture);

  /// As the driver counts: 12040 is 12.4.
  int version() const { return version_; }

  /// Nothing if the device is too old. An architecture of 86 is compute capability 8.6.
  std::optional<Recipe> recipe_for(int architecture) const;

  /// What `cuModuleLoadData` takes. Throws `DeviceError`, with the log if the text is refused.
  std::string compile(const std::string& text, const Recipe& recipe) const;

 private:
  struct Functions {
#define KILN_DECLARE(member, name) decltype(&(name)) member = nullptr;
    KILN_NVRTC_FUNCTIONS(KILN_DECLARE)
#undef KILN_DECLARE
  };

  Compiler(Library library, const std::string& folder);
  void check(nvrtcResult status, const char* function) const;
  std::string log_of(nvrtcProgram program) const;

  Library library_;
  Library builtins_;
  Functions nvrtc_;
  int version_ = 0;
  std::vector<int> architectures_;  ///< Ascending.
};

}  // namespace kiln::cuda
