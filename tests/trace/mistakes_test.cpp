// Mistakes in traced code are clear errors, after which everything still works.
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "kiln/kernel.hpp"
#include "kiln/kiln.hpp"
#include "kiln/map.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using std::int64_t;
using test::HasValues;

KILN_DEVICE_SUITE(Mistakes);

class TracingMistakes : public test::CpuTest {
 protected:
  void TearDown() override {
    EXPECT_THAT(map([](auto v) { return v + 1; }, numbers), HasValues<int32_t>({2, 3}));
  }

  template <class Body>
  void launch(Body body) const {
    kernel("oops", body).launch({.groups = 1, .group_size = 2}, numbers);
  }

  const Array<int32_t> numbers = array<int32_t>({1, 2});
};

TEST_F(TracingMistakes, AValueEscapesItsLambda) {
  std::optional<Value<int32_t>> kept;
  map([&](Value<int32_t> x) { return kept.emplace(x); }, numbers);
  KILN_EXPECT_ERROR(*kept + 1, ValueError, "used outside any kernel, map or reduce");
  KILN_EXPECT_ERROR(map([&](Value<int32_t> x) { return x + *kept; }, numbers), ValueError,
                    "map: a traced value has escaped from another kernel, map or reduce");
  KILN_EXPECT_ERROR(map([&](Value<int32_t> /*x*/) { return *kept; }, numbers), ValueError,
                    "escaped");
  const auto nested = [&](Value<int32_t> x) {
    map([&](Value<int32_t> y) { return x + y; }, numbers);
    return x;
  };
  KILN_EXPECT_ERROR(map(nested, numbers), ValueError, "escaped from another");
  KILN_EXPECT_ERROR(Var<float>(), ValueError, "outside any kernel");
}

TEST_F(TracingMistakes, AViewEscapesItsKernel) {
  std::optional<In<int32_t>> kept;
  launch([&](Work /*w*/, In<int32_t> a) { kept.emplace(a); });
  KILN_EXPECT_ERROR(launch([&](Work /*w*/, Out<int32_t> a) { a[0] = (*kept)[0]; }), ValueError,
                    "oops: a traced value has escaped");
}

TEST_F(TracingMistakes, AValueOrAVariableEscapesItsBlock) {
  const auto value = [](Value<int32_t> x) {
    std::optional<Value<int32_t>> inner;
    if_(x > 0, [&] { inner.emplace(x * 2); });
    return *inner;
  };
  KILN_EXPECT_ERROR(map(value, numbers), ValueError,
                    "escaped from the branch or loop that made it");
  const auto variable = [](Value<int32_t> x) {
    std::optional<Var<int32_t>> inner;
    for_(0, x, [&](Value<int64_t> i) { inner.emplace(i); });
    *inner = x;
    return x;
  };
  KILN_EXPECT_ERROR(map(variable, numbers), ValueError,
                    "assign it to a Var that is declared outside");
}

TEST_F(TracingMistakes, AStatementIsOutOfPlace) {
  const auto in_map = [&](auto statement) {
    map([&](Value<int32_t> x) { return statement(), x; }, numbers);
  };
  KILN_EXPECT_ERROR(in_map(break_), ValueError, "break_ lies outside any for_ or while_");
  KILN_EXPECT_ERROR(in_map(return_), ValueError, "return_ belongs in a kernel");
  KILN_EXPECT_ERROR(in_map([] { Local<float>(4); }), ValueError,
                    "a local array belongs in a kernel");
  KILN_EXPECT_ERROR(in_map([] { Work().barrier(); }), ValueError, "Work has escaped");
  KILN_EXPECT_ERROR(in_map([] { for_(0, 9, 0, [](auto /*i*/) {}); }), ValueError, "the step is 0");
  KILN_EXPECT_ERROR(in_map([] { while_([] { return continue_(), true; }, [] {}); }), ValueError,
                    "continue_ lies in the condition of a while_");
  const auto late_else = [] {
    auto branch = if_(true, [] {});
    const Var<float> between;
    std::move(branch).else_([] {});  // NOLINT(performance-move-const-arg): it takes a temporary.
  };
  KILN_EXPECT_ERROR(in_map(late_else), ValueError, "else_ must come straight after its if_");
}

TEST_F(TracingMistakes, AReturnLiesInALoopWithinACondition) {
  const auto body = [](Work /*w*/, InOut<int32_t> a) {
    const auto condition = [&] {
      for_(0, 1, [](auto /*i*/) { return_(); });
      return a[0] < 9;
    };
    while_(condition, [&] { a[0] = 9; });
  };
  KILN_EXPECT_ERROR(launch(body), ValueError, "oops: return_ lies in the condition of a while_");
}

TEST_F(TracingMistakes, AnAtomicIsOnAPrivateArray) {
  const auto body = [](Work /*w*/, InOut<int32_t> /*a*/) {
    const Private<int32_t> own(2);
    atomic_add(own[0], 1);
  };
  KILN_EXPECT_ERROR(launch(body), ValueError, "oops: a private array takes no atomics");
}

TEST_F(TracingMistakes, TheLambdaThrows) {
  bool throws = true;
  const auto add = kernel([&](Work w, InOut<int32_t> a) {
    if_(w.global_id() == 0, [&] {
      if (throws) throw std::domain_error("mine");
      a[0] += 1;
    });
  });
  const auto a = array<int32_t>({1});
  KILN_EXPECT_ERROR(add.launch({.groups = 1, .group_size = 2}, a), std::domain_error, "mine");
  throws = false;
  add.launch({.groups = 1, .group_size = 2}, a);
  EXPECT_EQ(a.item(), 2);

  const auto swallows = [](Value<int32_t> x) {
    EXPECT_THROW(if_(x > 0, [] { throw std::domain_error("mine"); }), std::domain_error);
    return x;
  };
  KILN_EXPECT_ERROR(map(swallows, numbers), ValueError, "left a branch or a loop unfinished");
}

TEST_F(TracingMistakes, AnAxisOrARankIsWrong) {
  KILN_EXPECT_ERROR(launch([](Work /*w*/, Out<int32_t> a) { a(0, 0) = 1; }), ShapeError,
                    "oops: argument 0 has 1 axes, and is given 2 indices");
  KILN_EXPECT_ERROR(launch([](Work /*w*/, In<int32_t> a) { a.shape(1); }), IndexError, "no axis 1");
  KILN_EXPECT_ERROR(launch([](Work w, In<int32_t> /*a*/) { w.local_id(3); }), IndexError,
                    "no axis 3");
}

TEST_F(TracingMistakes, ALaunchOrAnArgumentIsUnfit) {
  const auto fill = kernel([](Work /*w*/, Out<int32_t> to, Value<std::uint8_t> x) { to[0] = x; });
  const Launch one{.groups = 1, .group_size = 1};
  KILN_EXPECT_ERROR(fill.launch({.groups = 1}, numbers, 0), ValueError, "one to three counts");
  KILN_EXPECT_ERROR(fill.launch({{1, 1, 1, 1}, 1}, numbers, 0), ValueError, "one to three counts");
  KILN_EXPECT_ERROR(fill.launch({-1, 1}, numbers, 0), ValueError, "cannot launch (-1,) groups");
  KILN_EXPECT_ERROR(fill.launch({1, 0}, numbers, 0), ValueError, "of size (0,)");
  KILN_EXPECT_ERROR(fill.launch({{INT64_MAX, 2}, 1}, numbers, 0), ValueError, "too many");
  KILN_EXPECT_ERROR(fill.launch(one, numbers, 256), ValueError, "outside the range of uint8");
  KILN_EXPECT_ERROR(fill.launch(one, Array<int32_t>(), 0), ValueError, "default-constructed");
  KILN_EXPECT_ERROR(fill.launch(one, AnyArray(ones<float>({1})), 0), TypeError,
                    "argument 0 holds float32, and its parameter takes int32");
  KILN_EXPECT_ERROR(fill.launch(one, broadcast_to(numbers, {2, 2}), 0), ValueError,
                    "argument 0 is an output, but is read-only or a broadcast view");
  KILN_EXPECT_ERROR(fill.launch(one, ones<int32_t>({1}, {.access = Access::read_only}), 0),
                    ValueError, "read-only");
}

TEST_P(Mistakes, ABarrierLiesUnderDivergentControl) {
  const auto a = array<int32_t>({1, 2});
  const auto launch = [&](auto body) { kernel(body).launch({.groups = 1, .group_size = 2}, a); };
  KILN_EXPECT_ERROR(
      launch([](Work w, In<int32_t> /*a*/) { if_(w.local_id() == 0, [&] { w.barrier(); }); }),
      ValueError, "barrier");
  KILN_EXPECT_ERROR(launch([](Work w, InOut<int32_t> data) {
                      for_(0, data[w.local_id()], [&](auto i) { data[0] = w.group_sum(i); });
                    }),
                    ValueError, "may differ between items");
  KILN_EXPECT_ERROR(launch([](Work w, In<int32_t> data) {
                      if_(w.global_id() >= data.size(), return_);
                      w.barrier();
                    }),
                    ValueError, "barrier");
  EXPECT_THAT(a, HasValues<int32_t>({1, 2}));
}

TEST_P(Mistakes, AGroupOrItsMemoryIsOverTheLimit) {
  const auto use =
      kernel([](Work /*w*/, Out<float> to, Local<float> scratch) { to[0] = scratch[0]; });
  const auto to = empty<float>({1});
  KILN_EXPECT_ERROR(use.launch({.groups = 1, .group_size = {256, 256}}, to, 1), ValueError,
                    "a group of size (256, 256) is over the limit of " + GetParam());
  KILN_EXPECT_ERROR(
      use.launch({.groups = 1, .group_size = 1}, to, 100'000'000), DeviceError,
      "a group needs 400000000 bytes of local memory, over the limit of " + GetParam());
  KILN_EXPECT_ERROR(use.launch({.groups = 1, .group_size = 1}, to, -1), ShapeError, "kernel: ");
}

TEST_P(Mistakes, ACheckedLaunchReportsAnIndexAndStaysInBounds) {
  const auto poke = kernel("poke", [](Work w, Value<int64_t> row, Value<int64_t> slot,
                                      Value<int64_t> source, InOut<int32_t> to) {
    Local<int32_t> scratch(2);
    scratch[w.local_id()] = 5;
    w.barrier();
    const auto term = scratch[slot];
    if_(w.local_id() == 0, [&] { atomic_add(to(row, 0), term + to[source]); });
  });
  const auto whole = array<int32_t>({{1, 1}, {0, 0}, {0, 0}, {1, 1}});
  const auto middle = whole(slice(1, 3));
  const Launch checked{.groups = 1, .group_size = 2, .checked = true};
  KILN_EXPECT_ERROR(
      poke.launch(checked, 2, 0, 0, middle), IndexError,
      "poke: index 2 is out of range for axis 0 of argument 3, whose shape is (2, 2)");
  KILN_EXPECT_ERROR(poke.launch(checked, -1, 0, 0, middle), IndexError, "index -1 is out of range");
  KILN_EXPECT_ERROR(poke.launch(checked, 0, 7, 0, middle), IndexError,
                    "index 7 is out of range for local array 0, whose shape is (2,)");
  KILN_EXPECT_ERROR(poke.launch(checked, 0, 0, INT64_MAX, middle), IndexError,
                    "or beyond is out of range for argument 3");
  poke.launch(checked, 1, 1, 0, middle);
  EXPECT_THAT(whole, HasValues<int32_t>({1, 1, 5, 0, 10, 0, 1, 1}));
}

TEST_P(Mistakes, ArraysAreOnTwoDevices) {
  if (on_cpu()) GTEST_SKIP() << "needs a second device";
  const auto here = array<int32_t>({0});
  const auto there = here.to(device("cpu"));
  const auto copy = kernel([](Work /*w*/, In<int32_t> from, Out<int32_t> to) { to[0] = from[0]; });
  KILN_EXPECT_ERROR(copy.launch({1, 1}, there, here), DeviceError, "arguments are on cpu and");
  KILN_EXPECT_ERROR(map([&](auto i) { return In<int32_t>(there)[i]; }, here), DeviceError, "map: ");
}

}  // namespace
}  // namespace kiln
