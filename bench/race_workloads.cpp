// Races kiln against hand-fused loops and Eigen, on the same inputs in one process.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <functional>
#include <tuple>

#include "host_array.hpp"
#include "rivals.hpp"
#include "suite.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

/// An input's shape, and the range from which its elements are drawn.
struct Input {
  kiln::Shape shape;
  double low;
  double high;
};

struct Times {
  double kiln;
  double loops;
  double eigen;
};

template <class T>
std::array<kiln::Array<T>, 1> finish(kiln::Array<T> result) {
  synchronize(result);
  return {std::move(result)};
}

template <class T, std::size_t Count>
std::array<kiln::Array<T>, Count> finish(std::array<kiln::Array<T>, Count> results) {
  kiln::eval(results);
  for (const auto& result : results) synchronize(result);
  return results;
}

template <class T, std::size_t Count>
auto transform(std::array<T, Count>& items, auto function) {
  return std::apply([&](auto&... item) { return std::array{function(item)...}; }, items);
}

template <class T>
HostArray<T> host_like(const kiln::Array<T>& array) {
  return HostArray<T>(array.shape());
}

/// Checks that the three agree, and then times them. kiln's time includes building the graph,
/// allocating the results, waiting for them and dropping them.
template <class T, auto Kiln, auto Loops, auto Eigen>
Times race(const Options& options, const auto&... inputs) {
  std::mt19937 random(1);
  std::array hosts{HostArray<T>(inputs.shape, inputs.low, inputs.high, random)...};
  const auto arrays = transform(hosts, [](const auto& host) { return host.upload(); });
  const auto run_kiln = [&] { return finish(std::apply(Kiln, arrays)); };

  auto results = run_kiln();
  auto outputs = transform(results, [](const auto& result) { return host_like(result); });
  const auto arguments =
      std::tuple_cat(transform(hosts, [](const auto& host) { return host.in(); }),
                     transform(outputs, [](auto& output) { return output.out(); }));
  const auto check = [&](std::string_view racers, auto rival) {
    for (auto& output : outputs) output.clear();
    std::apply(rival, arguments);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      require_agreement(racers, outputs[i].values(), {results[i].to_vector()});
    }
  };
  check("the loops and kiln", Loops);
  check("Eigen and kiln", Eigen);

  return {.kiln = best_time(options, run_kiln),
          .loops = best_time(options, [&] { std::apply(Loops, arguments); }),
          .eigen = best_time(options, [&] { std::apply(Eigen, arguments); })};
}

struct Workload {
  std::string_view name;
  std::function<Times()> run;
};

#define WORKLOAD(name, T, ...)                                                                   \
  Workload {                                                                                     \
    #name,                                                                                       \
        [=] { return race<T, workloads::name, loops::name, eigen::name>(options, __VA_ARGS__); } \
  }

/// Starting threads may cost more than this little work, so the loops get the better of both ways.
Times race_small(const Options& options) {
  const Input input{{1000}, 0, 1};
  Times times = WORKLOAD(small, float, input, input).run();
  const Times parallel =
      race<float, workloads::small, loops::small_parallel, eigen::small>(options, input, input);
  times.loops = std::min(times.loops, parallel.loops);
  return times;
}

std::vector<Workload> all_workloads(const Options& options) {
  const std::int64_t mega = (1 << 20) / options.shrink;
  const std::int64_t rows = 4096 / options.shrink;
  const Input long_vector{{64 * mega}, -1, 1};
  const Input angles{{4 * mega}, -0.7, 0.7};
  const Input weights{{1024}, 0, 1};
  const Input image{{rows, 4096}, 0, 1};
  const Input bodies{{rows}, 0.1, 1};
  return {
      WORKLOAD(triad, float, long_vector, long_vector),
      WORKLOAD(black_scholes, float, Input{{16 * mega}, 5, 30}, Input{{16 * mega}, 1, 100},
               Input{{16 * mega}, 0.25, 10}),
      WORKLOAD(gelu, float, Input{{16 * mega}, -4, 4}),
      WORKLOAD(haversine, double, angles, angles, angles, angles),
      WORKLOAD(squared_error, float, long_vector, long_vector),
      WORKLOAD(softmax, float, Input{{rows, 4096}, -8, 8}),
      WORKLOAD(layer_norm, float, Input{{4 * rows, 1024}, -1, 1}, weights, weights),
      WORKLOAD(standardize, double, Input{{mega, 20}, 0, 100}),
      WORKLOAD(laplacian, float, image),
      WORKLOAD(transpose_add, float, image, Input{{4096, rows}, 0, 1}),
      WORKLOAD(nearest_center, float, Input{{mega / 8, 16}, 0, 1}, Input{{32, 16}, 0, 1}),
      WORKLOAD(nbody, float, bodies, bodies, bodies, bodies),
      {"small", [=] { return race_small(options); }},
  };
}

}  // namespace

void race_workloads(const Options& options) {
  std::vector<Workload> selected = all_workloads(options);
  std::erase_if(selected,
                [&](const Workload& workload) { return !options.selects(workload.name); });
  if (selected.empty()) return;

  fmt::print(
      "\nWorkloads, in ms. A ratio above 1 means that kiln is faster. Eigen uses one core.\n");
  fmt::print("{:<18}{:>11}{:>11}{:>11}{:>12}{:>12}\n", "", "kiln", "loops", "Eigen", "loops/kiln",
             "Eigen/kiln");
  double loops_product = 1;
  double eigen_product = 1;
  for (const Workload& workload : selected) {
    fmt::print("{:<18}", workload.name);
    std::fflush(stdout);
    const Times times = workload.run();
    fmt::print("{:>11.3g}{:>11.3g}{:>11.3g}{:>12.2f}{:>12.2f}\n", times.kiln, times.loops,
               times.eigen, times.loops / times.kiln, times.eigen / times.kiln);
    loops_product *= times.loops / times.kiln;
    eigen_product *= times.eigen / times.kiln;
    kiln::default_device().pool().trim();
  }
  const double root = 1 / static_cast<double>(selected.size());
  fmt::print("{:<51}{:>12.2f}{:>12.2f}\n", "geometric mean", std::pow(loops_product, root),
             std::pow(eigen_product, root));
}

}  // namespace bench
