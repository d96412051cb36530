// Kernels of every kind, on operands and destinations whose first or last byte is at a guard page.
#include "support/guard_pages.hpp"

#include "random/custom_functions.hpp"
#include "support/support.hpp"

namespace kiln::random_programs {
namespace {

using test::Guard;
using GuardPages = test::CpuTest;

using Function = AnyArray (*)(const AnyArray& x);

const std::array functions = std::to_array<Function>({
    [](const AnyArray& x) { return x * x + flip(x); },
    [](const AnyArray& x) { return transpose(x).copy(); },
    [](const AnyArray& x) { return x(slice(), slice({}, {}, 2)) + x(-1, -1); },
    [](const AnyArray& x) { return x(slice(), slice(1, {})) - x(slice(), slice(-1)); },
    [](const AnyArray& x) { return sum(x, 0); },
    [](const AnyArray& x) { return argmax(x); },
    [](const AnyArray& x) { return softmax(x, 1); },
    [](const AnyArray& x) { return pad(roll(x, {1, -1}, {0, 1}), 1); },
    [](const AnyArray& x) { return concat({x, x}, 1); },
    [](const AnyArray& x) { return take(x, astype<int>(x) % 2 - 1); },
    [](const AnyArray& x) { return x(x > 0); },
    [](const AnyArray& x) { return cumulative_max(x, 1); },
    [](const AnyArray& x) { return sort(x, 0); },
    [](const AnyArray& x) { return matmul(x, x(-1)); },
    [](const AnyArray& x) { return map_with_loop(astype<int>(x), 5); },
});

std::vector<std::byte> bytes_of(const AnyArray& array) {
  std::vector<std::byte> bytes(array.nbytes());
  array.to_bytes(bytes);
  return bytes;
}

TEST_F(GuardPages, NoKernelTouchesAByteBeyondItsArrays) {
  const std::vector<std::pair<DType, Shape>> cases = {{DType::uint8, {37, 67}},
                                                      {DType::float32, {1001, 3}},
                                                      {DType::float32, {517, 259}},
                                                      {DType::float64, {35, 41}}};
  for (const auto& [type, shape] : cases) {
    const AnyArray plain = noise(type, shape, 0);
    for (const Function& function : functions) {
      SCOPED_TRACE(testing::Message()
                   << "function " << &function - functions.data() << " on " << type << shape);
      const AnyArray expected = function(plain);
      const std::vector<std::byte> bytes = bytes_of(expected);
      for (const Guard guard : {Guard::before, Guard::after}) {
        const test::GuardedPool pool(default_device(), guard);
        const AnyArray x = test::guarded_copy(plain, guard);
        AnyArray destination = test::guarded_copy(zeros_like(expected), guard);
        destination.assign(function(x));
        EXPECT_TRUE(bytes_of(destination) == bytes);
      }
    }
  }
}

TEST_F(GuardPages, AStrayAccessIsCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto read_at = [](Guard guard, std::int64_t position) {
    const test::GuardedPool pool(default_device(), guard);
    // The pool would round this size up by 64 bytes.
    const auto x = empty<std::uint8_t>({1088});
    const auto read =
        kernel([](Work, InOut<std::uint8_t> all, Value<std::int64_t> i) { all[0] = all[i]; });
    read.launch({.groups = 1, .group_size = 1}, x, position);
  };
  read_at(Guard::after, 1087);
  EXPECT_DEATH(read_at(Guard::after, 1088), "");
}

}  // namespace
}  // namespace kiln::random_programs
