// What reductions, scans and sorts make of one run of elements, in plain C++.
#pragma once

#include "random/program.hpp"

namespace kiln::random_programs {

/// A sum whose terms may be added in any blocked order.
class Sum {
 public:
  explicit Sum(DType type) : type_(type) {}

  void add(Number term);
  void add_product(Number a, Number b);
  Answer answer() const;

 private:
  void add_inexact(Wide term, long double magnitude);

  DType type_;
  std::uint64_t bits_ = 0;
  Wide total_;
  long double magnitude_ = 0;  ///< Of the finite terms.
  std::int64_t count_ = 0;
  bool is_coarse_ = true;  ///< All terms are multiples of a small power of two.
  bool has_negative_zero_ = false;
};

/// The positions from which a stable sort takes the terms. NaN comes last in either direction.
Integers sorting_order(Terms terms, DType type, bool descending = false);

// These take terms of the type in which the step computes, and throw `InvalidStep`.
Answer reduce_row(const Step& step, DType type, Terms terms);
Answers transform_row(const Step& step, DType type, Terms terms);

}  // namespace kiln::random_programs
