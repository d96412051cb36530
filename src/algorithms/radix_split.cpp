// Splits long rows into buckets of about one size, by a table that is drawn up from a sample.
//
// The keys' leading bits alone would not do: half of all uniform floats have one exponent. A poor
// sample gives uneven buckets, which cost time but are still in order.
#include <algorithm>
#include <utility>

#include "algorithms/scan.hpp"
#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

/// More would write to more places at once than a cache can gather lines for.
constexpr std::int64_t most_buckets = 256;
constexpr std::int64_t bucket_elements = 1 << 13;
constexpr std::int64_t samples_per_bucket = 32;
constexpr int bin_bits = 15;
constexpr std::int64_t bins = 1 << bin_bits;
constexpr std::int64_t least_chunk = 1 << 15;
constexpr std::int64_t most_chunks = 128;

/// Cuts the sample's range of keys into equal bins. The first and the last take what lies beyond.
struct Scale {
  Value low;
  Value shift;

  Value bin(Value key) const {
    return minimum((maximum(key, low) - low).cast(DType::uint64) >> shift, bins - 1);
  }
};

/// One group gives each bin of one row its bucket.
void draw_tables(Work work, View source, View scales, View tables, Value length, Value buckets,
                 Value flip, Value infinity, bool is_floating) {
  const Keys key{flip, infinity, is_floating};
  const Value row = work.group_id();
  const Value samples = buckets * samples_per_bucket;
  const Value gap = length / samples;
  const View sample = local_array(key.type(), {most_buckets * samples_per_bucket});
  const View counts = local_array(DType::uint16, {bins});

  Variable low = key.last();
  Variable high = trace::zero(key.type());
  for_(0, samples, [&](Value k) {
    // An uneven step does not fall in with a period of the data.
    const Value drawn = key(source[row * length + k * gap + k * 40'503 % gap]);
    sample[k] = drawn;
    low = minimum(low, drawn);
    // NaN would stretch the bins over keys that nothing has.
    high = select(drawn == key.last(), high, maximum(high, drawn));
  });
  const Scale scale{low, maximum(bit_width(maximum(high, low) - low) - bin_bits, 0)};
  scales(row, 0) = scale.low;
  scales(row, 1) = scale.shift;

  for_(0, bins, [&](Value bin) { counts[bin] = 0; });
  for_(0, samples, [&](Value k) { counts[scale.bin(sample[k])] += 1; });
  Variable seen(DType::uint32, 0);
  for_(0, bins, [&](Value bin) {
    tables(row, bin) = minimum(seen / samples_per_bucket, buckets - 1);
    seen += counts[bin];
  });
}

struct Pass {
  bool is_floating;
  bool moves;
  bool has_positions;
};

/// One group counts one chunk by bucket; or, given the scan of the counts, moves its elements.
/// `tallies` goes by chunk, then by bucket, then by row.
void visit_chunks(Work work, View source, View scales, View tables, View tallies, View values,
                  View positions, Value length, Value buckets, Value chunks, Value flip,
                  Value infinity, Pass pass) {
  const Keys key{flip, infinity, pass.is_floating};
  const Value row = work.group_id() / chunks;
  const Value chunk = work.group_id() % chunks;
  const Value chunk_length = (length + chunks - 1) / chunks;
  const Value first = row * length;
  const Value begin = first + chunk * chunk_length;
  const Scale scale{scales(row, 0), scales(row, 1)};
  const auto tally = [&](Value bucket) {
    return tallies[(row * buckets + bucket) * chunks + chunk];
  };

  const View cursors = local_array(DType::int64, {most_buckets});
  for_(0, buckets, [&](Value bucket) { cursors[bucket] = pass.moves ? Value(tally(bucket)) : 0; });
  for_(begin, minimum(begin + chunk_length, first + length), [&](Value position) {
    const Value bits = source[position];
    const Value bucket = tables(row, scale.bin(key(bits)));
    const Value place = cursors[bucket];
    cursors[bucket] = place + 1;
    if (pass.moves) values[place] = bits;
    if (pass.has_positions) positions[place] = position - first;
  });
  if (!pass.moves) for_(0, buckets, [&](Value bucket) { tally(bucket) = cursors[bucket]; });
}

}  // namespace

Buckets split_rows(const SortJob& job) {
  const Order& order = job.order;
  const std::int64_t buckets = std::min(job.length / bucket_elements, most_buckets);
  const std::int64_t chunks = std::min(job.length / least_chunk, most_chunks);
  const Handle scales = scratch(order.flip.type, {job.rows, 2}, job.source);
  const Handle tables = scratch(DType::uint8, {job.rows, bins}, job.source);
  launch<draw_tables>("sort", {job.rows, 1}, in(job.source), out(scales), out(tables), job.length,
                      buckets, order.flip, order.infinity, order.is_floating);

  const auto visit = [&](const Handle& tallies, bool moves) {
    launch<visit_chunks>("sort", {job.rows * chunks, 1}, in(job.source), in(scales), in(tables),
                         moves ? in(tallies) : out(tallies), out(job.values), out(job.positions),
                         job.length, buckets, chunks, order.flip, order.infinity,
                         Pass{order.is_floating, moves, moves && job.has_positions()});
  };
  Handle counts = scratch(DType::int64, {job.rows * buckets * chunks}, job.source);
  visit(counts, false);
  Handle starts = scan(std::move(counts), 0, DType::int64, ir::Op::add, true);
  visit(starts, true);
  return {std::move(starts), chunks, job.rows * buckets};
}

}  // namespace kiln::algorithms
