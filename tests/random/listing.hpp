// Prints programs as C++ that can be pasted into a test.
#pragma once

#include <string>

#include "random/program.hpp"

namespace kiln::random_programs {

/// The first thing that kiln got wrong in a program.
struct Fault {
  std::string description;
  std::size_t step = SIZE_MAX;  ///< Whose elements are wrong, if any are.
  std::size_t element = 0;
  Answer answer;
};

/// The body of a test for found_test.cpp, which expects the right answer where the fault was.
std::string listing(const Program& program, const Fault& fault);

}  // namespace kiln::random_programs
