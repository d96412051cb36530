// Races matmul against calling OpenBLAS directly, with and without kiln's libraries.
#include <cblas.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <kiln/kiln.hpp>
#include <kiln/libraries.hpp>
#include <kiln/products.hpp>
#include <random>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "../suite.hpp"

namespace bench {
namespace {

namespace kn = kiln;

struct Size {
  int count;
  int rows;
  int columns;
  int depth;
  bool is_transposed = false;  ///< The left operand is a transposed view.

  Size shrunk(std::int64_t factor) const {
    const auto divide = [](int extent, double by) {
      return std::max(std::min(extent, 9), static_cast<int>(extent / by));
    };
    if (count > 1) return {divide(count, factor), rows, columns, depth, is_transposed};
    const double root = std::sqrt(factor);
    return {1, divide(rows, root), divide(columns, root), divide(depth, root), is_transposed};
  }
};

/// Small whole numbers, whose sums are exact in any order.
template <class T>
std::vector<T> whole_numbers(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % 9) - 4;
  return values;
}

template <class T>
void multiply_directly(const Size& size, const T* a, const T* b, T* c) {
  const auto [count, m, n, k, is_transposed] = size;
  const CBLAS_TRANSPOSE form = is_transposed ? CblasTrans : CblasNoTrans;
  const int leading = is_transposed ? m : k;
  const auto loop = [&](auto gemv, auto gemm) {
    for (int index = 0; index < count; ++index, a += m * k, b += k * n, c += m * n) {
      if (n == 1) {
        gemv(CblasRowMajor, form, m + k - leading, leading, 1, a, leading, b, 1, 0, c, 1);
      } else {
        gemm(CblasRowMajor, form, CblasNoTrans, m, n, k, 1, a, leading, b, n, 0, c, n);
      }
    }
  };
  if constexpr (std::is_same_v<T, float>) {
    loop(cblas_sgemv, cblas_sgemm);
  } else {
    loop(cblas_dgemv, cblas_dgemm);
  }
}

/// Turns every library off while it lives.
class OwnKernels {
 public:
  OwnKernels() { enable(false); }
  OwnKernels(const OwnKernels&) = delete;
  OwnKernels& operator=(const OwnKernels&) = delete;
  ~OwnKernels() { enable(true); }

 private:
  void enable(bool enabled) const {
    for (const kn::LibraryStatus& library : libraries_) {
      if (library.available) kn::set_library_enabled(library.name, enabled);
    }
  }

  std::vector<kn::LibraryStatus> libraries_ = kn::libraries();
};

template <class T>
void race(const Options& options, const char* name, Size size) {
  if (!options.selects(name)) return;
  size = size.shrunk(options.shrink);
  const auto [count, m, n, k, is_transposed] = size;
  const auto batch = static_cast<std::size_t>(count);
  const std::vector<T> a = whole_numbers<T>(batch * m * k, 1);
  const std::vector<T> b = whole_numbers<T>(batch * k * n, 2);
  std::vector<T> c(batch * m * n);
  const auto left = is_transposed ? matrix_transpose(kn::from_host(a, {count, k, m}))
                                  : kn::from_host(a, {count, m, k});
  const auto right = kn::from_host(b, {count, k, n});

  const auto check = [&] {
    if (matmul(left, right).to_vector() != c)
      throw std::runtime_error(fmt::format("{}: kiln and OpenBLAS disagree", name));
  };
  const auto call_directly = [&] { multiply_directly(size, a.data(), b.data(), c.data()); };
  const auto call_kiln = [&] { kn::synchronize(matmul(left, right)); };
  call_directly();
  check();

  const auto [direct, with_library] =
      best_times_in_turn(options, options.pause_ms, call_directly, call_kiln);
  const OwnKernels off;
  check();
  const double own = best_time(options, call_kiln);
  fmt::print("{:<28}{:>10.3f}{:>10.3f}{:>8.2f}{:>12.3f}{:>8.2f}\n", name, direct, with_library,
             with_library / direct, own, own / direct);
}

void race_products(const Options& options) {
  if (const int threads = requested_threads(); threads > 0) openblas_set_num_threads(threads);
  fmt::print("\nMatrix products, in milliseconds. OpenBLAS has {} threads and kernels for {}.\n",
             openblas_get_num_threads(), openblas_get_corename());
  fmt::print("{:<28}{:>10}{:>10}{:>8}{:>12}{:>8}\n", "", "OpenBLAS", "kiln", "ratio", "own kernel",
             "ratio");
  race<float>(options, "matmul_f32_256", {1, 256, 256, 256});
  race<float>(options, "matmul_f32_2048", {1, 2048, 2048, 2048});
  race<double>(options, "matmul_f64_1024", {1, 1024, 1024, 1024});
  race<float>(options, "matmul_f32_transposed_1024", {1, 1024, 1024, 1024, true});
  race<float>(options, "matmul_f32_vector_4096", {1, 4096, 1, 4096});
  race<float>(options, "matmul_f32_256_of_64", {256, 64, 64, 64});
  race<float>(options, "matmul_f32_2048_of_32", {2048, 32, 32, 32});
  race<float>(options, "matmul_f32_16384_of_8", {16384, 8, 8, 8});
  race<float>(options, "matmul_f32_262144_of_3", {262144, 3, 3, 3});
}

const Table table("linalg", race_products);

}  // namespace
}  // namespace bench
