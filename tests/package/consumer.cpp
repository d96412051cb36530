// An expression, and an error that crosses the library's boundary.
#include <iostream>
#include <kiln/kiln.hpp>

namespace kn = kiln;

int main() try {
  const auto x = kn::array<float>({{1, 2, 3}, {4, 6, 8}});
  std::cout << x / max(x, -1, kn::keepdims) << '\n';
  std::cout << x + kn::zeros<float>({5}) << '\n';
  return 1;
} catch (const kn::ShapeError& error) {
  std::cout << error.what() << '\n';
  return 0;
}
