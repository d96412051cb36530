// Sorts tiles in local memory, and then merges pairs of sorted runs until each row is one.
//
// A search along the merge path gives each group, and then each item, an equal share of a merge's
// output, so the work is even whatever the data. Local memory holds only keys and their origins.
#include <algorithm>
#include <bit>
#include <functional>
#include <utility>
#include <vector>

#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

/// Odd, so that neighbouring items' runs start on different banks.
constexpr int per_item = 7;
constexpr DType origin_type = DType::uint16;

struct Variant {
  bool is_floating;
  bool has_positions;
};

/// Two sorted runs that lie end to end.
struct Pair {
  Value begin;
  Value middle;
  Value end;
};

/// How many of the merge's first `count` elements come from the first run, which wins ties.
Value merge_path(const std::function<Value(Value)>& key_at, const Pair& pair, Value count) {
  Variable low = maximum(count - (pair.end - pair.middle), 0);
  Variable high = minimum(count, pair.middle - pair.begin);
  while_([&] { return low < high; },
         [&] {
           const Value guess = (low + high) >> 1;
           const Value is_more =
               key_at(pair.begin + guess) <= key_at(pair.middle + count - 1 - guess);
           low = select(is_more, guess + 1, low);
           high = select(is_more, high, guess);
         });
  return low;
}

struct Entry {
  Value key;
  Value origin;
};

/// An item's share of a merge in local memory, after `skipped` elements. Any entries beyond the
/// merge's end mean nothing.
std::vector<Entry> merge_share(View keys, const Pair& pair, Value skipped) {
  const auto key_at = [&](Value place) -> Value { return keys[minimum(place, pair.end - 1)]; };
  const Value taken = merge_path([&](Value place) -> Value { return keys[place]; }, pair, skipped);
  Entry a{key_at(pair.begin + taken), pair.begin + taken};
  Entry b{key_at(pair.middle + skipped - taken), pair.middle + skipped - taken};
  std::vector<Entry> share;
  share.reserve(per_item);
  for (int k = 0; k < per_item; ++k) {
    const Value is_a = b.origin >= pair.end || (a.origin < pair.middle && a.key <= b.key);
    share.push_back({select(is_a, a.key, b.key), select(is_a, a.origin, b.origin)});
    const Entry next{key_at(share.back().origin + 1), share.back().origin + 1};
    a = {select(is_a, next.key, a.key), select(is_a, next.origin, a.origin)};
    b = {select(is_a, b.key, next.key), select(is_a, b.origin, next.origin)};
  }
  return share;
}

/// Only neighbours are exchanged, which keeps it stable.
void sort_in_registers(std::vector<Variable>& keys, std::vector<Variable>& origins) {
  for (int round = 0; round < per_item; ++round) {
    for (int k = round % 2; k + 1 < per_item; k += 2) {
      const Value swaps = keys[k + 1] < keys[k];
      for (std::vector<Variable>* list : {&keys, &origins}) {
        const Value first = (*list)[k];
        const Value second = (*list)[k + 1];
        (*list)[k] = select(swaps, second, first);
        (*list)[k + 1] = select(swaps, first, second);
      }
    }
  }
}

/// Each team of items sorts one piece: a short row, or a tile of a long one.
void sort_pieces(Work work, View source, View values, View positions, Value length, Value team_bits,
                 Value flip, Value infinity, Variant variant) {
  const Keys key{flip, infinity, variant.is_floating};
  const View keys = local_array(key.type(), {work.group_size() * per_item});
  const View origins = local_array(origin_type, {work.group_size() * per_item});
  const Value item = work.local_id().cast(DType::int32);
  const Value team = (Value(1) << team_bits).cast(DType::int32);
  const Value member = item & (team - 1);
  const Value slot = (item - member) * per_item;
  const Value run = item * per_item;

  const Value piece = work.global_id() >> team_bits;
  const Value span = team * per_item;
  const Value pieces = (length + span - 1) / span;
  const Value offset = piece % pieces * span;
  const Value first = piece / pieces * length + offset;
  const Value count = minimum(length - offset, source.size() - first);

  // The padding is last already, and stays so.
  for (int k = 0; k < per_item; ++k) {
    const Value place = member + k * team;
    keys[slot + place] =
        select(place < count, key(only_if(place < count, source[first + place])), key.last());
  }
  work.barrier();
  std::vector<Variable> own_keys;
  std::vector<Variable> own_origins;
  own_keys.reserve(per_item);
  own_origins.reserve(per_item);
  for (int k = 0; k < per_item; ++k) {
    own_keys.emplace_back(keys[run + k]);
    own_origins.emplace_back(run + k - slot);
  }
  sort_in_registers(own_keys, own_origins);
  const auto publish = [&] {
    for (int k = 0; k < per_item; ++k) {
      keys[run + k] = own_keys[k];
      origins[run + k] = own_origins[k];
    }
    work.barrier();
  };
  publish();

  for_(0, team_bits, [&](Value level) {
    const Value width = (Value(1) << level).cast(DType::int32);
    const Value begin = (item & -(2 * width)) * per_item;
    const Pair pair{begin, begin + width * per_item, begin + 2 * width * per_item};
    const std::vector<Entry> share = merge_share(keys, pair, run - begin);
    for (int k = 0; k < per_item; ++k) {
      own_keys[k] = share[k].key;
      own_origins[k] = origins[share[k].origin];
    }
    work.barrier();
    publish();
  });

  for (int k = 0; k < per_item; ++k) {
    const Value place = member + k * team;
    if_(place < count, [&] {
      const Value origin = origins[slot + place];
      values[first + place] = source[first + origin];
      if (variant.has_positions) positions[first + place] = offset + origin;
    });
  }
}

/// One tile of a pass's output, and the runs that it comes from.
struct Tile {
  Tile(Value number, Value length, Value run, std::int64_t size) {
    const Value tiles = (length + (size - 1)) / size;
    const Value row = number / tiles * length;
    const Value offset = number % tiles * size;
    skipped = offset % (2 * run);
    const Value begin = offset - skipped;
    pair = {row + begin, row + minimum(begin + run, length),
            row + minimum(begin + 2 * run, length)};
  }

  Pair pair;
  Value skipped;
};

/// One item finds where one tile starts in its first run. Within `merge_tiles`, a whole group would
/// wait for this chain of loads.
void find_cuts(Work work, View source, View cuts, Value length, Value run, Value flip,
               Value infinity, bool is_floating) {
  const Keys key{flip, infinity, is_floating};
  if_(work.global_id() < cuts.size(), [&] {
    const Tile tile(work.global_id(), length, run, work.group_size() * per_item);
    cuts[work.global_id()] =
        merge_path([&](Value position) { return key(source[position]); }, tile.pair, tile.skipped);
  });
}

void merge_tiles(Work work, View source, View source_positions, View cuts, View values,
                 View positions, Value length, Value run, Value flip, Value infinity,
                 Variant variant) {
  const Keys key{flip, infinity, variant.is_floating};
  const std::int64_t size = work.group_size() * per_item;
  const View keys = local_array(key.type(), {size});
  const View origins = local_array(origin_type, {size});
  const Value item = work.local_id().cast(DType::int32);

  const Tile tile(work.group_id(), length, run, size);
  const Value first = tile.pair.begin + tile.skipped;
  const Value count = minimum(tile.pair.end - first, size).cast(DType::int32);
  const Value cut = cuts[work.group_id()];
  const Value goes_on = first + size < tile.pair.end;
  const Value next_cut = select(goes_on, only_if(goes_on, cuts[work.group_id() + 1]),
                                tile.pair.middle - tile.pair.begin);
  const Value from_first = (next_cut - cut).cast(DType::int32);
  const auto position_of = [&](Value place) {
    return place + select(place < from_first, tile.pair.begin + cut,
                          tile.pair.middle + tile.skipped - next_cut);
  };

  for (int k = 0; k < per_item; ++k) {
    const Value place = item + k * work.group_size();
    keys[place] = key(only_if(place < count, source[position_of(place)]));
  }
  work.barrier();
  const std::vector<Entry> share = merge_share(keys, {trace::zero(DType::int32), from_first, count},
                                               minimum(item * per_item, count));
  for (int k = 0; k < per_item; ++k) origins[item * per_item + k] = share[k].origin;
  work.barrier();
  for (int k = 0; k < per_item; ++k) {
    const Value place = item + k * work.group_size();
    if_(place < count, [&] {
      const Value origin = position_of(origins[place]);
      values[first + place] = source[origin];
      if (variant.has_positions) positions[first + place] = source_positions[origin];
    });
  }
}

int items_for(const SortJob& job) {
  const codegen::Target& target = target_of(job.source);
  const int entry_bytes = itemsize(job.order.flip.type) + itemsize(origin_type);
  const auto room = static_cast<std::uint64_t>(target.local_bytes / (per_item * entry_bytes));
  return static_cast<int>(std::min<std::uint64_t>(target.group_size, std::bit_floor(room)));
}

}  // namespace

void merge_sort(const SortJob& job) {
  const Order& order = job.order;
  const Variant variant{order.is_floating, job.has_positions()};
  const int items = items_for(job);
  const auto wanted = static_cast<std::uint64_t>(divide_up(job.length, per_item));
  const std::uint64_t team = std::min<std::uint64_t>(std::bit_ceil(wanted), items);
  const std::int64_t team_bits = std::countr_zero(team);
  const std::int64_t piece = per_item * static_cast<std::int64_t>(team);
  const std::int64_t pieces_per_row = divide_up(job.length, piece);
  const std::int64_t pieces = job.rows * pieces_per_row;
  const int passes = std::bit_width(static_cast<std::uint64_t>(pieces_per_row - 1));

  struct Side {
    Handle values;
    Handle positions;
  };
  const auto spare = [&](const Handle& model) {
    return scratch(graph::type_of(model), {passes > 0 ? size_of(model) : 0}, model);
  };
  Side current{job.values, job.positions};
  Side other{spare(job.values), spare(job.positions)};
  const Handle cuts = scratch(DType::int64, {passes > 0 ? pieces : 0}, job.source);
  if (passes % 2 == 1) std::swap(current, other);

  launch<sort_pieces>("sort", {divide_up(pieces << team_bits, items), items}, in(job.source),
                      out(current.values), out(current.positions), job.length, team_bits,
                      order.flip, order.infinity, variant);
  for (std::int64_t run = piece; run < job.length; run *= 2) {
    launch<find_cuts>("sort", {divide_up(pieces, items), items}, in(current.values), out(cuts),
                      job.length, run, order.flip, order.infinity, order.is_floating);
    launch<merge_tiles>("sort", {pieces, items}, in(current.values), in(current.positions),
                        in(cuts), out(other.values), out(other.positions), job.length, run,
                        order.flip, order.infinity, variant);
    std::swap(current, other);
  }
}

}  // namespace kiln::algorithms
