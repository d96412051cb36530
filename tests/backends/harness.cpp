// Opens real backends apart from the process's own, and moves vectors through their streams.
#include "backends/harness.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/module_loader.hpp"
#include "support/fixture.hpp"

namespace kiln::backend {
namespace {

constexpr const char* affine_llvm = R"(
define void @kiln_kernel(ptr %arguments, i64 %group, ptr %local) {
  %out = load ptr, ptr %arguments
  %in.slot = getelementptr i64, ptr %arguments, i64 1
  %in = load ptr, ptr %in.slot
  %scale.slot = getelementptr i64, ptr %arguments, i64 2
  %narrow = load i8, ptr %scale.slot
  %scale = sext i8 %narrow to i32
  %scale.first = insertelement <4 x i32> poison, i32 %scale, i64 0
  %scales = shufflevector <4 x i32> %scale.first, <4 x i32> poison, <4 x i32> zeroinitializer
  %shift.slot = getelementptr i64, ptr %arguments, i64 3
  %shift = load <1 x i32>, ptr %shift.slot
  %shifts = shufflevector <1 x i32> %shift, <1 x i32> poison, <4 x i32> zeroinitializer
  %from = getelementptr <4 x i32>, ptr %in, i64 %group
  %to = getelementptr <4 x i32>, ptr %out, i64 %group
  %x = load <4 x i32>, ptr %from, align 4
  %scaled = mul <4 x i32> %x, %scales
  %y = add <4 x i32> %scaled, %shifts
  store <4 x i32> %y, ptr %to, align 4
  ret void
})";

constexpr const char* affine_opencl = R"(
kernel void kiln_kernel(global char* out, long out_offset, global char* in, long in_offset,
                        char scale, int shift) {
  size_t i = get_group_id(0) * 4 + get_local_id(0);
  ((global int*)(out + out_offset))[i] = ((global int*)(in + in_offset))[i] * scale + shift;
})";

constexpr const char* affine_cuda = R"(
extern "C" __global__ void kiln_kernel(int* out, const int* in, signed char scale, int shift) {
  const unsigned i = blockIdx.x * 4 + threadIdx.x;
  out[i] = in[i] * scale + shift;
})";

}  // namespace

std::vector<Configuration> configurations() {
  std::vector<Configuration> all{{"cpu", "cpu", "KILN_THREADS", "3"},
                                 {"opencl", "opencl"},
                                 {"opencl_buffers", "opencl", "KILN_INTERNAL_OPENCL_NO_SVM", "1"}};
  if (std::ranges::count(test::tested_devices(), "cuda:0") != 0) all.push_back({"cuda", "cuda"});
  return all;
}

std::unique_ptr<Device> open_driver(const Configuration& configuration) {
  if (configuration.variable != nullptr) setenv(configuration.variable, configuration.value, 1);
  Backend opened = runtime::open_backend(configuration.backend, runtime::module_directories());
  if (configuration.variable != nullptr) unsetenv(configuration.variable);
  return std::move(opened.devices.at(configuration.ordinal));
}

Words read_words(Queue& queue, Location source, std::int64_t count) {
  Words words(count);
  queue.download(words.data(), source, count * 4);
  return words;
}

std::unique_ptr<Block> block_of(Device& device, Queue& queue, const Words& words, Kind kind) {
  auto block = device.allocate(std::ssize(words) * 4, kind);
  queue.upload({block.get(), 0}, words.data(), std::ssize(words) * 4);
  queue.synchronize();
  return block;
}

void double_and_increment(Queue& queue, const Kernel& affine, Location words, std::int64_t count) {
  const std::array<std::uint64_t, 2> scalars{2, 1};
  queue.launch(affine, {.groups = count / affine_group}, std::array{words, words}, scalars);
}

std::unique_ptr<runtime::Device> open_device(const char* backend, const char* variable,
                                             const char* value, std::string cache) {
  return std::make_unique<runtime::Device>(backend,
                                           open_driver({backend, backend, variable, value}),
                                           runtime::DiskCache(std::move(cache)));
}

runtime::BufferPtr upload(runtime::Stream& stream, const Words& words) {
  runtime::BufferPtr buffer = stream.allocate(std::ssize(words) * 4);
  stream.upload(*buffer, 0, words.data(), buffer->size());
  return buffer;
}

Words download(runtime::Stream& stream, runtime::Buffer& buffer) {
  Words words(buffer.size() / 4);
  stream.download(words.data(), buffer, 0, buffer.size());
  return words;
}

codegen::Source affine_source(const codegen::Target& target) {
  const char* gpu_text = target.dialect == codegen::Dialect::cuda ? affine_cuda : affine_opencl;
  return {.text = target.is_cpu() ? affine_llvm : gpu_text,
          .buffer_count = 2,
          .scalar_bytes = {1, 4},
          .group_size = affine_group};
}

void launch_affine(runtime::Stream& stream, const runtime::Program& program,
                   runtime::BufferArgument out, runtime::BufferArgument in, std::int64_t count,
                   std::int8_t scale, std::int32_t shift) {
  out.written = true;
  const std::array<std::uint64_t, 2> scalars{static_cast<std::uint8_t>(scale),
                                             static_cast<std::uint32_t>(shift)};
  stream.launch(program, {.groups = count / affine_group, .threaded = true}, std::array{out, in},
                scalars);
}

}  // namespace kiln::backend
