// Runs a CUDA kernel of your own and a cuBLAS call on kiln's arrays, with no wait in between.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <exception>
#include <iostream>
#include <kiln/device_view.hpp>
#include <kiln/kiln.hpp>
#include <memory>
#include <stdexcept>
#include <string>

namespace kn = kiln;

namespace {

/// The views carry their strides, so the kernel takes transposes and slices too.
__global__ void add_row_numbers(kn::DeviceView<float, 2> out, kn::DeviceView<const float, 2> in) {
  const long long row = blockIdx.y * blockDim.y + threadIdx.y;
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < out.shape[0] && column < out.shape[1]) out(row, column) = in(row, column) + row;
}

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

kn::Array<float> with_row_numbers(const kn::Array<float>& input, const kn::Stream& stream) {
  kn::Array<float> output = kn::empty_like(input);
  const auto in = input.lock(stream, kn::Access::read_only);
  const auto out = output.lock(stream);
  const dim3 block(16, 16);
  const dim3 grid((input.shape()[1] + 15) / 16, (input.shape()[0] + 15) / 16);
  add_row_numbers<<<grid, block, 0, stream.native<cudaStream_t>()>>>(kn::device_view<2>(out),
                                                                     kn::device_view<2>(in));
  check(cudaGetLastError());
  return output;
}

/// `y += factor * x`, of contiguous arrays.
void add_scaled(cublasHandle_t blas, float factor, const kn::Array<float>& x,
                const kn::Array<float>& y, const kn::Stream& stream) {
  const auto from = x.lock(stream, kn::Access::read_only);
  const auto to = y.lock(stream);
  check(cublasSetStream(blas, stream.native<cudaStream_t>()));
  check(cublasSaxpy(blas, static_cast<int>(x.size()), &factor, from.get(), 1, to.get(), 1));
}

}  // namespace

int main() try {
  for (const kn::BackendStatus& backend : kn::backends()) {
    if (backend.name != "cuda" || backend.available) continue;
    std::cerr << "cuda_kernel: this example needs a CUDA GPU: " << backend.detail << '\n';
    return 1;
  }
  // kiln and the CUDA runtime share the device's primary context.
  const kn::DeviceScope on(kn::device("cuda:0"));
  const kn::Stream stream;
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(blas, &cublasDestroy);

  const auto x = reshape(kn::arange<float>(6), {2, 3}) * 2;  // Lazy until it is locked.
  const auto y = with_row_numbers(transpose(x), stream);
  add_scaled(blas, 10, kn::ones_like(y), y, stream);
  const auto result = y - 1;  // kiln orders this after both calls.

  std::cout << result << '\n';
  return array_equal(result, kn::array<float>({{9, 15}, {12, 18}, {15, 21}})) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "cuda_kernel: " << error.what() << '\n';
  return 1;
}
