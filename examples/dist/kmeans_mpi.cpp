// Lloyd's k-means on the rows of a .npy file, starting from the first K, over MPI ranks.
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <kiln/dist.hpp>
#include <stdexcept>
#include <string>

namespace kn = kiln;
using kn::newaxis;
using kn::slice;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: kmeans FILE.npy K\n";
    return 2;
  }
  const auto points = kn::astype<double>(kn::dist::load(argv[1]));
  const std::int64_t k = std::stoll(argv[2]);
  if (points.ndim() != 2 || k < 1 || k > points.shape()[0])
    throw std::invalid_argument("the file needs rows of points, and K is from 1 to their number");

  auto centers = replicate(points(slice(0, k)));
  auto previous = kn::full_like<std::int64_t>(points(slice(), 0), -1);
  // Rounding could in principle make the labels cycle.
  for (int iteration = 1; iteration <= 10'000; ++iteration) {
    const auto offsets = points(slice(), newaxis) - centers;
    const auto distances = sum(offsets * offsets, 2);
    const auto labels = argmin(distances, 1);
    const auto members =
        labels(slice(), newaxis, newaxis) == kn::arange<std::int64_t>(k)(slice(), newaxis);
    const auto sizes = sum(members, 0);
    if (array_equal(labels, previous)) {
      const double inertia = sum(min(distances, 1)).item();
      if (kn::dist::world().rank() != 0) return 0;
      std::cout << "iterations: " << iteration << "\nsizes: " << sizes(slice(), 0) << '\n';
      std::cout << "inertia: " << std::fixed << std::setprecision(3) << inertia << '\n';
      return 0;
    }
    const auto totals = sum(where(members, points(slice(), newaxis), 0), 0);
    centers = where(sizes > 0, totals / sizes, centers);
    previous = labels;
  }
  throw std::runtime_error("the labels did not settle");
} catch (const std::exception& error) {
  std::cerr << "kmeans: " << error.what() << '\n';
  return 1;
}
