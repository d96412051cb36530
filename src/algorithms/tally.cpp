// Gives each group bins of its own where there is room, and then sums over the groups.
#include "algorithms/tally.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "algorithms/vocabulary.hpp"
#include "core/arithmetic.hpp"

namespace kiln::algorithms {
namespace {

constexpr std::int64_t local_bin_bytes = 16 << 10;

/// Where a group keeps its totals while it works.
enum class Home : std::uint8_t {
  local,
  own_row,     ///< For a group of one item.
  shared_row,  ///< So many bins are seldom contended.
};

void tally_chunks(Work work, View numbers, View weights, View rows, Value chunk, Home home,
                  bool is_weighted) {
  const Value bins = rows.extent(1);
  const Value row = home == Home::shared_row ? Value(0) : work.group_id();
  const View totals = home == Home::local
                          ? local_array(rows.type(), {local_bin_bytes / itemsize(rows.type())})
                          : rows;
  const auto total = [&](Value bin) {
    return home == Home::local ? totals[bin] : totals(row, bin);
  };
  const auto for_each_bin = [&](const std::function<void(Value)>& body) {
    for_(work.local_id(), bins, work.group_size(), body);
  };

  if (home != Home::shared_row) for_each_bin([&](Value bin) { total(bin) = 0; });
  if (home == Home::local) work.barrier();
  const Value first = work.group_id() * chunk;
  const Value last = minimum(first + chunk, numbers.size());
  for_(first + work.local_id(), last, work.group_size(), [&](Value position) {
    const Value bin = numbers[position].cast(DType::int64);
    if_(bin.cast(DType::uint64) < bins.cast(DType::uint64), [&] {
      const Value amount = (is_weighted ? Value(weights[position]) : Value(1)).cast(rows.type());
      if (work.target().is_cpu()) {
        total(bin) += amount;
      } else {
        atomic_add(total(bin), amount);
      }
    });
  });
  if (home != Home::local) return;
  work.barrier();
  for_each_bin([&](Value bin) { rows(row, bin) = total(bin); });
}

Handle zeros(DType type, const Shape& shape, const graph::Place& place) {
  std::array zero{graph::Operand{{}, Constant{type}}};
  return graph::elementwise(ir::Op::convert, type, shape, place, zero);
}

}  // namespace

Handle tally(Handle numbers, Handle weights, std::int64_t bins, DType type) {
  const std::int64_t size = size_of(numbers);
  const codegen::Target& target = target_of(numbers);
  const bool is_weighted = static_cast<bool>(weights);
  const bool is_narrow = !is_weighted && size <= std::numeric_limits<std::uint32_t>::max();
  const DType total_type = is_narrow ? DType::uint32 : type;
  const bool fits = bins * itemsize(total_type) <= local_bin_bytes &&
                    (target.is_cpu() || target.local_bytes >= local_bin_bytes);
  const Home elsewhere = target.is_cpu() ? Home::own_row : Home::shared_row;
  const Home home = fits ? Home::local : elsewhere;

  // A group must have more elements than bins of its own, to be worth clearing and summing them.
  const int items = target.is_cpu() ? 1 : target.group_size;
  const std::int64_t least_chunk = std::max<std::int64_t>(target.is_cpu() ? 1 << 15 : 16 * items,
                                                          home == Home::shared_row ? 0 : 4 * bins);
  const std::int64_t most_groups =
      target.is_cpu() ? 256 : divide_up(target.compute_units * target.resident_items, items);
  const std::int64_t chunk = round_up(std::max(divide_up(size, most_groups), least_chunk), items);
  const std::int64_t groups = divide_up(size, chunk);

  const graph::Place place = graph::place_of(numbers);
  Handle rows = home == Home::shared_row ? zeros(total_type, {1, bins}, place)
                                         : graph::allocate(total_type, {groups, bins}, place);
  numbers = dense(std::move(numbers), {size});
  weights = is_weighted ? dense(std::move(weights), {size}) : numbers;
  launch<tally_chunks>("bincount", {groups, items}, in(numbers), in(weights), out(rows), chunk,
                       home, is_weighted);
  return graph::reduce(graph::Reduction::sum, graph::copy(std::move(rows), type), 1, {bins});
}

}  // namespace kiln::algorithms
