// Times one workload on the default device, as gpu_check's peers time it, and prints JSON.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/kiln.hpp"
#include "workloads.hpp"

namespace {

using Arrays = std::vector<kiln::AnyArray>;

// These, and the functions that use them, have twins in scripts/gpu_check/method.py.
constexpr std::int64_t period = 1'000'003;
constexpr std::int64_t sample_size = 256;
constexpr double least_seconds = 0.02;
constexpr int repeats = 5;

/// SplitMix64's output for this counter, in [0, 1).
double uniform(std::uint64_t counter) {
  std::uint64_t z = (counter + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return static_cast<double>((z ^ (z >> 31U)) >> 11U) * 0x1p-53;
}

template <class T>
kiln::AnyArray random_array(const kiln::Shape& shape, double low, double high, std::int64_t seed) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  std::vector<T> values(size);
  for (std::int64_t i = 0; i < size; ++i) {
    values[i] = i < period ? static_cast<T>(low + ((high - low) * uniform((seed * period) + i)))
                           : values[i - period];
  }
  return kiln::from_host(values, shape);
}

/// From words such as "float32 -1 1 4096 4096": the type, the range and the shape.
kiln::AnyArray make_input(const std::string& description, std::int64_t seed) {
  std::istringstream words(description);
  std::string type;
  double low = 0;
  double high = 0;
  kiln::Shape shape;
  words >> type >> low >> high;
  for (std::int64_t extent = 0; words >> extent && extent > 0;) shape.push_back(extent);
  if (words.eof() && !shape.empty()) {
    if (type == "float32") return random_array<float>(shape, low, high, seed);
    if (type == "float64") return random_array<double>(shape, low, high, seed);
  }
  throw std::invalid_argument(fmt::format("'{}' is not TYPE LOW HIGH EXTENT...", description));
}

struct Inputs {
  std::vector<bench::workloads::Floats> floats;
  std::vector<bench::workloads::Doubles> doubles;
};

/// Calls `use` with a function that starts the workload and returns its results.
void with_workload(std::string_view name, const Inputs& inputs, const auto& use) {
  namespace w = bench::workloads;
  const auto pick = [&](const auto& arrays, int i) -> const auto& {
    if (i < std::ssize(arrays)) return arrays[i];
    throw std::invalid_argument(fmt::format("{} needs more inputs, or of another type", name));
  };
  const auto f = [&](int i) -> const auto& { return pick(inputs.floats, i); };
  const auto d = [&](int i) -> const auto& { return pick(inputs.doubles, i); };
  if (name == "triad") return use([&] { return w::triad(f(0), f(1)); });
  if (name == "black_scholes") return use([&] { return w::black_scholes(f(0), f(1), f(2)); });
  if (name == "gelu") return use([&] { return w::gelu(f(0)); });
  if (name == "haversine") return use([&] { return w::haversine(d(0), d(1), d(2), d(3)); });
  if (name == "squared_error") return use([&] { return w::squared_error(f(0), f(1)); });
  if (name == "softmax") return use([&] { return w::softmax(f(0)); });
  if (name == "layer_norm") return use([&] { return w::layer_norm(f(0), f(1), f(2)); });
  if (name == "standardize") return use([&] { return w::standardize(d(0)); });
  if (name == "laplacian") return use([&] { return w::laplacian(f(0)); });
  if (name == "transpose_add") return use([&] { return w::transpose_add(f(0), f(1)); });
  if (name == "nearest_center") return use([&] { return w::nearest_center(f(0), f(1)); });
  if (name == "nbody") return use([&] { return w::nbody(f(0), f(1), f(2), f(3)); });
  if (name == "small") return use([&] { return w::small(f(0), f(1)); });
  if (name == "launch") return use([&] { return f(0) + f(1); });
  throw std::invalid_argument(fmt::format("there is no workload '{}'", name));
}

/// The median time of a call, over batches that are each queued whole and then awaited.
double seconds_per_call(const auto& call) {
  const auto batch = [&](std::int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    for (std::int64_t i = 0; i < calls; ++i) call();
    kiln::synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  batch(2);
  std::int64_t calls = 1;
  while (batch(calls) < least_seconds) calls *= 2;
  std::vector<double> times(repeats);
  for (double& time : times) time = batch(calls) / static_cast<double>(calls);
  std::ranges::sort(times);
  return times[repeats / 2];
}

template <class Results>
Arrays listed(const Results& results) {
  if constexpr (requires { results.begin(); }) {
    return Arrays(results.begin(), results.end());
  } else {
    return {results};
  }
}

/// Evenly spaced elements, as a list in the JSON that Python reads.
std::string sample_of(const kiln::AnyArray& array) {
  const std::int64_t step = (array.size() / sample_size) | 1;
  const auto spaced = reshape(array, {array.size()})(kiln::slice({}, {}, step));
  std::string text;
  for (const double value : kiln::astype<double>(spaced).to_vector()) {
    text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", value);
  }
  return "[" + text + "]";
}

void measure(std::string_view name, const auto& compute) {
  const std::int64_t earlier_launches = kiln::stats().launches;
  const Arrays results = listed(compute());
  eval(results);
  const std::int64_t kernels = kiln::stats().launches - earlier_launches;
  std::vector<std::string> samples;
  for (const kiln::AnyArray& result : results) samples.push_back(sample_of(result));
  const double seconds = seconds_per_call([&] { eval(compute()); });
  fmt::print(R"({{"workload": "{}", "seconds": {}, "kernels": {}, "samples": [{}]}})"
             "\n",
             name, seconds, kernels, fmt::join(samples, ", "));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3)
    throw std::invalid_argument("usage: kiln_measure WORKLOAD 'TYPE LOW HIGH EXTENT...'...");
  Inputs inputs;
  for (int i = 2; i < argc; ++i) {
    const kiln::AnyArray input = make_input(argv[i], i - 2);
    if (input.dtype() == kiln::DType::float32) {
      inputs.floats.push_back(input.as<float>());
    } else {
      inputs.doubles.push_back(input.as<double>());
    }
  }
  with_workload(argv[1], inputs, [&](const auto& compute) { measure(argv[1], compute); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln_measure: %s\n", error.what());
  return 1;
}
