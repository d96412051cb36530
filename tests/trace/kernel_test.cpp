// `kernel`: grids, views, arguments, local memory, atomics, group operations and ordering.
#include "kiln/kernel.hpp"

#include <complex>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint8_t;
using test::HasValues;
using test::IsArray;

KILN_DEVICE_SUITE(Launching);
using LaunchingOnCpu = test::CpuTest;

auto make_scale() {
  return kernel([](Work w, In<int32_t> from, Out<int32_t> to, Value<int32_t> factor) {
    const auto i = w.global_id();
    if_(i >= to.size(), return_);
    to[i] = from[i] * factor;
  });
}

TEST_P(Launching, CountsAHistogramInLocalMemory) {
  const auto histogram = kernel([](Work w, In<uint8_t> pixels, InOut<uint32_t> bins) {
    Local<uint32_t> counts(256);
    counts[w.local_id()] = 0u;
    w.barrier();
    if_(w.global_id() < pixels.size(), [&] { atomic_add(counts[pixels[w.global_id()]], 1u); });
    w.barrier();
    atomic_add(bins[w.local_id()], counts[w.local_id()]);
  });
  const std::size_t n = 1000;
  std::vector<uint8_t> pixels(n);
  std::vector<uint32_t> expected(256);
  for (std::size_t i = 0; i < n; ++i) ++expected[pixels[i] = static_cast<uint8_t>(i * i / 7)];
  const auto bins = zeros<uint32_t>({256});
  histogram.launch({.groups = (n + 255) / 256, .group_size = 256}, from_host(pixels), bins);
  EXPECT_THAT(bins, HasValues(expected));
}

TEST_P(Launching, MultipliesTilesOfStridedViews) {
  const auto product = kernel([](Work w, In<int32_t> a, In<int32_t> b, Out<int32_t> c) {
    const int64_t tile = w.group_size();
    Local<int32_t> left(tile, tile);
    Local<int32_t> right(tile, tile);
    const auto y = w.local_id(0);
    const auto x = w.local_id(1);
    const auto row = w.global_id(0);
    const auto column = w.global_id(1);
    Var<int32_t> total;
    for_(0, a.shape(-1), tile, [&](Value<int64_t> start) {
      left(y, x) = 0;
      right(y, x) = 0;
      if_(row < a.shape(0) && start + x < a.shape(1), [&] { left(y, x) = a(row, start + x); });
      if_(start + y < b.shape(0) && column < b.shape(1),
          [&] { right(y, x) = b(start + y, column); });
      w.barrier();
      for (int k = 0; k < tile; ++k) total += left(y, k) * right(k, x);
      w.barrier();
    });
    if_(row < c.shape(0) && column < c.shape(1), [&] { c(row, column) = total; });
  });
  const auto a = transpose(reshape(arange<int32_t>(7 * 5), {7, 5}));
  const auto b = flip(reshape(arange<int32_t>(7 * 9), {7, 9}), 0);
  const auto c = zeros<int32_t>({5, 18});
  product.launch({.groups = {2, 3}, .group_size = {4, 4}}, a, b, c(slice(), slice(1, {}, 2)));
  std::vector<int32_t> expected(5 * 18);
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j < 9; ++j) {
      for (int k = 0; k < 7; ++k) expected[i * 18 + 2 * j + 1] += (k * 5 + i) * ((6 - k) * 9 + j);
    }
  }
  EXPECT_THAT(c, HasValues(expected));
}

TEST_P(Launching, NumbersThreeAxes) {
  const auto number = kernel([](Work w, Out<int64_t> ids) {
    for (int axis = 0; axis < 3; ++axis) {
      ids(w.global_id(0), w.global_id(1), w.global_id(2), axis) =
          ((w.global_size(axis) * 10 + w.group_count(axis)) * 10 + w.group_id(axis)) * 10 +
          w.local_id(axis);
    }
  });
  const Shape groups{2, 1, 3};
  const Shape size{2, 3, 5};
  const auto ids = zeros<int64_t>({4, 3, 15, 3});
  number.launch({.groups = groups, .group_size = size}, ids);
  std::vector<int64_t> expected;
  for (int64_t item = 0; item < 4 * 3 * 15; ++item) {
    const Shape id{item / 45, item / 15 % 3, item % 15};
    for (int axis = 0; axis < 3; ++axis) {
      expected.push_back(groups[axis] * (size[axis] * 1000 + 100) + id[axis] / size[axis] * 10 +
                         id[axis] % size[axis]);
    }
  }
  EXPECT_THAT(ids, HasValues(expected));
}

TEST_P(Launching, IsOrderedLikeAWriteAndCompilesOnce) {
  const auto scale = make_scale();
  const auto a = array<int32_t>({1, 2, 3});
  const auto b = array<int32_t>({7, 7, 7});
  const auto before = b + 1;
  scale.launch({.groups = 1, .group_size = 8}, a + 1, b, 10);
  EXPECT_THAT(b + 1, HasValues<int32_t>({21, 31, 41}));
  EXPECT_THAT(before, HasValues<int32_t>({8, 8, 8}));

  const auto longer = from_host(std::vector<int32_t>(21, 2), {3, 7});
  const auto to = empty<int32_t>({20});
  const test::CompilationCounter compilations;
  const test::LaunchCounter launches;
  scale.launch({.groups = 3, .group_size = 8}, longer, to, -1);
  EXPECT_EQ(compilations.count(), 0);
  EXPECT_EQ(launches.count(), 1);
  EXPECT_THAT(to, HasValues(std::vector<int32_t>(20, -2)));
}

TEST_P(Launching, AnInHoldsTheOldValuesOfAnOutputThatItOverlaps) {
  const auto a = arange<int32_t>(40);
  make_scale().launch({.groups = 5, .group_size = 8}, flip(a), a, 1);
  std::vector<int32_t> expected(40);
  std::iota(expected.rbegin(), expected.rend(), 0);
  EXPECT_THAT(a, HasValues(expected));
}

TEST_P(Launching, OutputsThatOverlapSeeEachOthersWrites) {
  const auto twice = kernel([](Work w, InOut<int32_t> first, InOut<int32_t> second) {
    const auto i = w.global_id();
    const auto old = second[i];
    first[i + 1] += 10;
    second[i] = second[i] * 100 + old;
  });
  const auto a = array<int32_t>({1, 2, 3});
  twice.launch({.groups = 1, .group_size = 2}, a, a(slice(1, {})));
  EXPECT_THAT(a, HasValues<int32_t>({1, 1202, 1303}));
}

TEST_P(Launching, TwoKernelsOfOneNameStayApart) {
  const auto x = array<int32_t>({5});
  const auto y = array<int32_t>({5});
  const Launch once{.groups = 1, .group_size = 1};
  kernel("f", [](Work /*w*/, InOut<int32_t> v) { v[0] += 1; }).launch(once, x);
  kernel("f", [](Work /*w*/, InOut<int32_t> v) { v[0] *= 3; }).launch(once, y);
  EXPECT_EQ(x.item(), 6);
  EXPECT_EQ(y.item(), 15);
}

TEST_P(Launching, HasEveryAtomic) {
  const auto contend =
      kernel([](Work w, InOut<int32_t> cells, InOut<float> reals, Out<int32_t> order) {
        const auto i = astype<int32_t>(w.global_id());
        order[atomic_add(cells[0], 1)] = i;
        atomic_min(cells[1], 5 - i);
        atomic_max(cells[2], i * 2);
        atomic_or(cells[3], 1 << i);
        atomic_and(cells[4], ~(2 << i));
        atomic_xor(cells[5], i * i);
        atomic_add(cells[7], atomic_exchange(cells[6], 9));
        if_(atomic_compare_exchange(cells[8], 0, 1) == 0, [&] { atomic_add(cells[9], 1); });
        atomic_add(reals[0], 0.5f);
        atomic_max(reals[1], i);
      });
  const auto cells = array<int32_t>({0, 0, 0, 0, -1, 0, 4, 0, 0, 0});
  const auto reals = array<float>({0, 0});
  const auto order = empty<int32_t>({12});
  contend.launch({.groups = 3, .group_size = 4}, cells, reals, order);
  int32_t squares = 0;
  for (int32_t i = 0; i < 12; ++i) squares ^= i * i;
  EXPECT_THAT(cells, HasValues<int32_t>({12, -6, 22, 4095, ~8190, squares, 9, 103, 1, 1}));
  EXPECT_THAT(reals, HasValues<float>({6, 11}));
  EXPECT_THAT(order.to_vector(),
              testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_P(Launching, CombinesTheItemsOfAGroup) {
  const auto combine = kernel([](Work w, In<int32_t> digits, Out<int32_t> results) {
    const auto i = w.global_id();
    const auto x = digits[i];
    const auto first_odd = [](auto a, auto b) { return where(a % 2 == 1, a, b); };
    results(0, i) = w.group_sum(x);
    results(1, i) = w.group_min(x) * 10 + w.group_max(x);
    results(2, i) =
        w.group_sum(x > 2) * 100 + astype<int64_t>(w.group_any(x == 9)) * 10 + w.group_all(x > 0);
    results(3, i) = w.group_prefix_sum(x);
    results(4, i) = w.group_broadcast(x, 1);
    results(5, i) = w.group_reduce(first_odd, x);
  });
  const auto results = empty<int32_t>({6, 6});
  combine.launch({.groups = 2, .group_size = 3}, array<int32_t>({4, 9, 1, 0, 2, 7}), results);
  EXPECT_THAT(results, HasValues<int32_t>({14,  14,  14,  9,   9,   9,    //
                                           19,  19,  19,  7,   7,   7,    //
                                           211, 211, 211, 100, 100, 100,  //
                                           0,   4,   13,  0,   0,   2,    //
                                           9,   9,   9,   2,   2,   2,    //
                                           9,   9,   9,   7,   7,   7}));
}

TEST_P(Launching, SizesLocalMemoryAtLaunchAndHasPrivateArrays) {
  const auto reverse = kernel([](Work w, InOut<int32_t> data, Local<int32_t> scratch) {
    for_(w.local_id(), scratch.size(), w.group_size(),
         [&](Value<int64_t> i) { scratch[i] = data[i]; });
    w.barrier();
    Private<int32_t> multiples(3);
    for_(w.local_id(), scratch.size(), w.group_size(), [&](Value<int64_t> i) {
      for (int k = 0; k < 3; ++k) multiples[k] = scratch[scratch.size() - 1 - i] * (k + 1);
      data[i] = multiples[i % 3];
    });
  });
  const auto data = array<int32_t>({1, 2, 3, 4, 5, 6, 7});
  reverse.launch({.groups = 1, .group_size = 2}, data, 5);
  EXPECT_THAT(data, HasValues<int32_t>({5, 8, 9, 2, 2, 6, 7}));
  const test::CompilationCounter compilations;
  reverse.launch({.groups = 1, .group_size = 2}, data, 7);
  EXPECT_EQ(compilations.count(), 0);
  EXPECT_THAT(data, HasValues<int32_t>({7, 12, 6, 2, 18, 24, 5}));
}

TEST_P(Launching, ReadsAndWritesMisalignedViews) {
  const auto bytes = zeros<uint8_t>({10});
  const auto words = reinterpret<int32_t>(bytes(slice(1, 9)));
  const auto scale = make_scale();
  scale.launch({.groups = 1, .group_size = 8}, array<int32_t>({0x01020304, 1}), words, 1);
  EXPECT_THAT(bytes, HasValues<uint8_t>({0, 4, 3, 2, 1, 1, 0, 0, 0, 0}));
  const auto back = empty<int32_t>({2});
  scale.launch({.groups = 1, .group_size = 8}, words, back, 2);
  EXPECT_THAT(back, HasValues<int32_t>({0x02040608, 2}));
}

TEST_P(Launching, TakesScalarsOfEveryKind) {
  using Complex = std::complex<float>;
  const auto mix = kernel(
      [](Work /*w*/, Out<Complex> to, Value<bool> negates, Value<Complex> z, Value<float16> half,
         Value<std::int8_t> small) { to[0] = where(negates, -z, z) * half + small; });
  const auto to = empty<Complex>({});
  mix.launch({.groups = 1, .group_size = 1}, to, true, Complex(1, 2), 0.5, -3);
  EXPECT_EQ(to.item(), Complex(-3.5, -1));
}

TEST_F(LaunchingOnCpu, IndexesAnyViewInRowMajorOrder) {
  const auto cube = permute_dims(reshape(arange<int32_t>(12), {2, 3, 2}), {2, 0, 1});
  const auto to = zeros<int32_t>({4, 3});
  const auto scale = make_scale();
  scale.launch({.groups = 2, .group_size = 8}, cube, transpose(to), 1);
  EXPECT_THAT(transpose(to), HasValues<int32_t>({0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}));
  scale.launch({.groups = 2, .group_size = 8}, broadcast_to(array<int32_t>({1, 2, 3}), {4, 3}), to,
               1);
  EXPECT_THAT(to, HasValues<int32_t>({1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3}));
}

TEST_F(LaunchingOnCpu, SeesOverlapAndMisalignmentInWrappedMemory) {
  std::vector<int32_t> host{1, 2, 3, 4};
  const auto first = wrap_host(host);
  const auto second = wrap_host(host);
  make_scale().launch({.groups = 4, .group_size = 1}, flip(first), second, 1);
  EXPECT_THAT(second, HasValues<int32_t>({4, 3, 2, 1}));
  const auto two = kernel([](Work /*w*/, Out<int32_t> a, Out<int32_t> b) { a[0] = b.size(); });
  KILN_EXPECT_ERROR(two.launch({1, 1}, first, second), ValueError, "wrap the same memory");

  std::vector<uint8_t> bytes(8);
  const auto odd = reinterpret<int32_t>(wrap_host(std::span(bytes).subspan(1, 4)));
  const auto count = kernel([](Work /*w*/, InOut<int32_t> a) { atomic_add(a[0], 1); });
  KILN_EXPECT_ERROR(count.launch({1, 1}, odd), ValueError, "at multiples of their size");
}

TEST_F(LaunchingOnCpu, ReturnsFromWithinLoops) {
  const auto search = kernel([](Work w, Out<int64_t> factors) {
    const auto n = w.global_id();
    for_(2, n, [&](Value<int64_t> a) {
      for_(2, n, [&](Value<int64_t> b) {
        if_(a * b == n, [&] {
          factors[n] = a;
          return_();
        });
      });
    });
    factors[n] = -1;
  });
  const auto factors = empty<int64_t>({10});
  search.launch({.groups = 1, .group_size = 10}, factors);
  EXPECT_THAT(factors, HasValues<int64_t>({-1, -1, -1, -1, 2, -1, 2, -1, 2, 3}));
}

TEST_F(LaunchingOnCpu, ReadsWhatACapturedArrayHoldsAtEachLaunch) {
  auto table = array<int32_t>({1, 2});
  const auto copy = kernel(
      [table](Work w, Out<int32_t> to) { to[w.global_id()] = In<int32_t>(table)[w.global_id()]; });
  const auto to = empty<int32_t>({2});
  const Launch pair{.groups = 1, .group_size = 2};
  copy.launch(pair, to);
  table += 5;
  EXPECT_THAT(to, HasValues<int32_t>({1, 2}));
  copy.launch(pair, to);
  EXPECT_THAT(to, HasValues<int32_t>({6, 7}));
  KILN_EXPECT_ERROR(copy.launch(pair, table), ValueError,
                    "overlaps an array that the kernel captures");
}

TEST_F(LaunchingOnCpu, RunsItsLambdaOnceForEachVariant) {
  int traces = 0;
  const auto fill = kernel([&](Work w, Out<int64_t> to) {
    ++traces;
    to[w.global_id()] = w.group_size();
  });
  const auto to = zeros<int64_t>({4});
  fill.launch({.groups = 0, .group_size = 2}, to);
  EXPECT_EQ(traces, 0);
  fill.launch({.groups = 1, .group_size = 2}, to);
  Kernel<Out<int64_t>>(fill).launch({.groups = 2, .group_size = 2}, to);
  EXPECT_EQ(traces, 1);
  fill.launch({.groups = 1, .group_size = 3}, to);
  EXPECT_EQ(traces, 2);
  EXPECT_THAT(to, HasValues<int64_t>({3, 3, 3, 2}));
}

TEST_P(Launching, TakesEmptyArrays) {
  const auto none = zeros<int32_t>({0});
  make_scale().launch({.groups = 1, .group_size = 8}, none, none, 1);
  EXPECT_THAT(none, IsArray<int32_t>({0}, {}));
}

TEST_F(LaunchingOnCpu, SharesALargeGridAmongThreads) {
  const int64_t count = 1'000'003;
  const auto a = arange<int32_t>(count);
  make_scale().launch({.groups = count / 256 + 1, .group_size = 256}, flip(a), a, 2);
  EXPECT_TRUE(array_equal(a, 2 * (count - 1 - arange<int32_t>(count))));
}

}  // namespace
}  // namespace kiln
