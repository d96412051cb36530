// Compiles CUDA C with the toolkit's own NVRTC, to read what it makes.
#pragma once

#include <string>

namespace kiln::test {

struct CompiledKernel {
  std::string ptx;
  std::string log;  ///< Includes the assembler's report of registers, stack and spills.
};

/// Looks in `CUDA_HOME`, or in the toolkit's usual place.
bool has_nvrtc();

/// For sm_90. Throws `std::runtime_error`, with the log, if the text is refused.
CompiledKernel compile_for_hopper(const std::string& text);

}  // namespace kiln::test
