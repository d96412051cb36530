// Finds the simulator's other devices.
#include "memory/memory_support.hpp"

#include <algorithm>

#include "cuda_simulator/control.hpp"

namespace kiln::test {

bool is_simulated() {
  return std::ranges::count(tested_devices(), "cuda:0") != 0 && simulator::control() != nullptr;
}

std::vector<std::string> varied_devices() {
  std::vector<std::string> devices = tested_devices();
  if (is_simulated()) devices.insert(devices.end(), {"cuda:1", "cuda:2"});
  return devices;
}

}  // namespace kiln::test
