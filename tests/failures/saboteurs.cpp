// The program defines `operator new` and some of OpenCL's and LLVM's functions, so that the
// backends call these instead. The simulated CUDA driver has a switch of its own.
#include "failures/saboteurs.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>

#include "cuda_simulator/control.hpp"

namespace kiln::test {
namespace {

enum class Sort : std::uint8_t { none, compilation, memory, driver, heap };

struct Trap {
  Sort sort = Sort::none;
  int skip = 0;
  bool has_struck = false;

  bool strikes(Sort call) {
    if (call != sort || (has_struck && call != Sort::memory) || skip-- > 0) return false;
    return has_struck = true;
  }
};

constinit thread_local Trap trap;
constinit thread_local std::int64_t balance = 0;

Saboteur by_trap(std::string name, Sort sort) {
  return {std::move(name), [=](int skip) { trap = {sort, skip}; },
          [] { return std::exchange(trap, {}).has_struck; }};
}

Saboteur by_simulator(const char* call, int error, int count) {
  const simulator::Control* control = simulator::control();
  if (control == nullptr) return by_trap(call, Sort::driver);
  const auto last_spared = std::make_shared<std::int64_t>();
  return {call,
          [=](int skip) {
            *last_spared = control->calls(call) + skip;
            control->fail(call, error, skip, count);
          },
          [=] {
            control->recover();
            return control->calls(call) > *last_spared;
          }};
}

bool is_cuda(Device device) { return device.id().starts_with("cuda"); }

constexpr int cuda_invalid_value = 1;
constexpr int cuda_out_of_memory = 2;
constexpr int opencl_invalid_value = -30;
constexpr int opencl_allocation_failure = -4;
constexpr int opencl_build_failure = -11;

struct TrappedAllocator final : Allocator {
  void* allocate(std::int64_t bytes) override {
    return trap.strikes(Sort::memory) ? nullptr : std::aligned_alloc(64, bytes);
  }
  void deallocate(void* block, std::int64_t /*bytes*/) noexcept override { std::free(block); }
};

/// All these functions take integers and pointers, so one signature can pass on the arguments of
/// any.
using Word = std::intptr_t;
using Words = std::array<Word, 14>;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                          Word, Word);

/// The one among the caller's own dependencies.
Function real_function(const char* name, const void* caller) {
  Dl_info info{};
  dladdr(caller, &info);
  return reinterpret_cast<Function>(dlsym(dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD), name));
}

Word null_with_status(Word destination, int status) {
  if (destination != 0) *reinterpret_cast<int*>(destination) = status;
  return 0;
}

Word llvm_failure(Word message) {
  *reinterpret_cast<char**>(message) = strdup("a test made it fail");
  return 1;
}

}  // namespace

#define KILN_INTERPOSE(name, sort, failure)                                                   \
  extern "C" [[gnu::visibility("default")]] Word name(Word a, Word b, Word c, Word d, Word e, \
                                                      Word f, Word g, Word h, Word i, Word j, \
                                                      Word k, Word l, Word m, Word n) {       \
    const Words words{a, b, c, d, e, f, g, h, i, j, k, l, m, n};                              \
    if (trap.strikes(Sort::sort)) return failure;                                             \
    static const Function real = real_function(#name, __builtin_return_address(0));           \
    return std::apply(real, words);                                                           \
  }
#define KILN_DRIVER_CALL(name) KILN_INTERPOSE(name, driver, opencl_invalid_value)

// NOLINTBEGIN(readability-identifier-naming)
KILN_INTERPOSE(LLVMTargetMachineEmitToMemoryBuffer, compilation, llvm_failure(words[3]))
KILN_INTERPOSE(clBuildProgram, compilation, opencl_build_failure)
KILN_INTERPOSE(clCreateProgramWithSource, compilation,
               null_with_status(words[4], opencl_invalid_value))
KILN_INTERPOSE(clCreateKernel, compilation, null_with_status(words[2], opencl_invalid_value))
KILN_INTERPOSE(clSVMAlloc, memory, 0)
KILN_INTERPOSE(clCreateBuffer, memory, null_with_status(words[4], opencl_allocation_failure))
KILN_INTERPOSE(clCreateCommandQueue, driver, null_with_status(words[3], opencl_invalid_value))
KILN_INTERPOSE(clEnqueueMapBuffer, driver, null_with_status(words[9], opencl_invalid_value))
KILN_DRIVER_CALL(clEnqueueBarrierWithWaitList)
KILN_DRIVER_CALL(clEnqueueCopyBuffer)
KILN_DRIVER_CALL(clEnqueueCopyBufferRect)
KILN_DRIVER_CALL(clEnqueueFillBuffer)
KILN_DRIVER_CALL(clEnqueueMarkerWithWaitList)
KILN_DRIVER_CALL(clEnqueueNDRangeKernel)
KILN_DRIVER_CALL(clEnqueueReadBuffer)
KILN_DRIVER_CALL(clEnqueueReadBufferRect)
KILN_DRIVER_CALL(clEnqueueSVMMap)
KILN_DRIVER_CALL(clEnqueueSVMMemFill)
KILN_DRIVER_CALL(clEnqueueSVMMemcpy)
KILN_DRIVER_CALL(clEnqueueSVMUnmap)
KILN_DRIVER_CALL(clEnqueueUnmapMemObject)
KILN_DRIVER_CALL(clEnqueueWriteBuffer)
KILN_DRIVER_CALL(clEnqueueWriteBufferRect)
KILN_DRIVER_CALL(clFinish)
KILN_DRIVER_CALL(clFlush)
KILN_DRIVER_CALL(clSetKernelArg)
KILN_DRIVER_CALL(clSetKernelArgSVMPointer)
KILN_DRIVER_CALL(clWaitForEvents)
// NOLINTEND(readability-identifier-naming)

Saboteur compiler_saboteur(Device device) {
  return is_cuda(device) ? by_simulator("cuModuleLoadData", cuda_invalid_value, -1)
                         : by_trap("compilation", Sort::compilation);
}

Saboteur memory_saboteur(Device device) {
  if (is_cuda(device)) return by_simulator("cuMemAlloc", cuda_out_of_memory, -1);
  if (device.id() != "cpu") return by_trap("allocation", Sort::memory);
  return {"allocation",
          [=](int skip) {
            device.pool().set_allocator(std::make_shared<TrappedAllocator>());
            trap = {Sort::memory, skip};
          },
          [=] {
            device.pool().set_allocator(nullptr);
            return std::exchange(trap, {}).has_struck;
          }};
}

std::vector<Saboteur> driver_saboteurs(Device device) {
  if (device.id() == "cpu") return {};
  if (!is_cuda(device)) return {by_trap("OpenCL call", Sort::driver)};
  std::vector<Saboteur> all;
  for (const char* call : {"cuCtxPushCurrent",       "cuMemHostAlloc",
                           "cuMemHostRegister",      "cuMemHostGetDevicePointer",
                           "cuPointerGetAttributes", "cuMemcpyHtoDAsync",
                           "cuMemcpyDtoHAsync",      "cuMemcpyDtoDAsync",
                           "cuMemcpyAsync",          "cuMemcpy2DAsync",
                           "cuMemsetD8Async",        "cuMemsetD32Async",
                           "cuStreamCreate",         "cuStreamSynchronize",
                           "cuStreamWaitEvent",      "cuEventCreate",
                           "cuEventRecord",          "cuEventQuery",
                           "cuEventSynchronize",     "cuLaunchKernel"}) {
    if (simulator::control() != nullptr) all.push_back(by_simulator(call, cuda_invalid_value, 1));
  }
  return all;
}

Saboteur heap_saboteur() { return by_trap("operator new", Sort::heap); }

std::int64_t heap_balance() { return balance; }

}  // namespace kiln::test

// The forms for arrays call these.

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  if (kiln::test::trap.strikes(kiln::test::Sort::heap)) return nullptr;
  ++kiln::test::balance;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) --kiln::test::balance;
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
