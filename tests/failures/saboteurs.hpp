// Makes chosen allocations, compilations and driver calls fail.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kiln/device.hpp"

namespace kiln::test {

/// Acts on one sort of call, made by this thread.
struct Saboteur {
  std::string name;
  /// Lets this many pass, and makes the next fail.
  std::function<void(int skip)> arm;
  /// Whether one has failed since `arm`.
  std::function<bool()> disarm;
};

Saboteur compiler_saboteur(Device device);
/// Once memory has run out, it stays out until `disarm`.
Saboteur memory_saboteur(Device device);
/// For the calls that do not free something; none on the CPU, or on a real CUDA driver.
std::vector<Saboteur> driver_saboteurs(Device device);
/// Of `operator new`.
Saboteur heap_saboteur();

/// This thread's calls of `operator new`, less those of `operator delete`.
std::int64_t heap_balance();

}  // namespace kiln::test
