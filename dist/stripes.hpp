// Where the ranks' blocks lie in a row-major file, and how they get there in rounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "file.hpp"

namespace kiln::dist {

/// The file is a list of *rows*, one for each index of the axes before the split one, and each rank
/// holds a *stripe* of every row. Stripes of long rows go straight to the file. Short rows would
/// take a call for every few bytes, so the ranks first swap stripes until each has whole rows.
class Stripes {
 public:
  Stripes(SharedFile& file, const Partition& partition, std::int64_t data_offset, int item_bytes);

  /// The elements of this rank's block that a round moves: at most a chunk, and maybe none.
  Range part(std::int64_t round) const;
  /// Reads or writes that part. Every rank must call it, until no rank has a part.
  void move(std::int64_t round, std::span<std::byte> bytes);

 private:
  /// In bytes, within a row.
  Range stripe_of(int rank) const;
  /// The rows that a rank reads or writes in a round of swaps.
  Range rows_of(std::int64_t round, int rank) const;

  void move_directly(std::int64_t offset, std::span<std::byte> bytes);
  void swap(std::int64_t round, std::span<std::byte> bytes);
  void interleave(std::int64_t rows);

  SharedFile& file_;
  Channel& channel_;
  Partition partition_;
  std::int64_t data_offset_;
  int item_bytes_;
  std::int64_t row_count_ = 1;
  std::int64_t row_bytes_;
  std::int64_t rows_per_round_ = 0;  ///< 0 unless the ranks swap.
  std::vector<std::byte> rows_;      ///< As in the file.
  std::vector<std::byte> stripes_;   ///< The same, sorted by the ranks that hold them.
  std::vector<int> plan_;            ///< The counts and offsets of a swap.
};

}  // namespace kiln::dist
