// Sorts rows, or the buckets of long rows, in place, one item to each.
//
// Two counting passes order a range by the leading bits in which its keys differ, which leaves few
// elements out of place however wide the keys are. Each run that those bits cannot tell apart, and
// that is not in order, is then sorted in the same way, or by insertion if it is short.
//
// A float's key costs as much as the rest of a pass. So floats are first parted by sign, after
// which their bits serve as keys.
#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include "algorithms/distribute.hpp"
#include "algorithms/sort_methods.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

using trace::and_;

constexpr std::int64_t longest_insertion = 24;
constexpr int least_digit_bits = 5;
constexpr int most_digit_bits = 11;
/// Each level settles two digits of at most 64 bits.
constexpr int most_levels = divide_up(64, 2 * least_digit_bits);

struct Variant {
  DType counter_type;
  bool is_floating;
  bool has_positions;
};

/// The least and the greatest key.
std::pair<Value, Value> extremes(const Sequence& sequence, Value count, const Keys& key) {
  Variable low = key.last();
  Variable high = trace::zero(key.type());
  for_unrolled(0, count, [&](Value k) {
    low = minimum(low, key(sequence.bits(k)));
    high = maximum(high, key(sequence.bits(k)));
  });
  return {low, high};
}

/// The leading bits by which a range has been ordered.
struct Prefix {
  Value low;
  Value shift;

  Value operator()(Value key) const { return (key - low).cast(DType::uint64) >> shift; }
};

class RangeSorter {
 public:
  RangeSorter(const Keys& key, DType counter_type, const Sequence& home, const Sequence& spare)
      : key_(key),
        home_(home),
        spare_(spare),
        counters_(local_array(counter_type, {2, 1 << most_digit_bits})),
        levels_(local_array(DType::int64, {most_levels, 4})) {}

  void sort(Value count) const {
    Variable begin(DType::int64, 0);
    Variable end = count;
    Variable depth(DType::int64, 0);
    while_([&] { return begin < end; },
           [&] {
             // Everything before this is in order.
             Variable cursor = end;
             if_(end - begin <= longest_insertion, [&] { insert(begin, end); }).else_([&] {
               order_by_prefix(begin, end, cursor, depth);
             });
             begin = end;
             while_([&] { return begin == end && depth > 0; },
                    [&] { find_disorder(cursor, depth, begin, end); });
           });
  }

 private:
  /// A level is a range that is in order of its prefix, but perhaps not of its keys.
  enum LevelField : std::uint8_t { level_begin, level_end, level_low, level_shift };

  trace::Element level(Value depth, LevelField field) const { return levels_(depth, int{field}); }
  Value key_at(Value position) const { return key_(home_.bits(position)); }

  void insert(Value begin, Value end) const {
    for_(begin + 1, end, [&](Value next) {
      const Value bits = home_.bits(next);
      const Value position = home_.position(next);
      Variable hole = next;
      while_([&] { return and_(hole > begin, [&] { return key_(bits) < key_at(hole - 1); }); },
             [&] {
               home_.put(hole, home_.bits(hole - 1), home_.position(hole - 1));
               hole -= 1;
             });
      home_.put(hole, bits, position);
    });
  }

  void order_by_prefix(Value begin, Value end, Variable& cursor, Variable& depth) const {
    const std::pair<Value, Value> range = extremes(home_.from(begin), end - begin, key_);
    const Value low = range.first;
    const Value high = range.second;
    if_(low < high, [&] {
      // No more counters than elements, or clearing and adding them would take most of the time.
      const Value affordable =
          minimum(maximum(bit_width(end - begin) - 1, least_digit_bits), most_digit_bits);
      const Value width = bit_width(high - low);
      const Value digit_bits = minimum(affordable, (width + 1) >> 1);
      const Prefix prefix{low, maximum(width - 2 * digit_bits, 0)};
      count_and_move(home_.from(begin), end - begin, prefix, digit_bits);
      if_(prefix.shift > 0, [&] {
        level(depth, level_begin) = begin;
        level(depth, level_end) = end;
        level(depth, level_low) = prefix.low;
        level(depth, level_shift) = prefix.shift;
        depth += 1;
        cursor = begin + 1;
      });
    });
  }

  void count_and_move(const Sequence& range, Value count, const Prefix& prefix,
                      Value digit_bits) const {
    const Value radix = Value(1) << digit_bits;
    const auto counter = [&](int pass, Value bits) {
      const Value digits = prefix(key_(bits));
      return counters_(pass,
                       pass == 0 ? digits & (radix - 1).cast(DType::uint64) : digits >> digit_bits);
    };
    for_(0, radix, [&](Value digit) {
      for (const int pass : {0, 1}) counters_(pass, digit) = 0;
    });
    for_unrolled(0, count, [&](Value k) {
      const Value bits = range.bits(k);
      for (const int pass : {0, 1}) counter(pass, bits) += 1;
    });
    std::array<Variable, 2> totals{trace::zero(counters_.type()), trace::zero(counters_.type())};
    for_(0, radix, [&](Value digit) {
      for (const int pass : {0, 1}) {
        const Value tally = counters_(pass, digit);
        counters_(pass, digit) = totals[pass];
        totals[pass] += tally;
      }
    });

    const auto move = [&](int pass, const Sequence& from, const Sequence& to) {
      distribute(
          0, count, [&](Value k) { return counter(pass, from.bits(k)); },
          [&](Value k, Value place) { to.put(place, from.bits(k), from.position(k)); });
    };
    move(0, range, spare_);
    move(1, spare_, range);
  }

  /// Finds the innermost level's next run that is out of order, or else leaves the level.
  void find_disorder(Variable& cursor, Variable& depth, Variable& begin, Variable& end) const {
    const Value top = depth - 1;
    const Value first = level(top, level_begin);
    const Value last = level(top, level_end);
    Variable previous = key_at(cursor - 1);
    while_([&] { return and_(cursor < last, [&] { return previous <= key_at(cursor); }); },
           [&] {
             previous = key_at(cursor);
             cursor += 1;
           });
    if_(cursor == last, [&] { depth = top; }).else_([&] {
      const Prefix prefix{level(top, level_low).cast(key_.type()), level(top, level_shift)};
      const auto belongs = [&](Value position) {
        return prefix(key_at(position)) == prefix(previous);
      };
      begin = cursor - 1;
      while_([&] { return and_(begin > first, [&] { return belongs(begin - 1); }); },
             [&] { begin -= 1; });
      end = cursor + 1;
      while_([&] { return and_(end < last, [&] { return belongs(end); }); }, [&] { end += 1; });
    });
  }

  Keys key_;
  Sequence home_;
  Sequence spare_;
  View counters_;
  View levels_;
};

/// Floats sort in four classes: those of one sign, the zeros, those of the other sign, and NaN.
struct FloatClasses {
  enum Name : std::uint8_t { first_sign, zeros, second_sign, nans, count };

  /// Exactly one of them holds.
  std::array<Value, count> of(Value bits) const {
    const Value magnitude = bits & ~sign;
    // Less 1, a zero wraps around to beyond infinity, where NaN and the other sign lie.
    const auto is_positive = [&](Value number) { return number - 1 < key.infinity; };
    return {is_positive(bits ^ (key.flip ^ sign)), magnitude == 0, is_positive(bits ^ key.flip),
            magnitude > key.infinity};
  }

  /// Whether these unsigned extremes leave room for both signs, or for NaN.
  Value may_mix(std::pair<Value, Value> bits) const {
    return ((bits.first ^ bits.second) & sign) != 0 || (bits.second & ~sign) > key.infinity;
  }

  Keys key;
  Value sign = ~(key.last() >> 1);
};

/// Puts floats in order of class, and sets where each class ends.
void part_by_class(const FloatClasses& classes, const Sequence& home, const Sequence& spare,
                   Value count, std::vector<Variable>& ends) {
  std::vector<Variable> cursors(FloatClasses::count, Variable(DType::int64, 0));
  for_(0, count, [&](Value k) {
    const Value bits = home.bits(k);
    const auto is_in = classes.of(bits);
    for (int name = 1; name < FloatClasses::count; ++name) cursors[name] += is_in[name - 1];
    spare.put(k, bits, home.position(k));
  });
  for (int name = 1; name < FloatClasses::count; ++name) cursors[name] += cursors[name - 1];
  for_(0, count, [&](Value k) {
    const Value bits = spare.bits(k);
    const auto is_in = classes.of(bits);
    // A sum, because a choice might become a branch.
    Value place = 0;
    for (int name = 0; name < FloatClasses::count; ++name) {
      place = place + (cursors[name] & -is_in[name].cast(DType::int64));
      cursors[name] += is_in[name];
    }
    home.put(place, bits, spare.position(k));
  });
  std::ranges::copy(cursors, ends.begin());
}

void sort_range(const Keys& key, DType counter_type, const Sequence& home, const Sequence& spare,
                Value count) {
  if (!key.is_floating) return RangeSorter(key, counter_type, home, spare).sort(count);
  const FloatClasses classes{key};
  std::vector<Variable> ends(FloatClasses::count, count);
  if_(count > 1 && classes.may_mix(extremes(home, count, {trace::zero(key.type())})),
      [&] { part_by_class(classes, home, spare, count, ends); });
  // The zeros and the NaNs are done. A traced loop keeps the kernel to one copy of the sorter.
  for_(0, 2, [&](Value part) {
    const Value begin = select(part == 0, 0, ends[FloatClasses::zeros]);
    const Value end =
        select(part == 0, ends[FloatClasses::first_sign], ends[FloatClasses::second_sign]);
    if_(end - begin > 1, [&] {
      const Value falls = (home.bits(begin) ^ key.flip) >> (8 * itemsize(key.type()) - 1);
      RangeSorter({-falls}, counter_type, home.from(begin), spare).sort(end - begin);
    });
  });
}

/// Sorts buckets, which are in `values` already; or, if `stride` is 0, rows, which it copies there.
/// A group's ranges all use the same spare memory, which so stays in the cache.
void sort_ranges(Work work, View source, View values, View positions, View spare_values,
                 View spare_positions, View starts, Value stride, Value length, Value ranges,
                 Value ranges_per_group, Value flip, Value infinity, Variant variant) {
  const Value is_split = stride > 0;
  const auto start_of = [&](Value range) {
    return select(is_split, only_if(is_split, starts[range * stride]), range * length);
  };
  const Value first = work.group_id() * ranges_per_group;
  const Keys key{flip, infinity, variant.is_floating};
  const Sequence spare{spare_values, spare_positions,
                       select(is_split, start_of(first), work.group_id() * length),
                       variant.has_positions};
  for_(first, minimum(first + ranges_per_group, ranges), [&](Value range) {
    const Value begin = start_of(range);
    const Value end = start_of(range + 1);
    for_(begin, select(is_split, begin, end), [&](Value position) {
      values[position] = source[position];
      if (variant.has_positions) positions[position] = position - begin;
    });
    sort_range(key, variant.counter_type, {values, positions, begin, variant.has_positions}, spare,
               end - begin);
  });
}

}  // namespace

void radix_sort(const SortJob& job) {
  constexpr std::int64_t least_split_length = 1 << 17;
  constexpr std::int64_t least_group_elements = 1 << 13;
  constexpr std::int64_t enough_groups = 64;

  const bool splits = job.length >= least_split_length;
  const Buckets buckets =
      splits ? split_rows(job) : Buckets{scratch(DType::int64, {0}, job.source), 0, job.rows};
  const std::int64_t size = job.rows * job.length;
  const std::int64_t wanted = std::min(divide_up(size, least_group_elements), enough_groups);
  const std::int64_t per_group = divide_up(buckets.count, wanted);
  const std::int64_t groups = divide_up(buckets.count, per_group);

  const std::int64_t spare = splits ? size : groups * job.length;
  const Handle spare_values = scratch(job.order.flip.type, {spare}, job.source);
  const Handle spare_positions =
      scratch(DType::int64, {job.has_positions() ? spare : 0}, job.source);
  const bool is_short = job.length <= std::numeric_limits<std::uint32_t>::max();
  launch<sort_ranges>(
      "sort", {groups, 1}, in(job.source), out(job.values), out(job.positions), out(spare_values),
      out(spare_positions), in(buckets.starts), buckets.stride, job.length, buckets.count,
      per_group, job.order.flip, job.order.infinity,
      Variant{is_short ? DType::uint32 : DType::int64, job.order.is_floating, job.has_positions()});
}

}  // namespace kiln::algorithms
