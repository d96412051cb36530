// Counts each chunk of a mask, scans the counts, and packs each chunk into its place.
#include "algorithms/compact.hpp"

#include <utility>

#include "algorithms/scan.hpp"
#include "algorithms/vocabulary.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

/// A group takes one chunk, whose offsets fit 16 bits.
struct Plan {
  int chunk;
  int counting_items;
  int packing_items;
};

Plan plan_for(const codegen::Target& target) {
  if (target.is_cpu()) return {.chunk = 8192, .counting_items = 16, .packing_items = 1};
  return {16 * target.group_size, target.group_size, target.group_size};
}

void count_chunks(Work work, View mask, View counts, int chunk) {
  const Value first = work.group_id() * chunk;
  const Value last = minimum(first + chunk, mask.size());
  const Value tail = last - (last - first) % work.group_size();
  const Value item = work.local_id();
  Variable count(DType::int32, only_if(tail + item < last, mask[tail + item]));
  for_(first, tail, work.group_size(),
       [&](Value position) { count += mask[position + item].cast(DType::int32); });
  const Value total = work.group_reduce(ir::Op::add, count);
  only_if(item == 0, counts[work.group_id()]) = total;
}

/// Lists the chunk's true places in local memory, and then writes one result for each, in order.
void pack_chunks(Work work, View mask, View starts, View source, View result, int chunk,
                 bool wants_positions) {
  const View picked = local_array(DType::uint16, {chunk});
  const bool is_alone = work.group_size() == 1;
  const Value first = work.group_id() * chunk;
  const Value start = starts[work.group_id()];
  const Value count = starts[work.group_id() + 1] - start;
  const std::int64_t run = chunk / work.group_size();
  const Value begin = work.local_id() * run;
  const Value end = select(count > 0, minimum(begin + run, mask.size() - first), 0);

  Variable rank(is_alone ? DType::int64 : DType::int32, 0);
  if (!is_alone) {
    for_(begin, end, [&](Value offset) { rank += mask[first + offset]; });
    rank = work.group_scan(ir::Op::add, rank);
  }
  for_(begin, end, [&](Value offset) {
    // A lone item lists false places too, only to overwrite them: a branch would be mispredicted.
    const Value is_true = mask[first + offset];
    only_if(is_alone ? Value(true) : is_true, picked[rank]) = offset;
    rank += is_true;
  });
  if (!is_alone) work.barrier();
  for_(work.local_id(), count, work.group_size(), [&](Value k) {
    const Value position = first + picked[k];
    result[start + k] = wants_positions ? position : Value(source[position]);
  });
}

/// A 1-D array keeps its stride.
Handle flat(Handle array) {
  if (graph::shape_of(array).size() == 1) return array;
  const std::int64_t size = size_of(array);
  return dense(std::move(array), {size});
}

}  // namespace

Compaction::Compaction(Handle mask) : mask_(flat(std::move(mask))) {
  const Plan plan = plan_for(target_of(mask_));
  const std::int64_t chunks = divide_up(size_of(mask_), plan.chunk);
  if (chunks == 0) return;
  Handle counts = scratch(DType::int64, {chunks}, mask_);
  launch<count_chunks>("nonzero", {chunks, plan.counting_items}, in(mask_), out(counts),
                       plan.chunk);
  starts_ = scan(std::move(counts), 0, DType::int64, ir::Op::add, true);
  const std::int64_t last = chunks * itemsize(DType::int64);
  graph::download(graph::view(starts_, {DType::int64, {}, {}, last}), &count_);
}

Handle Compaction::positions() const {
  Handle result = graph::allocate(DType::int64, {count_}, graph::place_of(mask_));
  if (count_ > 0) pack({}, result);
  return result;
}

Handle Compaction::select(Handle array) const {
  Handle result = graph::allocate(graph::type_of(array), {count_}, graph::place_of(array));
  if (count_ > 0) pack(bits_of(flat(std::move(array))), bits_of(result));
  return result;
}

void Compaction::pack(const Handle& source, const Handle& result) const {
  const Plan plan = plan_for(target_of(mask_));
  const bool wants_positions = !source;
  launch<pack_chunks>("nonzero", {size_of(starts_) - 1, plan.packing_items}, in(mask_), in(starts_),
                      in(wants_positions ? mask_ : source), out(result), plan.chunk,
                      wants_positions);
}

}  // namespace kiln::algorithms
