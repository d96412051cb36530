// The real NVRTC, behind a cache.
#pragma once

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

#include <string>
#include <vector>

namespace kiln::simulator {

/// Ends the process if the real library or the function is missing.
void* real_symbol(const char* name);

#define KILN_REAL(name) reinterpret_cast<decltype(&(name))>(::kiln::simulator::real_symbol(#name))

struct Compiled {
  nvrtcResult status = NVRTC_SUCCESS;
  std::string log;  ///< Like the PTX, without its final null.
  std::string ptx;
  std::string cubin;  ///< Empty for a virtual architecture.
};

Compiled compile_for_real(const std::string& source, const std::string& name,
                          std::vector<const char*> options);

}  // namespace kiln::simulator
