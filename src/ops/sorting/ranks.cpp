// Floyd and Rivest's selection: a sample brackets each rank, and only what lies within is sorted.
#include "ops/sorting/ranks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "algorithms/compact.hpp"
#include "algorithms/sort.hpp"
#include "algorithms/vocabulary.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/operators.hpp"
#include "kiln/reduction.hpp"
#include "ops/indexing/gather.hpp"

namespace kiln::ops {
namespace {

using Ranks = std::span<const std::int64_t>;

/// Shorter rows are sorted sooner.
constexpr std::int64_t least_length = 1 << 17;
constexpr std::int64_t most_brackets = 5;

AnyArray sorted(AnyArray rows) {
  return AnyArray(algorithms::sort_rows(std::move(rows).handle(), {}).values);
}

/// Those places of the last axis, and then its last one.
AnyArray pick(const AnyArray& rows, std::vector<std::int64_t> places) {
  places.push_back(rows.shape().back() - 1);
  Handle indices =
      graph::upload(places.data(), DType::int64, {places.size()}, graph::place_of(rows.handle()));
  return AnyArray(take_unchecked(rows.handle(), std::move(indices), rows.shape().size() - 1));
}

std::int64_t sample_size(std::int64_t length) {
  return std::llround(std::pow(static_cast<double>(length), 2.0 / 3));
}

/// Steps of the golden ratio spread evenly, and fall in with no period of the data.
AnyArray sorted_sample(const AnyArray& row) {
  const std::int64_t length = row.size();
  std::int64_t step = std::llround(static_cast<double>(length) / std::numbers::phi);
  while (std::gcd(step, length) != 1) ++step;
  AnyArray counting(graph::iota(sample_size(length), graph::place_of(row.handle())));
  AnyArray places = std::move(counting) * step % length;
  return sorted(AnyArray(take_unchecked(row.handle(), std::move(places).handle(), 0)));
}

/// Ranks that are near each other, and the places in a sorted sample that probably surround them.
struct Bracket {
  std::int64_t first_rank = 0;
  std::int64_t last_rank = 0;
  std::int64_t low = 0;   ///< Negative if nothing is left out below.
  std::int64_t high = 0;  ///< Beyond the sample if nothing is left out above.
};

std::vector<Bracket> brackets_for(Ranks ranks, std::int64_t length) {
  const auto samples = static_cast<double>(sample_size(length));
  const std::int64_t margin = std::llround(1.75 * std::sqrt(samples));  // 3.5 standard deviations.
  std::vector<std::int64_t> ascending(ranks.begin(), ranks.end());
  std::ranges::sort(ascending);
  std::vector<Bracket> brackets;
  for (const std::int64_t rank : ascending) {
    const std::int64_t place =
        std::llround(static_cast<double>(rank) / static_cast<double>(length) * samples);
    if (brackets.empty() || place - margin > brackets.back().high)
      brackets.push_back({.first_rank = rank, .low = place - margin});
    brackets.back().last_rank = rank;
    brackets.back().high = place + margin;
  }
  return brackets;
}

/// Sorts only the brackets' elements, and any NaN. Nothing, if a rank is not in its bracket.
std::optional<AnyArray> pick_within(const AnyArray& row, Ranks ranks,
                                    const std::vector<Bracket>& brackets) {
  const AnyArray sample = sorted_sample(row);
  AnyArray is_kept = isnan(row);
  std::vector<AnyArray> counts;  // For each bracket: the elements before it, and those within.
  counts.reserve(2 * brackets.size());
  for (const Bracket& bracket : brackets) {
    // Without a bound, each element is compared with itself.
    const AnyArray is_below = row < (bracket.low >= 0 ? sample(bracket.low) : row);
    const AnyArray is_within =
        ~is_below & (row <= (bracket.high < sample.size() ? sample(bracket.high) : row));
    counts.push_back(sum(is_below));
    counts.push_back(sum(is_within));
    is_kept = std::move(is_kept) | is_within;
  }
  std::vector<AnyArray> together = counts;
  together.push_back(is_kept);
  eval(together);

  std::vector<std::int64_t> places(ranks.size());
  std::int64_t kept_before = 0;
  std::int64_t end = 0;
  for (std::size_t k = 0; k < brackets.size(); ++k) {
    const auto begin = counts[2 * k].as<std::int64_t>().item();
    // Where values tie, neighbouring brackets share elements.
    kept_before -= std::max<std::int64_t>(end - begin, 0);
    end = begin + counts[(2 * k) + 1].as<std::int64_t>().item();
    if (brackets[k].first_rank < begin || brackets[k].last_rank >= end) return std::nullopt;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      if (ranks[i] >= brackets[k].first_rank) places[i] = kept_before + ranks[i] - begin;
    }
    kept_before += end - begin;
  }
  const algorithms::Compaction kept(is_kept.handle());
  return pick(sorted(AnyArray(kept.select(row.handle()))), std::move(places));
}

}  // namespace

AnyArray select_ranks(AnyArray matrix, Ranks ranks) {
  const Shape shape = matrix.shape();
  const std::vector<std::int64_t> places(ranks.begin(), ranks.end());
  const std::vector<Bracket> brackets = brackets_for(ranks, shape[1]);
  // Other devices would have to be waited for.
  if (shape[1] < least_length || std::ssize(brackets) > most_brackets ||
      !algorithms::target_of(matrix.handle()).is_cpu()) {
    return pick(sorted(std::move(matrix)), places);
  }
  const AnyArray rows(algorithms::dense(std::move(matrix).handle(), shape));
  eval(rows);
  AnyArray columns(
      graph::allocate(rows.dtype(), {shape[0], ranks.size() + 1}, graph::place_of(rows.handle())));
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    const std::optional<AnyArray> picked = pick_within(rows(row), ranks, brackets);
    columns(row).assign(picked ? *picked : pick(sorted(rows(row)), places));
  }
  return columns;
}

}  // namespace kiln::ops
