// The heat example as one would write it with MPI alone.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bench {

/// This rank's rows of a square with fixed walls, which are at least two.
class HeatByHand {
 public:
  HeatByHand(std::span<const double> rows, std::int64_t columns);

  void step();
  std::span<const double> values() const;

 private:
  double* row(std::vector<double>& grid, std::int64_t index) const;
  void update(std::int64_t index);

  std::int64_t rows_;
  std::int64_t columns_;
  int above_ = 0;
  int below_ = 0;
  // Each has a ghost row at both ends.
  std::vector<double> now_;
  std::vector<double> next_;
};

}  // namespace bench
