// Splits long rows into buckets of about one size, by a table that is drawn up from a sample.
//
// The keys' leading bits alone would not do: half of all uniform floats have one exponent. A poor
// sample gives uneven buckets, which cost time but are still in order.
#include <algorithm>
#include <utility>

#include "algorithms/distribute.hpp"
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

/// The elements of a row that one group takes, and its entries in an array that goes by chunk, then
/// by bucket, then by row.
struct Chunk {
  Chunk(Work work, Value length, Value buckets, Value chunks)
      : row(work.group_id() / chunks), stride(chunks) {
    const Value number = work.group_id() % chunks;
    const Value size = (length + chunks - 1) / chunks;
    first = row * length;
    begin = first + number * size;
    end = minimum(begin + size, first + length);
    first_entry = row * buckets * chunks + number;
  }

  Value entry(Value bucket) const { return first_entry + bucket * stride; }

  Value row;
  Value stride;
  Value first;  ///< Of the row.
  Value begin;
  Value end;
  Value first_entry;
};

void label_chunks(Work work, View source, View scales, View tables, View labels, View counts,
                  Value length, Value buckets, Value chunks, Value flip, Value infinity,
                  bool is_floating) {
  const Keys key{flip, infinity, is_floating};
  const Chunk chunk(work, length, buckets, chunks);
  const Scale scale{scales(chunk.row, 0), scales(chunk.row, 1)};
  const View tallies = local_array(DType::int64, {most_buckets});
  for_(0, buckets, [&](Value bucket) { tallies[bucket] = 0; });
  for_unrolled(chunk.begin, chunk.end, [&](Value position) {
    const Value bucket = tables(chunk.row, scale.bin(key(source[position])));
    labels[position] = bucket;
    tallies[bucket] += 1;
  });
  for_(0, buckets, [&](Value bucket) { counts[chunk.entry(bucket)] = tallies[bucket]; });
}

void move_chunks(Work work, View source, View labels, View starts, View values, View positions,
                 Value length, Value buckets, Value chunks, bool has_positions) {
  const Chunk chunk(work, length, buckets, chunks);
  const View cursors = local_array(DType::int64, {most_buckets});
  for_(0, buckets, [&](Value bucket) { cursors[bucket] = starts[chunk.entry(bucket)]; });
  distribute(
      chunk.begin, chunk.end, [&](Value k) { return cursors[labels[k]]; },
      [&](Value k, Value place) {
        values[place] = source[k];
        if (has_positions) positions[place] = k - chunk.first;
      });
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

  const Handle labels = scratch(DType::uint8, {job.rows * job.length}, job.source);
  Handle counts = scratch(DType::int64, {job.rows * buckets * chunks}, job.source);
  launch<label_chunks>("sort", {job.rows * chunks, 1}, in(job.source), in(scales), in(tables),
                       out(labels), out(counts), job.length, buckets, chunks, order.flip,
                       order.infinity, order.is_floating);
  Handle starts = scan(std::move(counts), 0, DType::int64, ir::Op::add, true);
  launch<move_chunks>("sort", {job.rows * chunks, 1}, in(job.source), in(labels), in(starts),
                      out(job.values), out(job.positions), job.length, buckets, chunks,
                      job.has_positions());
  return {std::move(starts), chunks, job.rows * buckets};
}

}  // namespace kiln::algorithms
