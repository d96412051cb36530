// Users' own CUDA C and OpenCL C on arrays.
#include "kiln/native_kernel.hpp"

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(NativeSources);

struct Affine {
  float scale;
  float shift;
};

/// Reverses each row of `x` through local memory.
const NativeSource mirror{.entry = "mirror",
                          .cuda = R"(
struct Affine { float scale, shift; };
extern "C" __global__ void mirror(float* y, const float* x, Affine a) {
  extern __shared__ float row[];
  unsigned i = blockIdx.y * blockDim.x + threadIdx.x;
  row[threadIdx.x] = x[i];
  __syncthreads();
  y[i] += a.scale * row[blockDim.x - 1 - threadIdx.x] + a.shift;
})",
                          .opencl = R"(
typedef struct { float scale, shift; } Affine;
kernel void mirror(global float* y, global const float* x, Affine a, local float* row) {
  size_t i = get_group_id(1) * get_local_size(0) + get_local_id(0);
  row[get_local_id(0)] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[i] += a.scale * row[get_local_size(0) - 1 - get_local_id(0)] + a.shift;
})"};

const Launch two_rows{.groups = {2, 1}, .group_size = {1, 3}};

TEST_P(NativeSources, RunsInOrderAndIsCompiledOnce) {
  const auto x = from_host(std::vector<float>{0, 1, 2, 3, 4, 5, 6})(slice(1, {}));
  const auto y = ones<float>({6});
  const auto launch = [&] {
    NativeKernel(mirror).launch(two_rows, y, NativeInput(x), Affine{2, 0.5}, LocalBytes{12});
  };
  if (on_cpu()) {
    KILN_EXPECT_ERROR(launch(), DeviceError, "the CPU compiles no native source");
    return;
  }
  const auto before = y.copy();
  launch();
  EXPECT_THAT(y, HasValues<float>({7.5, 5.5, 3.5, 13.5, 11.5, 9.5}));
  EXPECT_THAT(before, HasValues<float>({1, 1, 1, 1, 1, 1}));
  const CompilationCounter compilations;
  launch();
  EXPECT_EQ(compilations.count(), 0);
  EXPECT_THAT(y, HasValues<float>({14, 10, 6, 26, 22, 18}));
}

TEST_P(NativeSources, MistakesChangeNothing) {
  const auto y = from_host(std::vector<float>(6, 1));
  const NativeKernel kernel(mirror);
  KILN_EXPECT_ERROR(kernel.launch(two_rows, flip(y)), ValueError,
                    "argument 0, of shape (6,) and strides (-4,)");
  KILN_EXPECT_ERROR(kernel.launch(two_rows, broadcast_to(y, {6})), ValueError, "read-only");
  KILN_EXPECT_ERROR(kernel.launch({.groups = {2, 1}, .group_size = 3}, y), ValueError, "no grid");
  KILN_EXPECT_ERROR(kernel.launch(two_rows, 1), ValueError, "needs an array");
  if (on_cpu()) return;
  EXPECT_THROW(kernel.launch(two_rows, y, y), ValueError);
  EXPECT_THROW(kernel.launch({.groups = 1, .group_size = 1 << 20}, y, y, Affine{}, LocalBytes{12}),
               ValueError);
  KILN_EXPECT_ERROR(NativeKernel({.entry = "f"}).launch(two_rows, y), DeviceError,
                    "the source has no");
  const char* broken = "void f() { undeclared_name = 1; }";
  KILN_EXPECT_ERROR(NativeKernel({"f", broken, broken}).launch(two_rows, y), DeviceError,
                    "undeclared_name");
  EXPECT_THAT(y, HasValues<float>({1, 1, 1, 1, 1, 1}));
}

}  // namespace
}  // namespace kiln::test
