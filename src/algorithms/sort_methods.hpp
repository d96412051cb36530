// The ways of sorting, between which `sort_rows` chooses.
#pragma once

#include "algorithms/order.hpp"

namespace kiln::algorithms {

/// The arrays are dense, and hold rows of one length, end to end. Only `positions` may be empty.
struct SortJob {
  Order order;
  std::int64_t rows;
  std::int64_t length;
  Handle source;  ///< As unsigned bits, like `values`.
  Handle values;
  Handle positions;

  bool has_positions() const { return size_of(positions) > 0; }
};

/// For groups of many items: sorts tiles in local memory, and merges them in pairs.
void merge_sort(const SortJob& job);

/// For a CPU's lanes, and many short rows: sorts them side by side, without a branch.
void network_sort(const SortJob& job);
bool suits_network(const SortJob& job);

/// For groups of one item: cuts long rows into buckets that fit a cache, and sorts each by digits.
void radix_sort(const SortJob& job);

/// Where `split_rows` put the elements: bucket `k` lies from `starts[k * stride]` to the next.
struct Buckets {
  Handle starts;
  std::int64_t stride = 0;
  std::int64_t count = 0;
};

/// Moves each row's elements to `values`, in order within buckets of ascending keys.
Buckets split_rows(const SortJob& job);

}  // namespace kiln::algorithms
