// Saves points that are scattered around a few centres, for the k-means example to find.
#include <cstddef>
#include <exception>
#include <iostream>
#include <kiln/kiln.hpp>
#include <random>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: blobs FILE.npy\n";
    return 2;
  }
  constexpr int blobs = 10;
  constexpr int points_per_blob = 10'000;
  constexpr int features = 16;

  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> values((points_per_blob + 1) * blobs * features);
  for (double& value : values) value = normal(random);

  const auto noise = kiln::from_host(values, {points_per_blob + 1, blobs, features});
  const auto centers = noise(0);
  const auto points = centers + noise(kiln::slice(1, {}));
  kiln::save(argv[1], reshape(points, {-1, features}));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "blobs: " << error.what() << '\n';
  return 1;
}
