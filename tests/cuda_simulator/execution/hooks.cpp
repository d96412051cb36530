// What compiled kernels call: the prelude's intrinsics, and the checks that the compiler inserts.
//
// A fault is an exception, which passes through the kernel's frames.
#include "common/failure.hpp"
#include "execution/grid.hpp"
#include "execution/texture.hpp"

using namespace kiln::simulator;

namespace {

Block& block() { return Grid::running().block(); }

[[noreturn]] void misaligned(const void* address) {
  fail(CUDA_ERROR_MISALIGNED_ADDRESS, "{} is misaligned for its type", address);
}

/// How the data of each of UndefinedBehaviorSanitizer's checks begins.
struct SourceLocation {
  const char* file;
  unsigned line;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

Extent kiln_simulator_coordinates(int which) { return Grid::running().coordinates(which); }

unsigned kiln_simulator_lane() { return block().thread() % warp_size; }

void kiln_simulator_barrier(int line) { block().barrier(line); }

void kiln_simulator_warp_barrier(unsigned mask) { block().warp_barrier(mask); }

std::uint64_t kiln_simulator_shuffle(unsigned mask, std::uint64_t bits, unsigned source) {
  return block().shuffle(mask, bits, source);
}

unsigned kiln_simulator_ballot(unsigned mask, bool vote) { return block().ballot(mask, vote); }

void kiln_simulator_atomic(void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) misaligned(address);
  Grid::running().check(Access::atomic, address, bytes);
}

float kiln_simulator_sample(CUtexObject handle, int axes, float x, float y, float z) {
  const auto found = textures().find(handle);
  require(found != textures().end() && !found->second.texels->values.empty() &&
              found->second.device == Grid::running().device(),
          "the texture is destroyed, or is not this device's", CUDA_ERROR_ILLEGAL_ADDRESS);
  require(found->second.texels->axes == axes, "the texture has another number of axes",
          CUDA_ERROR_LAUNCH_FAILED);
  return found->second.sample({x, y, z});
}

void kiln_simulator_trap() { fail(CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped"); }

void __wrap___tsan_init() {}

#define KILN_ACCESS(access, bytes)                           \
  void __wrap___tsan_##access##bytes(const void* address) {  \
    Grid::running().check(Access::access, address, (bytes)); \
  }
#define KILN_ACCESSES(access)                                                   \
  KILN_ACCESS(access, 1)                                                        \
  KILN_ACCESS(access, 2)                                                        \
  KILN_ACCESS(access, 4)                                                        \
  KILN_ACCESS(access, 8)                                                        \
  KILN_ACCESS(access, 16)                                                       \
  void __wrap___tsan_##access##_range(const void* address, std::size_t bytes) { \
    Grid::running().check(Access::access, address, bytes);                      \
  }
KILN_ACCESSES(read)
KILN_ACCESSES(write)

void __wrap___ubsan_handle_type_mismatch_v1(void* /*data*/, const void* address) {
  misaligned(address);
}

// A card would not stop at these, but NVRTC may assume that they never happen.
#define KILN_UNDEFINED(check, what)                                                                \
  void __wrap___ubsan_handle_##check(const SourceLocation* location) {                             \
    fail(CUDA_ERROR_LAUNCH_FAILED, "line {} has undefined behaviour: {}", location->line, (what)); \
  }
KILN_UNDEFINED(divrem_overflow, "a division by zero, or one that overflows")
KILN_UNDEFINED(shift_out_of_bounds, "a shift by too much")
KILN_UNDEFINED(add_overflow, "a signed overflow")
KILN_UNDEFINED(sub_overflow, "a signed overflow")
KILN_UNDEFINED(mul_overflow, "a signed overflow")
KILN_UNDEFINED(negate_overflow, "a signed overflow")
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
