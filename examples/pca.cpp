// Principal component analysis of the rows of a .npy file.
#include <charconv>
#include <cstdint>
#include <exception>
#include <iomanip>
#include <iostream>
#include <kiln/kiln.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace {

namespace kn = kiln;
using kn::slice;

struct Components {
  kn::Array<double> centre;
  kn::Array<double> variances;   ///< In descending order.
  kn::Array<double> directions;  ///< A column for each.
};

/// The eigenvectors of the covariance matrix that have the largest eigenvalues.
Components principal_components(const kn::Array<double>& points, std::int64_t count) {
  const auto centre = mean(points, 0);
  const auto centred = points - centre;
  const auto covariance = matmul(transpose(centred), centred) / (points.shape()[0] - 1);
  const auto [values, vectors] = kn::linalg::eigh(covariance);
  return {centre, flip(values)(slice(count)), flip(vectors, 1)(slice(), slice(count))};
}

/// The share of the variance that remains when the points are projected onto the components.
double explained_share(const kn::Array<double>& points, const Components& components) {
  const auto scores = matmul(points - components.centre, components.directions);
  return (sum(var(scores, 0)) / sum(var(points, 0))).item();
}

kn::Array<double> load_points(const std::string& path) {
  const kn::AnyArray file = kn::load(path);
  if (file.ndim() != 2 || file.shape()[0] < 2 || file.size() == 0 || is_complex(file.dtype())) {
    throw std::runtime_error(path + " must hold a real matrix with at least two rows of points");
  }
  return kn::astype<double>(file);
}

std::int64_t parse_count(std::string_view text, std::int64_t features) {
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < 1 || count > features) {
    throw std::runtime_error("K must be a whole number from 1 to " + std::to_string(features));
  }
  return count;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::cerr << "usage: pca FILE.npy [K]\n"
                 "Finds the K leading components of the file's rows, by default 5. KILN_DEVICE "
                 "picks the device.\n";
    return 2;
  }
  const kn::Array<double> points = load_points(argv[1]);
  const std::int64_t count = argc == 3 ? parse_count(argv[2], points.shape()[1]) : 5;
  const Components components = principal_components(points, count);

  std::cout << std::fixed << std::setprecision(5);
  std::cout << "device:    " << points.device().id() << " (" << points.device().name() << ")\n";
  std::cout << "points:    " << points.shape() << '\n';
  std::cout << "variances:";
  for (const double variance : components.variances.to_vector()) std::cout << ' ' << variance;
  std::cout << "\nexplained: " << explained_share(points, components) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "pca: " << error.what() << '\n';
  return 1;
}
