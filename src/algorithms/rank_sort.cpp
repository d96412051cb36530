// Sorts short rows without a branch: each element counts those that go before it.
#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

constexpr std::int64_t tile = 2048;

/// A group takes as many whole rows as fit a tile.
void rank_rows(Work work, View source, View values, View positions, Value length, Value flip,
               Value infinity, bool is_floating, bool has_positions) {
  const Keys key{flip, infinity, is_floating};
  // Vector units compare signed integers. Ranks are as wide, so that masks need no conversion.
  const DType type = itemsize(key.type()) > 4 ? DType::int64 : DType::int32;
  const Value sign = Value(1).cast(type) << (8 * itemsize(type) - 1);
  const std::int64_t lanes = work.group_size();
  const View keys = local_array(type, {tile + lanes});
  const View ranks = local_array(type, {tile + lanes});
  const Value span = tile / length * length;
  const Value first = work.group_id() * span;
  const Value count = minimum(span, source.size() - first);
  const Value lane = work.local_id();

  for_(lane, count + lanes, lanes,
       [&](Value k) { keys[k] = key(only_if(k < count, source[first + k])).cast(type) ^ sign; });
  work.barrier();
  for_(0, count, length, [&](Value row) {
    for_(0, length, lanes, [&](Value block) {
      const Value own = keys[row + block + lane];
      const Value place = (block + lane).cast(type);
      Variable rank = trace::zero(type);
      const auto count_where = [&](Value begin, Value end, const auto& goes_before) {
        for_(begin, end, [&](Value k) { rank += goes_before(keys[row + k], k).cast(type); });
      };
      const Value block_end = minimum(block + lanes, length);
      count_where(0, block, [&](Value other, Value /*k*/) { return other <= own; });
      count_where(block, block_end, [&](Value other, Value k) {
        return other < own || (other == own && k.cast(type) < place);
      });
      count_where(block_end, length, [&](Value other, Value /*k*/) { return other < own; });
      ranks[row + block + lane] = rank + row.cast(type);
    });
    // Items beyond the row's end wrote nonsense, which the next row overwrites.
    work.barrier();
  });
  for_(lane, count, lanes, [&](Value k) {
    const Value place = first + ranks[k];
    values[place] = source[first + k];
    if (has_positions) positions[place] = k.cast(DType::int32) % length.cast(DType::int32);
  });
}

}  // namespace

void rank_sort(const SortJob& job) {
  const int lanes = job.length > 8 ? 16 : 8;
  launch<rank_rows>("sort", {divide_up(job.rows, tile / job.length), lanes}, in(job.source),
                    out(job.values), out(job.positions), job.length, job.order.flip,
                    job.order.infinity, job.order.is_floating, job.has_positions());
}

}  // namespace kiln::algorithms
