// Finds NVRTC, chooses its options for a device, and runs it.
#include "backends/cuda/compiler.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "backends/cuda/driver.hpp"
#include "core/format.hpp"

namespace kiln::cuda {
namespace {

/// The library, which is null if there is none, and its folder.
std::pair<Library, std::string> open_nvrtc(int major) {
  for (const std::string& folder : toolkit_folders(major)) {
    Library library = open_library(fmt::format("{}libnvrtc.so.{}", folder, major));
    if (library) return {std::move(library), folder};
  }
  return {};
}

}  // namespace

Compiler Compiler::find(int driver_version, int oldest_architecture) {
  std::optional<Compiler> newest;
  std::string wanted;
  for (const int major : toolkit_versions) {
    // Within a major version, an older driver runs a newer compiler's cubins.
    if (major > driver_version / 1000) continue;
    wanted += fmt::format("{}libnvrtc.so.{}", wanted.empty() ? "" : " or ", major);
    auto [library, folder] = open_nvrtc(major);
    if (!library) continue;
    Compiler compiler(std::move(library), folder);
    if (compiler.recipe_for(oldest_architecture)) return compiler;
    if (!newest) newest = std::move(compiler);
  }
  if (newest) return std::move(*newest);
  fail<DeviceError>(
      "NVRTC is missing: the driver supports CUDA {}, so it needs {}; install the CUDA toolkit, or "
      "name it in CUDA_HOME or LD_LIBRARY_PATH",
      version_text(driver_version), wanted);
}

Compiler::Compiler(Library library, const std::string& folder) : library_(std::move(library)) {
  const auto find = [&]<class Pointer>(Pointer& function, const char* name) {
    function = find_symbol<Pointer>(library_, name);
    if (function == nullptr) fail<DeviceError>("NVRTC lacks {}", name);
  };
#define KILN_FIND(member, name) find(nvrtc_.member, #name);
  KILN_NVRTC_FUNCTIONS(KILN_FIND)
#undef KILN_FIND

  int major = 0;
  int minor = 0;
  check(nvrtc_.version(&major, &minor), "nvrtcVersion");
  version_ = (major * 1000) + (minor * 10);
  // NVRTC asks the loader for this by name alone, which finds it only if it is loaded already.
  if (!folder.empty()) {
    builtins_ = open_library(fmt::format("{}libnvrtc-builtins.so.{}.{}", folder, major, minor));
  }

  int count = 0;
  check(nvrtc_.architecture_count(&count), "nvrtcGetNumSupportedArchs");
  architectures_.resize(count);
  check(nvrtc_.architectures(architectures_.data()), "nvrtcGetSupportedArchs");
  std::ranges::sort(architectures_);
}

std::optional<Recipe> Compiler::recipe_for(int architecture) const {
  const auto newer = std::ranges::upper_bound(architectures_, architecture);
  if (newer == architectures_.begin()) return std::nullopt;
  const int nearest = *std::prev(newer);
  const bool is_ptx = nearest != architecture;
  // Without contraction, a kernel rounds as written, and so alike on every device.
  std::vector<std::string> options{
      fmt::format("--gpu-architecture={}_{}", is_ptx ? "compute" : "sm", nearest), "--fmad=false"};
  if (version_ >= 13000) {
    // kiln has its own cache, and a library should leave the process's limits alone.
    options.insert(options.end(), {"--no-cache", "--modify-stack-limit=false"});
  }
  return Recipe{.options = std::move(options), .is_ptx = is_ptx};
}

std::string Compiler::compile(const std::string& text, const Recipe& recipe) const {
  nvrtcProgram program = nullptr;
  check(nvrtc_.create(&program, text.c_str(), "kiln.cu", 0, nullptr, nullptr),
        "nvrtcCreateProgram");
  const auto destroy = [this](nvrtcProgram handle) { nvrtc_.destroy(&handle); };
  const std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, decltype(destroy)> owner(program,
                                                                                      destroy);
  std::vector<const char*> options;
  std::ranges::transform(recipe.options, std::back_inserter(options),
                         [](const std::string& option) { return option.c_str(); });
  const nvrtcResult status =
      nvrtc_.compile(program, static_cast<int>(options.size()), options.data());
  if (status != NVRTC_SUCCESS) {
    fail<DeviceError>("compile: NVRTC {} cannot build a kernel: {}\n{}", version_text(version_),
                      nvrtc_.error_string(status), log_of(program));
  }

  const auto measure = recipe.is_ptx ? nvrtc_.ptx_size : nvrtc_.cubin_size;
  const auto fetch = recipe.is_ptx ? nvrtc_.ptx : nvrtc_.cubin;
  const char* const name = recipe.is_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN";
  std::size_t size = 0;
  check(measure(program, &size), name);
  std::string image(size, '\0');
  check(fetch(program, image.data()), name);
  return image;
}

void Compiler::check(nvrtcResult status, const char* function) const {
  if (status == NVRTC_SUCCESS) return;
  fail<DeviceError>("compile: {} failed with {}", function, nvrtc_.error_string(status));
}

std::string Compiler::log_of(nvrtcProgram program) const {
  std::size_t size = 0;
  if (nvrtc_.log_size(program, &size) != NVRTC_SUCCESS || size == 0) return {};
  std::string log(size, '\0');
  if (nvrtc_.log(program, log.data()) != NVRTC_SUCCESS) return {};
  log.pop_back();  // The terminator.
  return log;
}

}  // namespace kiln::cuda
