// Drives the simulator through CUDA's own interface, with nothing of kiln in between.
#pragma once

#include <cuda.h>
#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include "cuda_simulator/control.hpp"

namespace kiln::simulator {

using Words = std::vector<int>;

/// What fresh memory holds.
inline constexpr int garbage = 0x7FF7A5A5;

/// Throws unless the call succeeded.
void ok(CUresult result);

/// A cubin, or PTX for a virtual architecture. Throws NVRTC's log if it refuses.
std::string compile(const std::string& source, const std::string& architecture = "sm_90",
                    const char* option = "--fmad=false");

/// Retains every device's context for one test, with the first current.
class SimulatorTest : public ::testing::Test {
 protected:
  SimulatorTest();
  ~SimulatorTest() override;

  void use_device(int ordinal) { ok(cuCtxSetCurrent(contexts.at(ordinal))); }
  static CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING);
  static CUevent record(CUstream stream);
  /// The words have arrived when it returns.
  static CUdeviceptr upload(const Words& words);
  static Words download(CUdeviceptr address, std::size_t count, CUstream stream = nullptr);

  /// Loads a kernel `(int* x)` with this body, in which `i` is `threadIdx.x`.
  CUfunction load(const std::string& body, const std::string& architecture = "sm_90");
  static CUresult launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr x,
                         CUstream stream = nullptr);
  /// Launches and waits. Gives the fault as "CUDA_ERROR_…: reason", or nothing, and recovers.
  static std::string fault_of(CUfunction kernel, unsigned threads, CUdeviceptr x);

  std::array<CUcontext, 4> contexts{};
  CUmodule module = nullptr;  ///< The latest that `load` made.
};

}  // namespace kiln::simulator
