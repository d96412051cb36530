// The module that multiplies matrices on OpenCL devices.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <complex>
#include <limits>

#include "core/format.hpp"
#include "runtime/linear_algebra.hpp"

namespace kiln::clblast {
namespace {

using ::clblast::StatusCode;
using library::Factor;
using library::Memory;
using library::Product;

::clblast::Transpose transposition(const Factor& factor) {
  return factor.is_transposed ? ::clblast::Transpose::kYes : ::clblast::Transpose::kNo;
}

/// Its offsets count elements, and its kernels index with `int`s.
bool is_reachable(const Product& product) {
  const std::int64_t bytes = library::number_bytes(product.type);
  const auto reaches = [&](const Factor& factor, std::int64_t rows, std::int64_t columns) {
    const std::int64_t end = (factor.memory.offset / bytes) +
                             ((product.count - 1) * factor.batch_stride) +
                             ((factor.is_transposed ? columns : rows) * factor.leading);
    return factor.memory.offset % bytes == 0 && end <= std::numeric_limits<int>::max();
  };
  const Factor result{product.result, false, product.columns, product.rows * product.columns};
  return reaches(product.left, product.rows, product.depth) &&
         reaches(product.right, product.depth, product.columns) &&
         reaches(result, product.rows, product.columns);
}

template <class T>
StatusCode enqueue(cl_command_queue queue, const Product& product) {
  const auto buffer = [](const Memory& memory) { return static_cast<cl_mem>(memory.handle); };
  const auto offset = [](const Memory& memory) { return memory.offset / sizeof(T); };
  const auto& [type, count, rows, columns, depth, left, right, result] = product;
  constexpr auto layout = ::clblast::Layout::kRowMajor;
  if (count == 1) {
    return ::clblast::Gemm<T>(layout, transposition(left), transposition(right), rows, columns,
                              depth, 1, buffer(left.memory), offset(left.memory), left.leading,
                              buffer(right.memory), offset(right.memory), right.leading, 0,
                              buffer(result), offset(result), columns, &queue);
  }
  return ::clblast::GemmStridedBatched<T>(
      layout, transposition(left), transposition(right), rows, columns, depth, 1,
      buffer(left.memory), offset(left.memory), left.leading, left.batch_stride,
      buffer(right.memory), offset(right.memory), right.leading, right.batch_stride, 0,
      buffer(result), offset(result), columns, rows * columns, count, &queue);
}

StatusCode enqueue(cl_command_queue queue, const Product& product) {
  switch (product.type) {
    case DType::float32: return enqueue<float>(queue, product);
    case DType::float64: return enqueue<double>(queue, product);
    case DType::complex64: return enqueue<std::complex<float>>(queue, product);
    default: return enqueue<std::complex<double>>(queue, product);
  }
}

class ClBlast final : public library::LinearAlgebra {
 public:
  std::string detail() const override { return "CLBlast"; }

  // Its 16-bit products sum in 16 bits, and its gemv would compile a program for little gain.
  bool can_multiply(const Product& product) const override {
    return product.type >= DType::float32 && product.rows > 1 && product.columns > 1 &&
           product.fits_int();
  }

  bool multiply(const library::Queue& queue, const Product& product) override {
    if (!is_reachable(product)) return false;
    auto* const commands = static_cast<cl_command_queue>(queue.handle);
    const StatusCode status = enqueue(commands, product);
    clFlush(commands);
    switch (status) {
      case StatusCode::kSuccess: return true;
      // The kernels that it has chosen do not suit the device, or their copies do not fit on it.
      case StatusCode::kInvalidLocalThreadsTotal:
      case StatusCode::kInvalidLocalThreadsDim:
      case StatusCode::kInvalidLocalMemUsage:
      case StatusCode::kInvalidBufferSize:
      case StatusCode::kTempBufferAllocFailure: return false;
      default:
        fail<DeviceError>(
            "matmul: CLBlast failed with status {}; KILN_DISABLE_LIBRARIES=clblast avoids it",
            static_cast<int>(status));
    }
  }
};

}  // namespace
}  // namespace kiln::clblast

KILN_LIBRARY_MODULE(kiln::clblast::ClBlast);
