// Sorts short rows with a network, one row to each lane. Positions break ties, to keep it stable.
#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

constexpr int lanes = 8;
constexpr std::int64_t longest_network = 256;
constexpr std::int64_t group_elements = 1 << 13;

/// Batcher's merge exchange, which takes any length. Each round compares the places that have
/// `bit` as `side` does with those `distance` further on.
void for_each_comparison(Value length, const std::function<void(Value, Value)>& compare) {
  const Value top = (Value(1) << bit_width(length - 1)) >> 1;
  Variable bit = top;
  while_([&] { return bit > 0; },
         [&] {
           Variable distance = bit;
           Variable side(DType::int64, 0);
           Variable reach = top;
           while_([&] { return distance > 0; },
                  [&] {
                    Variable place = side;
                    while_([&] { return place < length - distance; },
                           [&] {
                             compare(place, place + distance);
                             place = (((place | bit) + 1) & ~bit) | side;
                           });
                    distance = reach - bit;
                    reach >>= 1;
                    side = bit;
                  });
           bit >>= 1;
         });
}

/// An item's row in local memory, as signed words, which vector units can compare. A narrow key
/// shares its word with its position.
class Entries {
 public:
  Entries(Work work, DType key_type)
      : is_wide_(itemsize(key_type) > 4),
        words_(local_array(DType::int64, {longest_network, is_wide_ ? 2 : 1, lanes})),
        lane_(work.local_id()) {}

  void set(Value position, Value key) const {
    const Value word = key.cast(DType::int64);
    at(position, 0) = is_wide_ ? word ^ INT64_MIN : word * longest_network + position;
    if (is_wide_) at(position, 1) = position;
  }

  Value position(Value place) const {
    return is_wide_ ? Value(at(place, 1)) : at(place, 0) & (longest_network - 1);
  }

  void order(Value first, Value second) const {
    Value swaps = at(second, 0) < at(first, 0);
    if (is_wide_) swaps = swaps || (at(second, 0) == at(first, 0) && at(second, 1) < at(first, 1));
    for (int word = 0; word < (is_wide_ ? 2 : 1); ++word) {
      const Value a = at(first, word);
      const Value b = at(second, word);
      at(first, word) = select(swaps, b, a);
      at(second, word) = select(swaps, a, b);
    }
  }

 private:
  trace::Element at(Value place, int word) const { return words_(place, word, lane_); }

  bool is_wide_;
  View words_;
  Value lane_;
};

void sort_abreast(Work work, View source, View values, View positions, Value length,
                  Value rows_per_group, Value flip, Value infinity, bool is_floating,
                  bool has_positions) {
  const Keys key{flip, infinity, is_floating};
  const Entries entries(work, key.type());
  const Value rows = source.size() / length;
  const Value begin = work.group_id() * rows_per_group;
  for_(begin, minimum(begin + rows_per_group, rows), lanes, [&](Value row) {
    // The last block steps back, and repeats some of its neighbour's work, to need no masks.
    const Value first = (minimum(row, rows - lanes) + work.local_id()) * length;
    for_(0, length, [&](Value k) { entries.set(k, key(source[first + k])); });
    for_each_comparison(length, [&](Value a, Value b) { entries.order(a, b); });
    for_(0, length, [&](Value k) {
      const Value position = entries.position(k);
      values[first + k] = source[first + position];
      if (has_positions) positions[first + k] = position;
    });
  });
}

}  // namespace

bool suits_network(const SortJob& job) {
  const bool is_wide = itemsize(job.order.flip.type) > 4;
  return job.rows >= lanes && job.length <= (is_wide ? longest_network / 2 : longest_network);
}

void network_sort(const SortJob& job) {
  const std::int64_t rows_per_group = round_up(group_elements / job.length, lanes);
  launch<sort_abreast>("sort", {divide_up(job.rows, rows_per_group), lanes}, in(job.source),
                       out(job.values), out(job.positions), job.length, rows_per_group,
                       job.order.flip, job.order.infinity, job.order.is_floating,
                       job.has_positions());
}

}  // namespace kiln::algorithms
