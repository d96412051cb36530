// Reads and writes a block's stripes, directly or by way of whole rows.
#include "stripes.hpp"

#include <algorithm>
#include <cstring>

namespace kiln::dist {

Stripes::Stripes(SharedFile& file, const Partition& partition, std::int64_t data_offset,
                 int item_bytes)
    : file_(file),
      channel_(file.channel()),
      partition_(partition),
      data_offset_(data_offset),
      item_bytes_(item_bytes),
      row_bytes_(count_of(partition.shape()) * item_bytes) {
  if (!partition.axis() || channel_.size() == 1 || row_bytes_ == 0) return;
  row_count_ = count_of(partition.shape(), 0, *partition.axis());
  row_bytes_ /= row_count_;
  const std::int64_t chunk = channel_.chunk_bytes();
  if (row_count_ == 1 || row_bytes_ > chunk) return;

  std::int64_t widest = 1;
  for (int rank = 0; rank < channel_.size(); ++rank)
    widest = std::max(widest, stripe_of(rank).length());
  rows_per_round_ = std::min({row_count_, chunk / row_bytes_ * channel_.size(), chunk / widest});
  rows_.resize((rows_per_round_ + channel_.size() - 1) / channel_.size() * row_bytes_);
  stripes_.resize(rows_.size());
  plan_.resize(std::size_t{4} * channel_.size());
}

Range Stripes::stripe_of(int rank) const {
  if (!partition_.axis() || channel_.size() == 1 || row_bytes_ == 0) return {0, row_bytes_};
  const std::int64_t unit = row_bytes_ / partition_.boundaries().back();
  const Range block = range_of(partition_, rank);
  return {block.start * unit, block.stop * unit};
}

Range Stripes::rows_of(std::int64_t round, int rank) const {
  const std::int64_t first = round * rows_per_round_;
  const std::int64_t count = std::min(rows_per_round_, row_count_ - first);
  return {first + count * rank / channel_.size(), first + count * (rank + 1) / channel_.size()};
}

Range Stripes::part(std::int64_t round) const {
  const std::int64_t stripe = stripe_of(channel_.rank()).length() / item_bytes_;
  const std::int64_t most = rows_per_round_ > 0
                                ? rows_per_round_ * stripe
                                : std::max<std::int64_t>(channel_.chunk_bytes() / item_bytes_, 1);
  const std::int64_t count = row_count_ * stripe;
  return {std::min(round * most, count), std::min((round + 1) * most, count)};
}

void Stripes::move(std::int64_t round, std::span<std::byte> bytes) {
  if (rows_per_round_ == 0) return move_directly(part(round).start * item_bytes_, bytes);
  const Range own = rows_of(round, channel_.rank());
  const std::span rows = std::span(rows_).first(own.length() * row_bytes_);
  if (file_.direction() == Direction::in) {
    file_.move(data_offset_ + own.start * row_bytes_, rows);
    interleave(own.length());
    channel_.agree(Vote("MPI_File_read_at"));
    swap(round, bytes);
  } else {
    swap(round, bytes);
    interleave(own.length());
    file_.move(data_offset_ + own.start * row_bytes_, rows);
  }
}

void Stripes::move_directly(std::int64_t offset, std::span<std::byte> bytes) {
  const Range stripe = stripe_of(channel_.rank());
  while (!bytes.empty()) {
    const std::int64_t within = offset % stripe.length();
    const std::int64_t count = std::min<std::int64_t>(std::ssize(bytes), stripe.length() - within);
    file_.move(data_offset_ + offset / stripe.length() * row_bytes_ + stripe.start + within,
               bytes.first(count));
    offset += count;
    bytes = bytes.subspan(count);
  }
}

/// Between the block's part and `stripes_`. Neither exceeds a chunk, so the counts fit.
void Stripes::swap(std::int64_t round, std::span<std::byte> bytes) {
  struct Side {
    std::byte* data;
    int* counts;
    int* offsets;
  };
  const int ranks = channel_.size();
  const Side block{bytes.data(), &plan_[0], &plan_[ranks]};
  const Side file{stripes_.data(), &plan_[2 * ranks], &plan_[3 * ranks]};
  const std::int64_t own_stripe = stripe_of(channel_.rank()).length();
  const std::int64_t own_rows = rows_of(round, channel_.rank()).length();
  for (int rank = 0; rank < ranks; ++rank) {
    const Range rows = rows_of(round, rank);
    block.counts[rank] = static_cast<int>(rows.length() * own_stripe);
    block.offsets[rank] = static_cast<int>((rows.start - round * rows_per_round_) * own_stripe);
    file.counts[rank] = static_cast<int>(own_rows * stripe_of(rank).length());
    file.offsets[rank] = static_cast<int>(own_rows * stripe_of(rank).start);
  }
  const Side& from = file_.direction() == Direction::in ? file : block;
  const Side& to = file_.direction() == Direction::in ? block : file;
  channel_.check(MPI_Alltoallv(from.data, from.counts, from.offsets, MPI_BYTE, to.data, to.counts,
                               to.offsets, MPI_BYTE, channel_.native()),
                 "MPI_Alltoallv");
}

/// Between `stripes_` and `rows_`.
void Stripes::interleave(std::int64_t rows) {
  const bool reads = file_.direction() == Direction::in;
  std::byte* sorted = stripes_.data();
  for (int rank = 0; rank < channel_.size(); ++rank) {
    const Range stripe = stripe_of(rank);
    for (std::int64_t row = 0; row < rows; ++row, sorted += stripe.length()) {
      std::byte* const placed = rows_.data() + row * row_bytes_ + stripe.start;
      std::memcpy(reads ? sorted : placed, reads ? placed : sorted, stripe.length());
    }
  }
}

}  // namespace kiln::dist
