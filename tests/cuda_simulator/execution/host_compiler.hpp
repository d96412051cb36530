// Compiles CUDA C for the host, with a call to the simulator before every access to memory.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/image.hpp"

namespace kiln::simulator {

/// Its code stays loaded until the process ends.
struct HostKernel {
  void (*run_thread)(void* const* arguments) = nullptr;
  std::vector<std::size_t> parameter_sizes;
  std::span<std::byte> shared_memory;  ///< Of all the kernels in its module.
  unsigned max_threads = 0;
  /// Whether its threads may wait for each other, and so need a stack each.
  bool synchronizes = false;
};

/// Safe from any thread.
std::map<std::string, HostKernel> compile_for_host(const Image& image);

}  // namespace kiln::simulator
