// The helpers of the simulator's own tests.
#include "cuda_simulator/harness.hpp"

#include <nvrtc.h>

#include <stdexcept>

namespace kiln::simulator {
namespace {

std::string describe(CUresult result) {
  const char* name = "an unknown error";
  cuGetErrorName(result, &name);
  return std::string(name) + ": " + control()->last_reason();
}

}  // namespace

void ok(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(describe(result));
}

std::string compile(const std::string& source, const std::string& architecture,
                    const char* option) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  const std::string target = "-arch=" + architecture;
  const std::array options{target.c_str(), option};
  const bool accepted = nvrtcCompileProgram(program, 2, options.data()) == NVRTC_SUCCESS;
  const bool is_real = architecture.starts_with("sm");
  const auto get_size = !accepted ? nvrtcGetProgramLogSize
                        : is_real ? nvrtcGetCUBINSize
                                  : nvrtcGetPTXSize;
  const auto get = !accepted ? nvrtcGetProgramLog : is_real ? nvrtcGetCUBIN : nvrtcGetPTX;
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  nvrtcDestroyProgram(&program);
  if (!accepted) throw std::runtime_error(bytes);
  return bytes;
}

SimulatorTest::SimulatorTest() {
  ok(cuInit(0));
  for (int device = 0; device < 4; ++device)
    ok(cuDevicePrimaryCtxRetain(&contexts[device], device));
  use_device(0);
}

SimulatorTest::~SimulatorTest() {
  control()->recover();
  cuCtxSetCurrent(nullptr);
  for (int device = 0; device < 4; ++device) cuDevicePrimaryCtxRelease(device);
}

CUstream SimulatorTest::new_stream(unsigned flags) {
  CUstream stream = nullptr;
  ok(cuStreamCreate(&stream, flags));
  return stream;
}

CUevent SimulatorTest::record(CUstream stream) {
  CUevent event = nullptr;
  ok(cuEventCreate(&event, CU_EVENT_DEFAULT));
  ok(cuEventRecord(event, stream));
  return event;
}

CUdeviceptr SimulatorTest::upload(const Words& words) {
  CUdeviceptr address = 0;
  ok(cuMemAlloc(&address, words.size() * sizeof(int)));
  ok(cuMemcpyHtoD(address, words.data(), words.size() * sizeof(int)));
  ok(cuStreamSynchronize(nullptr));
  return address;
}

Words SimulatorTest::download(CUdeviceptr address, std::size_t count, CUstream stream) {
  Words words(count);
  ok(cuMemcpyDtoHAsync(words.data(), address, count * sizeof(int), stream));
  ok(cuStreamSynchronize(stream));
  return words;
}

CUfunction SimulatorTest::load(const std::string& body, const std::string& architecture) {
  const std::string source =
      "extern \"C\" __global__ void __launch_bounds__(128) test(int* x) {\n"
      "const int i = threadIdx.x;\n" +
      body + "\n}";
  CUfunction kernel = nullptr;
  ok(cuModuleLoadData(&module, compile(source, architecture).data()));
  ok(cuModuleGetFunction(&kernel, module, "test"));
  return kernel;
}

CUresult SimulatorTest::launch(CUfunction kernel, unsigned blocks, unsigned threads, CUdeviceptr x,
                               CUstream stream) {
  void* argument = &x;
  return cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, &argument, nullptr);
}

std::string SimulatorTest::fault_of(CUfunction kernel, unsigned threads, CUdeviceptr x) {
  ok(launch(kernel, 1, threads, x));
  const CUresult result = cuCtxSynchronize();
  control()->recover();
  return result == CUDA_SUCCESS ? "" : describe(result);
}

}  // namespace kiln::simulator
