// Two grids that swap, ghost rows received in place, and the interior computed while those travel.
#include "heat_by_hand.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>

namespace bench {
namespace {

void update_row(double* __restrict out, const double* __restrict up, const double* __restrict own,
                const double* __restrict down, std::int64_t columns) {
  for (std::int64_t j = 1; j < columns - 1; ++j)
    out[j] = own[j] + 0.2 * (up[j] + down[j] + own[j - 1] + own[j + 1] - 4 * own[j]);
}

}  // namespace

HeatByHand::HeatByHand(std::span<const double> rows, std::int64_t columns)
    : rows_(std::ssize(rows) / columns), columns_(columns), now_((rows_ + 2) * columns) {
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  above_ = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  below_ = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
  std::ranges::copy(rows, row(now_, 0));
  next_ = now_;
}

double* HeatByHand::row(std::vector<double>& grid, std::int64_t index) const {
  return grid.data() + (index + 1) * columns_;
}

void HeatByHand::update(std::int64_t index) {
  update_row(row(next_, index), row(now_, index - 1), row(now_, index), row(now_, index + 1),
             columns_);
}

void HeatByHand::step() {
  const auto count = static_cast<int>(columns_);
  std::array<MPI_Request, 4> requests{};
  MPI_Irecv(row(now_, -1), count, MPI_DOUBLE, above_, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(row(now_, rows_), count, MPI_DOUBLE, below_, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(row(now_, rows_ - 1), count, MPI_DOUBLE, below_, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(row(now_, 0), count, MPI_DOUBLE, above_, 1, MPI_COMM_WORLD, &requests[3]);
  for (std::int64_t index = 1; index < rows_ - 1; ++index) update(index);
  MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  if (above_ != MPI_PROC_NULL) update(0);
  if (below_ != MPI_PROC_NULL) update(rows_ - 1);
  now_.swap(next_);
}

std::span<const double> HeatByHand::values() const {
  return std::span(now_).subspan(columns_, rows_ * columns_);
}

}  // namespace bench
