// A distributed array, in a program that leaves MPI's start and end to kiln.
#include <exception>
#include <iostream>
#include <kiln/dist/creation.hpp>
#include <kiln/dist/reduction.hpp>

int main() try {
  const auto x = kiln::dist::arange<int>(10);
  std::cout << sum(x) << " on " << x.communicator().size() << " rank\n";
  return 0;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
