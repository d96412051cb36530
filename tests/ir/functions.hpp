// The real math functions, each with glibc's as a reference and the bounds of docs/accuracy.md.
#pragma once

#include <string>
#include <vector>

#include "ir/accuracy.hpp"

namespace kiln::test {

/// A function of one argument ignores the second.
struct Function {
  std::string name;
  int arity;
  AnyArray (*compute)(const AnyArray&, const AnyArray&);
  Real (*exact)(Real, Real);
  double (*in_double)(double, double);
  double cpu_bound;
  double opencl_bound;
};

std::vector<Function> real_functions();

/// The worst of the function's errors, given what it made of each pair.
Worst worst_error(const Function& function, const Reals& x, const Reals& y, const AnyArray& result);

/// Appends pairs whose powers spread over the type's whole range, half with bases close to 1.
void append_powers(DType type, std::size_t count, unsigned seed, Reals& bases, Reals& exponents);

}  // namespace kiln::test
