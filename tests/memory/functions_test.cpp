// The rest of the library on arrays of each kind and access, and on wrapped memory at any address.
#include <complex>
#include <functional>

#include "kiln/cumulative.hpp"
#include "kiln/fft.hpp"
#include "kiln/indexing.hpp"
#include "kiln/joining.hpp"
#include "kiln/linalg.hpp"
#include "kiln/map.hpp"
#include "kiln/products.hpp"
#include "kiln/random.hpp"
#include "kiln/rearrangement.hpp"
#include "kiln/searching.hpp"
#include "kiln/sets.hpp"
#include "kiln/sorting.hpp"
#include "kiln/statistics.hpp"
#include "memory/memory_support.hpp"

namespace kiln::test {
namespace {

struct Function {
  const char* name;
  std::function<AnyArray(const Array<float>&)> of_matrix;
};

std::vector<Function> functions() {
  using Matrix = const Array<float>&;
  return {{"where", [](Matrix x) { return where(x > 1, x, 0); }},
          {"clip", [](Matrix x) { return clip(x, 1, 2); }},
          {"var", [](Matrix x) { return var(x, 0); }},
          {"argmax", [](Matrix x) { return argmax(x, 1); }},
          {"take", [](Matrix x) { return take(x, astype<std::int32_t>(x > 1), 0); }},
          {"mask", [](Matrix x) { return AnyArray(x(x > 1)); }},
          {"concat", [](Matrix x) { return concat({x, x}, 0); }},
          {"roll", [](Matrix x) { return roll(x, 1, 0); }},
          {"tril", [](Matrix x) { return tril(x); }},
          {"cumulative_sum", [](Matrix x) { return cumulative_sum(x, 1); }},
          {"sort", [](Matrix x) { return sort(x); }},
          {"argsort", [](Matrix x) { return argsort(x); }},
          {"median", [](Matrix x) { return median(x); }},
          {"unique_values", [](Matrix x) { return unique_values(x); }},
          {"softmax", [](Matrix x) { return softmax(x, 1); }},
          {"matmul", [](Matrix x) { return matmul(x, x); }},
          {"inv", [](Matrix x) { return linalg::inv(x); }},
          {"rfft", [](Matrix x) { return fft::rfft(x); }},
          {"map", [](Matrix x) { return map([](Value<float> v) { return v * v; }, x); }}};
}

const std::vector<float> values{4, 1, 0, 2, 0, 3, 1, 1, 2, 0, 5, 1, 1, 2, 0, 6};

TEST_F(CpuTest, FunctionsKeepTheKindAndOnlyReadTheirOperands) {
  for (const auto& [name, function] : functions()) {
    const std::vector<Number> expected = numbers_of(function(from_host(values, {4, 4})));
    for (const Memory kind : host_visible_kinds()) {
      const AnyArray result =
          function(from_host(values, {4, 4}, {.memory = kind, .access = Access::read_only}));
      EXPECT_EQ(result.memory(), kind) << name;
      EXPECT_EQ(result.access(), Access::read_write) << name;
      EXPECT_EQ(numbers_of(result), expected) << name;
    }
    EXPECT_THROW(function(from_host(values, {4, 4}, {.access = Access::write_only})), ValueError)
        << name;
  }
}

TEST_F(CpuTest, FunctionsReadWrappedMemoryFromItsOwnStart) {
  const auto storage = zeros<float>({17});
  copy(storage, 1, values, 0, 16);
  const auto wrapped = wrap(storage.device_ptr() + 1, {4, 4});
  for (const auto& [name, function] : functions()) {
    EXPECT_EQ(numbers_of(function(wrapped)), numbers_of(function(from_host(values, {4, 4}))))
        << name;
  }
  EXPECT_EQ(wrapped.to_vector(), values);
}

TEST_F(CpuTest, RandomArraysTakeTheirPlacement) {
  const auto drawn =
      Rng(1).normal<float>({4}, {.memory = Memory::host, .access = Access::write_only});
  EXPECT_EQ(drawn.memory(), Memory::host);
  EXPECT_EQ(drawn.access(), Access::write_only);
  EXPECT_EQ(drawn.to_vector(), Rng(1).normal<float>({4}).to_vector());
}

KILN_DEVICE_SUITE(OddAddresses);

TEST_P(OddAddresses, AreReadThoughTheViewHasNoOffset) {
  KILN_NEEDS_POINTERS();
  const auto bytes = zeros<std::uint8_t>({17});
  copy(reinterpret<std::int32_t>(bytes(slice(1, 17))), counting(4, 10));
  const auto odd = reinterpret<std::int32_t>(wrap(bytes.device_ptr() + 1, {16}));
  EXPECT_THAT(odd + 1, HasValues(counting(4, 11)));
}

}  // namespace
}  // namespace kiln::test
