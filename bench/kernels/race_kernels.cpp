// Races custom kernels against a scalar loop, and against the same kernels in OpenCL C.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "../host_array.hpp"
#include "../suite.hpp"
#include "kernels.hpp"
#include "opencl.hpp"
#include "scalar_mandelbrot.hpp"

namespace bench {
namespace {

struct Times {
  double kiln;
  double rival;
};

std::int64_t groups_for(std::int64_t count, int size) { return (count + size - 1) / size; }

/// The rival fuses products into sums, so near the set's edge its points may take other paths.
void require_alike_pictures(std::span<const std::int32_t> a, std::span<const std::int32_t> b) {
  const std::size_t differing = std::transform_reduce(a.begin(), a.end(), b.begin(), std::size_t{0},
                                                      std::plus(), std::not_equal_to());
  if (differing > a.size() / 100) {
    throw std::runtime_error(fmt::format("kiln and the loop differ at {} points", differing));
  }
}

Times race_mandelbrot(const Options& options) {
  constexpr int most_steps = 256;
  const std::int64_t side = options.shrunk_side(2048);
  const std::vector<float> reals = kiln::linspace<float>(-2, 1, side).to_vector();
  const std::vector<float> imags = kiln::linspace<float>(-1.5, 1.5, side).to_vector();
  const auto row = kiln::from_host(reals);
  const auto column = kiln::from_host(imags, {side, 1});
  const auto with_kiln = [&] { return kiln::map(kernels::escape_time, row, column, most_steps); };
  HostArray<std::int32_t> times({side, side});
  const auto with_loop = [&] {
    loops::mandelbrot({reals.data(), 1, side}, {imags.data(), 1, side}, most_steps, times.out());
  };

  with_loop();
  require_alike_pictures(times.values(), with_kiln().to_vector());
  return {best_time(options, [&] { synchronize(with_kiln()); }), best_time(options, with_loop)};
}

Times race_histogram(const Options& options) {
  constexpr int levels = kernels::levels;
  std::vector<std::uint8_t> pixels((16 << 20) / options.shrink);
  std::mt19937 random(1);
  std::ranges::generate(pixels, [&] { return static_cast<std::uint8_t>(random()); });
  const std::int64_t groups = groups_for(std::ssize(pixels), levels);

  const auto kernel = kiln::kernel(kernels::histogram);
  const auto image = kiln::from_host(pixels);
  const auto with_kiln = [&] {
    auto bins = kiln::zeros<std::uint32_t>({levels});
    kernel.launch({.groups = groups, .group_size = levels}, image, bins);
    return bins;
  };

  OpenClKernel rival(kernels::histogram_in_opencl, "histogram");
  std::vector<std::uint32_t> expected(levels);
  rival.add_buffer(std::as_bytes(std::span(pixels)));
  rival.add_integer(static_cast<cl_int>(pixels.size()));
  rival.add_buffer(std::as_bytes(std::span(expected)));
  const auto with_opencl = [&] {
    rival.clear_result();
    rival.launch({static_cast<std::size_t>(groups * levels)}, {levels});
    rival.finish();
  };

  with_opencl();
  for (const std::uint8_t pixel : pixels) ++expected[pixel];
  require_agreement<std::uint32_t>("OpenCL C and a loop", expected, rival.result<std::uint32_t>());
  require_agreement<std::uint32_t>("kiln and a loop", expected, with_kiln().to_vector());
  return {best_time(options, [&] { synchronize(with_kiln()); }), best_time(options, with_opencl)};
}

Times race_tiled_product(const Options& options) {
  constexpr int side = kernels::side;
  const std::int64_t size = options.shrunk_side(1000);
  const std::int64_t groups = groups_for(size, side);
  std::mt19937 random(1);
  const HostArray<float> a({size, size}, -1, 1, random);
  const HostArray<float> b({size, size}, -1, 1, random);

  const auto kernel = kiln::kernel(kernels::tiled_product);
  const auto left = a.upload();
  const auto right = b.upload();
  const auto product = kiln::empty<float>({size, size});
  const auto with_kiln = [&] {
    kernel.launch({.groups = {groups, groups}, .group_size = {side, side}}, left, right, product);
    synchronize(product);
  };

  OpenClKernel rival(kernels::tiled_product_in_opencl, "tiled_product");
  rival.add_buffer(std::as_bytes(a.values()));
  rival.add_buffer(std::as_bytes(b.values()));
  for (int extent = 0; extent < 3; ++extent) rival.add_integer(static_cast<cl_int>(size));
  rival.add_buffer(std::as_bytes(HostArray<float>({size, size}).values()));
  const auto items = static_cast<std::size_t>(groups * side);
  const auto with_opencl = [&] {
    rival.launch({items, items}, {side, side});
    rival.finish();
  };

  with_kiln();
  with_opencl();
  require_agreement<float>("kiln and OpenCL C", rival.result<float>(), product.to_vector());
  return {best_time(options, with_kiln), best_time(options, with_opencl)};
}

struct Row {
  std::string_view name;
  Times (*race)(const Options& options);
  bool needs_opencl;
  double least_ratio;
};

void race_kernels(const Options& options) {
  std::vector<Row> rows = {{"mandelbrot_map", race_mandelbrot, false, 3},
                           {"histogram_kernel", race_histogram, true, 1},
                           {"tiled_product", race_tiled_product, true, 1}};
  std::erase_if(rows, [&](const Row& row) { return !options.selects(row.name); });
  if (rows.empty()) return;

  const std::string opencl = OpenClKernel::device_name();
  fmt::print("\nCustom kernels, in ms. A ratio above 1 means that kiln is faster.\n");
  fmt::print("{:<18}{:>11}{:>11}{:>12}{:>8}  {}\n", "", "kiln", "rival", "rival/kiln", "target",
             "the rival");
  for (const Row& row : rows) {
    if (row.needs_opencl && opencl.empty()) {
      fmt::print("{:<18}skipped, as OpenCL has no CPU device\n", row.name);
      continue;
    }
    const Times times = row.race(options);
    fmt::print("{:<18}{:>11.3g}{:>11.3g}{:>12.2f}{:>8}  {}\n", row.name, times.kiln, times.rival,
               times.rival / times.kiln, row.least_ratio,
               row.needs_opencl ? "OpenCL C on " + opencl : "a threaded scalar loop");
  }
}

const Table table("kernels", race_kernels);

}  // namespace
}  // namespace bench
