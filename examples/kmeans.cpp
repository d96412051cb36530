// Lloyd's k-means on the rows of a .npy file, in array expressions alone.
#include <charconv>
#include <chrono>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <kiln/kiln.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

namespace kn = kiln;
using kn::newaxis;
using kn::slice;

// Rounding could in principle make the labels cycle.
constexpr int most_iterations = 10'000;

struct Clustering {
  double inertia;
  std::vector<std::int64_t> sizes;
  int iterations;
};

Clustering kmeans(const kn::Array<double>& points, std::int64_t k) {
  auto centers = points(slice(0, k));
  auto previous = kn::full<std::int64_t>({points.shape()[0]}, -1);
  for (int iteration = 1; iteration <= most_iterations; ++iteration) {
    // No array of points × clusters × features is ever stored: each fuses into its reduction.
    const auto offsets = points(slice(), newaxis) - centers;
    const auto distances = sum(offsets * offsets, 2);
    const auto labels = argmin(distances, 1);
    const auto members =
        labels(slice(), newaxis, newaxis) == kn::arange<std::int64_t>(k)(slice(), newaxis);
    const auto sizes = sum(members, 0);
    if (array_equal(labels, previous)) {
      return {sum(min(distances, 1)).item(), sizes.to_vector(), iteration};
    }
    const auto totals = sum(where(members, points(slice(), newaxis), 0), 0);
    centers = where(sizes > 0, totals / sizes, centers);
    previous = labels;
  }
  throw std::runtime_error("the labels did not settle");
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

kn::Array<double> load_points(const std::string& path) {
  const kn::AnyArray file = kn::load(path);
  if (file.ndim() != 2 || file.size() == 0) {
    refuse(path, " has shape ", file.shape(), "; it needs rows of points and columns of features");
  }
  if (is_complex(file.dtype())) refuse(path, " holds ", file.dtype(), "; points must be real");
  auto points = kn::astype<double>(file);
  if (!all(isfinite(points))) refuse(path, " holds NaN or infinite values; remove those rows");
  return points;
}

std::int64_t parse_k(std::string_view text, std::int64_t point_count) {
  std::int64_t k = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), k);
  if (error != std::errc() || end != text.end() || k < 1 || k > point_count) {
    refuse("K is '", text, "'; it must be a whole number from 1 to the ", point_count, " points");
  }
  return k;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr
        << "usage: kmeans FILE.npy K\n"
           "Clusters the file's rows, starting from the first K. KILN_DEVICE picks the device.\n";
    return 2;
  }
  const kn::Array<double> points = load_points(argv[1]);
  const std::int64_t k = parse_k(argv[2], points.shape()[0]);

  const auto start = std::chrono::steady_clock::now();
  const Clustering result = kmeans(points, k);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const kn::Stats stats = kn::stats();
  std::cout << std::fixed << std::setprecision(3);
  std::cout << "device:     " << points.device().id() << " (" << points.device().name() << ")\n";
  std::cout << "points:     " << points.shape() << '\n';
  std::cout << "inertia:    " << result.inertia << '\n';
  std::cout << "sizes:     ";
  for (const std::int64_t size : result.sizes) std::cout << ' ' << size;
  std::cout << "\niterations: " << result.iterations << '\n';
  std::cout << "kernels:    " << stats.compilations << " compiled, " << stats.cache_hits
            << " found in the cache, " << stats.launches << " launches\n";
  std::cout << "time:       " << time.count() << " s, compilation included\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "kmeans: " << error.what() << '\n';
  return 1;
}
