// Races kiln's sorts, scans, gathers and mask selection against NumPy's, on the same data.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <optional>
#include <random>
#include <stdexcept>

#include "../suite.hpp"
#include "kiln/cumulative.hpp"
#include "kiln/indexing.hpp"
#include "kiln/kiln.hpp"
#include "kiln/sorting.hpp"
#include "numpy_peer.hpp"

namespace bench {
namespace {

using kiln::AnyArray;
using kiln::Array;

constexpr std::int64_t short_row = 256;

/// Normal floats, or integers of all 64 bits; random places among them; and a fair coin for each.
template <class T>
struct Inputs {
  explicit Inputs(std::int64_t size) : values(size), places(size), coins(size) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    for (std::int64_t k = 0; k < size; ++k) {
      const std::uint64_t bits = random();
      values[k] = std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(normal(random));
      places[k] = static_cast<std::int64_t>((bits >> 1) % size);
      coins[k] = bits & 1;
    }
    x = kiln::from_host(values);
    indices = kiln::from_host(places);
    mask = kiln::reinterpret<bool>(kiln::from_host(coins));
  }

  std::vector<T> values;
  std::vector<std::int64_t> places;
  std::vector<std::uint8_t> coins;
  Array<T> x;
  Array<std::int64_t> indices;
  Array<bool> mask;
};

/// Pairs of a value and its position that strictly ascend are a permutation, and the stable one.
template <class T>
bool is_order(const std::vector<T>& values, const std::vector<std::int64_t>& order,
              std::size_t length) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (static_cast<std::size_t>(order.at(k)) >= length) return false;
    if (k % length == 0) continue;
    const T* row = &values[k - k % length];
    if (std::pair(row[order[k - 1]], order[k - 1]) >= std::pair(row[order[k]], order[k]))
      return false;
  }
  return true;
}

template <class T>
bool is_sorted_copy(const Inputs<T>& inputs, const AnyArray& result) {
  const std::size_t length = result.shape().back();
  const auto order = kiln::argsort(kiln::reshape(inputs.x, result.shape())).to_vector();
  if (!is_order(inputs.values, order, length)) return false;
  const std::vector<T> sorted = result.to_vector<T>();
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    if (sorted[k] != inputs.values[k - k % length + order[k]]) return false;
  }
  return true;
}

template <class T>
bool is_argsort(const Inputs<T>& inputs, const AnyArray& result) {
  return is_order(inputs.values, result.to_vector<std::int64_t>(), inputs.values.size());
}

template <class T>
bool is_running_sum(const Inputs<T>& inputs, const AnyArray& result) {
  const std::vector<T> sums = result.to_vector<T>();
  std::conditional_t<std::is_integral_v<T>, std::uint64_t, long double> total = 0;
  for (std::size_t k = 0; k < inputs.values.size(); ++k) {
    total += inputs.values[k];
    if constexpr (std::is_integral_v<T>) {
      if (sums.at(k) != static_cast<T>(total)) return false;
    } else {
      const double tolerance = 100 * std::numeric_limits<T>::epsilon() * std::sqrt(k + 1);
      if (!(std::abs(sums.at(k) - total) <= tolerance)) return false;
    }
  }
  return true;
}

template <class T>
bool is_gathered(const Inputs<T>& inputs, const AnyArray& result) {
  const auto value_at = [&](std::int64_t place) { return inputs.values[place]; };
  return std::ranges::equal(result.to_vector<T>(), inputs.places, {}, {}, value_at);
}

template <class T>
bool is_selected(const Inputs<T>& inputs, const AnyArray& result) {
  std::vector<T> expected;
  for (std::size_t k = 0; k < inputs.values.size(); ++k) {
    if (inputs.coins[k] != 0) expected.push_back(inputs.values[k]);
  }
  return result.to_vector<T>() == expected;
}

template <class T>
struct Race {
  const char* name;
  const char* numpy_operation;
  std::function<std::vector<AnyArray>(const Inputs<T>&)> operands;
  std::function<AnyArray(const std::vector<AnyArray>&)> compute;
  bool (*is_right)(const Inputs<T>&, const AnyArray&);
};

template <class T>
std::vector<Race<T>> races() {
  using Operands = std::vector<AnyArray>;
  const auto whole = [](const Inputs<T>& in) { return Operands{in.x}; };
  const auto rows = [](const Inputs<T>& in) {
    return Operands{kiln::reshape(in.x, {-1, short_row})};
  };
  const auto sort = [](const Operands& a) { return kiln::sort(a[0]); };
  return {
      {"sort", "sort", whole, sort, is_sorted_copy<T>},
      {"sort_rows", "sort", rows, sort, is_sorted_copy<T>},
      {"argsort", "argsort", whole, [](const Operands& a) { return kiln::argsort(a[0]); },
       is_argsort<T>},
      {"scan", "cumulative_sum", whole,
       [](const Operands& a) { return kiln::cumulative_sum(a[0]); }, is_running_sum<T>},
      {"gather", "take", [](const Inputs<T>& in) { return Operands{in.x, in.indices}; },
       [](const Operands& a) { return kiln::take(a[0], a[1]); }, is_gathered<T>},
      {"select", "select", [](const Inputs<T>& in) { return Operands{in.x, in.mask}; },
       [](const Operands& a) -> AnyArray { return a[0](a[1]); }, is_selected<T>},
  };
}

/// Starts NumPy, and prints the heading, for the first row that is selected.
class Sheet {
 public:
  explicit Sheet(const Options& options)
      : options_(options), size_(round_to_rows((std::int64_t{1} << 24) / options.shrink)) {}

  template <class T>
  void add_rows() {
    std::optional<Inputs<T>> inputs;
    for (const Race<T>& race : races<T>()) {
      const std::string name = fmt::format("{}/{}", race.name, kiln::name(kiln::dtype_of<T>));
      if (!options_.selects(name)) continue;
      if (!numpy_) begin();
      if (!inputs) inputs.emplace(size_);
      fmt::print("{:<20}", name);
      std::fflush(stdout);
      const std::vector<AnyArray> operands = race.operands(*inputs);
      if (!race.is_right(*inputs, race.compute(operands)))
        throw std::runtime_error(name + " gave a wrong result");
      print_times(race.numpy_operation, operands,
                  [&] { kiln::synchronize(race.compute(operands)); });
      kiln::default_device().pool().trim();
    }
  }

 private:
  static std::int64_t round_to_rows(std::int64_t size) { return size / short_row * short_row; }

  void begin() {
    numpy_.emplace();
    if (numpy_->version().empty()) {
      fmt::print(
          "\nAlgorithms: NumPy 2 was not found, so results are only checked. Set "
          "KILN_BENCH_PYTHON to a Python that has it.\n");
      return;
    }
    fmt::print("\nAlgorithms on {} elements, in ms, against NumPy {}, which uses one core.\n",
               size_, numpy_->version());
    fmt::print("{:<20}{:>11}{:>11}{:>12}\n", "", "kiln", "NumPy", "NumPy/kiln");
  }

  void print_times(const char* operation, const std::vector<AnyArray>& operands,
                   const std::function<void()>& call) const {
    if (numpy_->version().empty()) return fmt::print("right\n");
    const double ours = best_time(options_, call);
    const double theirs = numpy_->best_time(operation, operands, options_.repeats);
    fmt::print("{:>11.4g}{:>11.4g}{:>12.2f}\n", ours, theirs, theirs / ours);
  }

  const Options& options_;
  std::int64_t size_;
  std::optional<NumPyPeer> numpy_;
};

const Table table("algorithms", [](const Options& options) {
  Sheet sheet(options);
  sheet.add_rows<float>();
  sheet.add_rows<double>();
  sheet.add_rows<std::int64_t>();
});

}  // namespace
}  // namespace bench
