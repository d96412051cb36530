// Users' own CUDA C and OpenCL C, and the textures that it samples.
#include <gmock/gmock.h>

#include <numeric>
#include <string>

#include "backends/harness.hpp"

namespace kiln::backend {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

struct Affine {
  std::int32_t scale;
  std::int32_t shift;
};

// `reverse` reverses each group's items through local memory, and `sample` reads three textures.
constexpr const char* opencl_text = R"(
typedef struct { int scale, shift; } Affine;
kernel void reverse(Affine affine, global int* x, local int* spare, global int* absent, char step) {
  size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  size_t item = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) +
                get_local_id(0);
  x += size * ((get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) +
               get_group_id(0));
  spare[item] = x[item];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[item] = spare[size - 1 - item] * affine.scale + affine.shift + (absent ? 0 : step);
})";

constexpr const char* cuda_text = R"(
struct Affine { int scale, shift; };
extern "C" __global__ void reverse(Affine affine, int* x, int* absent, char step) {
  extern __shared__ int spare[];
  unsigned size = blockDim.x * blockDim.y * blockDim.z;
  unsigned item = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  x += size * ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
  spare[item] = x[item];
  __syncthreads();
  x[item] = spare[size - 1 - item] * affine.scale + affine.shift + (absent ? 0 : step);
}
__global__ void mangled() {})";

constexpr const char* opencl_sampling = R"(
kernel void sample(global float* out, image1d_t line, sampler_t a, image2d_t plane, sampler_t b,
                   image3d_t box, sampler_t c, float x, float y, float z) {
  out[0] = read_imagef(line, a, x).x;
  out[1] = read_imagef(plane, b, (float2)(x, y)).x;
  out[2] = read_imagef(box, c, (float4)(x, y, z, 0)).x;
})";

constexpr const char* cuda_sampling = R"(
extern "C" __global__ void sample(float* out, cudaTextureObject_t line, cudaTextureObject_t plane,
                                  cudaTextureObject_t box, float x, float y, float z) {
  out[0] = tex1D<float>(line, x);
  out[1] = tex2D<float>(plane, x, y);
  out[2] = tex3D<float>(box, x, y, z);
})";

template <class T>
Argument by_value(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

auto refused_with(const std::string& text) { return ThrowsMessage<ValueError>(HasSubstr(text)); }

class Native : public testing::TestWithParam<Configuration> {
 protected:
  bool is_cuda() const { return device_->description().target.dialect == codegen::Dialect::cuda; }
  codegen::Source source(const char* entry = "reverse") const {
    return {.text = is_cuda() ? cuda_text : opencl_text, .native_entry = entry};
  }
  std::vector<Argument> arguments(Location x, std::int64_t local_bytes) const {
    return {by_value(affine_), x, LocalMemory{local_bytes}, Location{}, by_value(step_)};
  }

  Affine affine_{10, 3};
  char step_ = 2;
  std::unique_ptr<Device> device_ = open_driver(GetParam());
  std::unique_ptr<Queue> queue_ = device_->create_queue();
};

std::vector<Configuration> gpus() {
  std::vector<Configuration> all = configurations();
  all.erase(all.begin());
  return all;
}

INSTANTIATE_TEST_SUITE_P(All, Native, testing::ValuesIn(gpus()), testing::PrintToStringParamName());

TEST_P(Native, AKernelFromItsBinaryTakesAnyGridAndItsOwnArguments) {
  std::string binary;
  device_->compile(source(), &binary);
  const auto kernel = device_->load(source(), binary);
  Words words(144);
  std::iota(words.begin(), words.end(), 0);
  const auto x = block_of(*device_, *queue_, words);
  // On CUDA, all the local memory is more than a kernel gets without asking.
  queue_->launch_native(*kernel, {3, {2, 3, 2}, {3, 2, 2}},
                        arguments({x.get(), 0}, is_cuda() ? kernel->limits().local_bytes : 48));
  for (int i = 0; i < 144; ++i) words[i] = (((i / 12 * 12) + 11 - (i % 12)) * 10) + 5;
  EXPECT_EQ(read_words(*queue_, {x.get(), 0}, 144), words);

  std::vector<Argument> swapped = arguments({x.get(), 0}, 48);
  std::swap(swapped[3], swapped[4]);
  EXPECT_THAT([&] { queue_->launch_native(*kernel, {}, swapped); }, refused_with("of reverse"));
}

TEST_P(Native, APointerMayStartInsideItsBlock) {
  const auto kernel = device_->compile(source(), nullptr);
  const auto x = block_of(*device_, *queue_, Words(1026, 1));
  const auto launch_at = [&](std::int64_t offset) {
    queue_->launch_native(*kernel, {}, arguments({x.get(), offset}, 4));
    return read_words(*queue_, {x.get(), offset - 4}, 3);
  };
  EXPECT_THAT(launch_at(4096), ElementsAre(1, 15, 1));
  if (device_->description().has_addresses) {
    EXPECT_THAT(launch_at(4), ElementsAre(1, 15, 1));
  } else {
    EXPECT_THAT([&] { launch_at(4); }, refused_with("starts 4 bytes into an OpenCL buffer"));
  }
}

TEST_P(Native, ALaunchThatCannotWorkIsRefusedAndChangesNothing) {
  const auto kernel = device_->compile(source(), nullptr);
  const Limits limits = kernel->limits();
  const auto x = block_of(*device_, *queue_, {1});
  const std::vector<Argument> good = arguments({x.get(), 0}, 4);
  const auto launching = [&](Geometry geometry, const std::vector<Argument>& given) {
    return [&, geometry, given] { queue_->launch_native(*kernel, geometry, given); };
  };
  launching({}, good)();
  EXPECT_THAT(launching({2, {1, 1, 1}, {limits.group_extents[0], 2, 1}}, good),
              refused_with("allows " + std::to_string(limits.group_size) + " for reverse"));
  EXPECT_THAT(launching({3, {1, 1, 1}, {1, 1, limits.group_extents[2] + 1}}, good),
              refused_with("items along z"));
  EXPECT_THAT(launching({2, {1, limits.groups[1] + 1, 1}}, good), refused_with("groups along y"));
  EXPECT_THAT(launching({}, arguments({x.get(), 0}, limits.local_bytes + 1)),
              refused_with("bytes of local memory"));
  EXPECT_THAT(launching({}, {good.begin(), good.end() - 1}), refused_with("arguments, not"));
  std::vector<Argument> too_wide = good;
  too_wide.back() = by_value(affine_);
  EXPECT_THAT(launching({}, too_wide), refused_with("bytes"));
  EXPECT_THAT(read_words(*queue_, {x.get(), 0}, 1), ElementsAre(15));
}

TEST_P(Native, ErrorsInTheSourceAreNamed) {
  EXPECT_THAT([&] { device_->compile(source("mangled"), nullptr); },
              ThrowsMessage<DeviceError>(AllOf(HasSubstr("no kernel \"mangled\""),
                                               HasSubstr(is_cuda() ? "extern" : "reverse"))));
  codegen::Source broken = source();
  broken.text += "\nunheard_of x;";
  EXPECT_THAT([&] { device_->compile(broken, nullptr); },
              ThrowsMessage<DeviceError>(HasSubstr("unheard_of")));
}

TEST_P(Native, TexturesFilterAndMeetTheirEdgesInOneToThreeAxes) {
  if (device_->description().largest_textures[2][2] == 0) GTEST_SKIP() << "no texture hardware";
  const auto kernel = device_->compile(
      {.text = is_cuda() ? cuda_sampling : opencl_sampling, .native_entry = "sample"}, nullptr);
  // After one float that is no part of it, element (z, y, x) of 2 by 2 by 4 is 1 + x + 4y + 8z.
  std::vector<float> values(17);
  std::iota(values.begin(), values.end(), 0.F);
  const auto shared = device_->share(values.data(), 68, true);
  const auto own = device_->allocate(68, Kind::device);
  queue_->copy({own.get(), 0}, {shared.get(), 0}, 68);
  const auto out = device_->allocate(12, Kind::device);

  const auto expect = [&](Filter filter, Edge edge, std::array<float, 3> at,
                          const std::vector<float>& expected) {
    const std::array scaled{(at[0] + 0.5F) / 4, (at[1] + 0.5F) / 2, (at[2] + 0.5F) / 2};
    {
      const auto line = queue_->create_texture({own.get(), 4}, {1, {4, 1, 1}, filter, edge});
      const auto plane = queue_->create_texture({shared.get(), 4}, {2, {4, 2, 1}, filter, edge});
      const auto box = queue_->create_texture({own.get(), 4}, {3, {4, 2, 2}, filter, edge});
      const std::vector<Argument> given{
          Location{out.get(), 0}, line.get(),          plane.get(),        box.get(),
          by_value(scaled[0]),    by_value(scaled[1]), by_value(scaled[2])};
      queue_->launch_native(*kernel, {}, given);
    }
    std::vector<float> found(3);
    queue_->download(found.data(), {out.get(), 0}, 12);
    EXPECT_THAT(found, Pointwise(FloatNear(0.01F), expected))
        << "filter " << static_cast<int>(filter) << ", edge " << static_cast<int>(edge);
  };
  expect(Filter::nearest, Edge::clamp, {1.75F, 0.25F, 0.75F}, {3, 3, 11});
  expect(Filter::linear, Edge::clamp, {1.25F, 0.5F, 0.75F}, {2.25F, 4.25F, 10.25F});
  expect(Filter::nearest, Edge::clamp, {5, -2, 3}, {4, 4, 12});
  expect(Filter::nearest, Edge::wrap, {5, -1, 2}, {2, 6, 6});
  expect(Filter::nearest, Edge::mirror, {5, -1, 2}, {3, 3, 11});
  expect(Filter::nearest, Edge::zero, {1, 1, 2}, {2, 6, 0});
  expect(Filter::linear, Edge::wrap, {3.5F, 0, 1}, {2.5F, 2.5F, 10.5F});
  expect(Filter::linear, Edge::mirror, {4.5F, 0, 1}, {3.5F, 3.5F, 11.5F});
  expect(Filter::linear, Edge::zero, {3.5F, 1, 1}, {2, 4, 8});
}

TEST(NativeSource, IsRefusedByTheCpu) {
  EXPECT_THAT([] { open_driver({"cpu", "cpu"})->compile({.native_entry = "f"}, nullptr); },
              ThrowsMessage<DeviceError>(HasSubstr("no native source")));
}

}  // namespace
}  // namespace kiln::backend
