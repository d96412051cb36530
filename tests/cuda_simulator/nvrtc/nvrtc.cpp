// NVRTC's interface: the real compiler's results, with the source attached for the driver.
#include <cstring>
#include <sstream>
#include <string_view>

#include "common/image.hpp"
#include "nvrtc/real.hpp"

namespace kiln::simulator {
namespace {

struct Program {
  std::string source;
  std::string name;
  Compiled compiled;
};

Program& program_of(nvrtcProgram handle) { return *reinterpret_cast<Program*>(handle); }

/// Takes the architecture, the kernels and their launch bounds from the real compiler's PTX.
Image describe(const Program& program, const std::vector<const char*>& options) {
  Image image{.source = program.source};
  for (const std::string_view option : options) {
    if (option.find("-fmad=") != std::string_view::npos) image.contracts = option.ends_with("true");
  }
  std::istringstream ptx(program.compiled.ptx);
  std::string kernel;
  for (std::string word; ptx >> word;) {
    if (word == ".target" && ptx >> word) {
      image.architecture = std::stoi(word.substr(word.find('_') + 1));
    } else if (word == ".entry" && ptx >> word) {
      kernel = word.substr(0, word.find('('));
      image.kernels[kernel] = 1024;
    } else if (word == ".maxntid") {
      ptx >> image.kernels[kernel];
    }
  }
  // The host's compiler could not be told which function a mangled name means.
  std::erase_if(image.kernels, [](const auto& entry) { return entry.first.starts_with("_Z"); });
  return image;
}

void compile(Program& program, const std::vector<const char*>& options) {
  Compiled& compiled = program.compiled;
  compiled = compile_for_real(program.source, program.name, options);
  if (compiled.status != NVRTC_SUCCESS) return;
  Image image = describe(program, options);
  if (!compiled.cubin.empty()) compiled.cubin = attach(compiled.cubin, image);
  image.is_ptx = true;
  compiled.ptx = attach(compiled.ptx, image);
}

using Output = std::string Compiled::*;

std::size_t size_of(nvrtcProgram handle, Output output) {
  const std::size_t final_null = output == &Compiled::cubin ? 0 : 1;
  return (program_of(handle).compiled.*output).size() + final_null;
}

nvrtcResult get_size(nvrtcProgram handle, Output output, std::size_t* size) {
  if (handle == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (size == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *size = size_of(handle, output);
  return NVRTC_SUCCESS;
}

nvrtcResult get(nvrtcProgram handle, Output output, char* bytes) {
  if (handle == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  std::memcpy(bytes, (program_of(handle).compiled.*output).c_str(), size_of(handle, output));
  return NVRTC_SUCCESS;
}

}  // namespace
}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* nvrtcGetErrorString(nvrtcResult result) {
  return KILN_REAL(nvrtcGetErrorString)(result);
}

nvrtcResult nvrtcVersion(int* major, int* minor) { return KILN_REAL(nvrtcVersion)(major, minor); }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return KILN_REAL(nvrtcGetNumSupportedArchs)(count);
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  return KILN_REAL(nvrtcGetSupportedArchs)(architectures);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* handle, const char* source, const char* name,
                               int header_count, const char* const* /*headers*/,
                               const char* const* /*header_names*/) {
  if (handle == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  // Headers would not reach the host's compiler.
  if (source == nullptr || header_count != 0) return NVRTC_ERROR_INVALID_INPUT;
  *handle = reinterpret_cast<nvrtcProgram>(
      new Program{.source = source, .name = name == nullptr ? "default_program" : name});
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* handle) {
  if (handle == nullptr || *handle == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  delete &program_of(*handle);
  *handle = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char* const* options) {
  if (handle == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (count < 0 || (count > 0 && options == nullptr)) return NVRTC_ERROR_INVALID_INPUT;
  Program& program = program_of(handle);
  try {
    compile(program, {options, options + count});
  } catch (const std::exception& error) {
    program.compiled = {.status = NVRTC_ERROR_INTERNAL_ERROR, .log = error.what()};
  }
  return program.compiled.status;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, std::size_t* size) {
  return get_size(handle, &Compiled::log, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char* log) {
  return get(handle, &Compiled::log, log);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, std::size_t* size) {
  return get_size(handle, &Compiled::ptx, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char* ptx) { return get(handle, &Compiled::ptx, ptx); }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, std::size_t* size) {
  return get_size(handle, &Compiled::cubin, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char* cubin) {
  return get(handle, &Compiled::cubin, cubin);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
