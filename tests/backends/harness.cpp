// Opens real backends apart from the process's own, and moves vectors through their streams.
#include "backends/harness.hpp"

#include <cstdlib>
#include <utility>

#include "runtime/module_loader.hpp"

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

std::unique_ptr<runtime::Device> open_device(const char* backend, const char* variable,
                                             const char* value, std::string cache) {
  if (variable != nullptr) setenv(variable, value, 1);
  Backend opened = runtime::open_backend(backend, runtime::module_directories());
  if (variable != nullptr) unsetenv(variable);
  return std::make_unique<runtime::Device>(backend, std::move(opened.devices.at(0)),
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
