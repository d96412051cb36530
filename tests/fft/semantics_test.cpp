// What the functions mean, which is the same on every device: lengths, types, scales and errors.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <thread>

#include "fft/reference.hpp"
#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;
using fft::Norm;

class FftMeaning : public CpuTest {};

TEST_F(FftMeaning, AnUnscaledRealOutputKeepsItsInputAndIgnoresTheSameParts) {
  for (const int length : {1, 2, 7, 16, 97, 210, 1024, 4099, 1 << 16}) {
    auto terms = noise({2, (length / 2) + 1}, DType::complex128).as<Double>();
    const Double spoilt(3, std::numeric_limits<double>::quiet_NaN());
    terms(slice(), 0) = spoilt;
    if (length % 2 == 0) terms(slice(), -1) = spoilt;
    const auto bits = reinterpret<std::uint64_t>(terms).to_vector();
    const auto unscaled = fft::irfft(terms, {.n = length, .norm = Norm::forward});
    EXPECT_EQ(reinterpret<std::uint64_t>(terms).to_vector(), bits) << length;
    EXPECT_TRUE(allclose(unscaled / length, fft::irfft(terms, {.n = length}))) << length;
  }
}

TEST_F(FftMeaning, GivesKnownValues) {
  const auto x = array<double>({1, 2, 3, 4});
  EXPECT_THAT(fft::fft(x), IsCloseTo<Double>({10, {-2, 2}, -2, {-2, -2}}));
  EXPECT_THAT(fft::rfft(x, {.norm = Norm::ortho}), IsCloseTo<Double>({5, {-1, 1}, -1}));
  EXPECT_THAT(fft::ihfft(x), IsCloseTo<Double>({2.5, {-0.5, -0.5}, -0.5}));
  EXPECT_THAT(fft::hfft(x), IsCloseTo({15, -4, 0, -1, 0, -4}));
  EXPECT_THAT(fft::irfft(array<Double>({1, Double(0, -1), -1})), IsCloseTo({0, 1, 0, 0}));
  EXPECT_THAT(fft::fftn(reshape(x, {2, 2})), IsCloseTo({10, -2, -4, 0}));
}

TEST_F(FftMeaning, MatchesTheDefinitionForRandomCalls) {
  std::minstd_rand random(7);
  const auto below = [&](std::int64_t bound) {
    return static_cast<std::int64_t>(random() % bound);
  };
  for (int round = 0; round < 150; ++round) {
    const auto function = static_cast<Transform>(round % 10);
    Shape shape;
    for (std::int64_t rank = 1 + below(4); rank > 0; --rank) shape.push_back(1 + below(7));
    std::vector<std::int64_t> axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::shuffle(axes, random);
    const DType type = detail::takes_real(function) ? DType::float64 : DType::complex128;
    const AnyArray x = permute_dims(noise(shape, type, round + 1), axes);

    std::ranges::shuffle(axes, random);
    axes.resize(function < Transform::fftn ? 1 : 1 + below(std::ssize(axes)));
    fft::NdOptions options{.axes = axes, .norm = static_cast<Norm>(below(3))};
    if (below(3) == 0 || x.shape()[axes.back()] == 1) {
      for (std::size_t i = 0; i < axes.size(); ++i) options.s.push_back(1 + below(8));
    }
    expect_transform(function, x, options);
  }
}

TEST_F(FftMeaning, TakesEveryLength) {
  for (const int n : {1, 2, 3, 4, 5, 17, 64, 97, 210, 509}) {
    expect_transform(Transform::fft, noise({n}, DType::complex64));
    expect_transform(Transform::rfft, noise({n}, DType::float32));
    expect_transform(Transform::irfft, noise({(n / 2) + 1}, DType::complex64), {{n}, 0});
  }
}

TEST_F(FftMeaning, TakesEveryView) {
  const AnyArray x = noise({6, 16}, DType::complex64);
  for (const AnyArray& view :
       {x(slice({}, {}, -1), slice({}, {}, -2)), x(slice(1, {}), slice(1, 9)), x(2),
        broadcast_to(x(0), {3, 16}), broadcast_to(x(slice(), slice(1)), {6, 4})}) {
    expect_transform(Transform::fftn, view, {});
  }
  // One plan must not serve both alignments.
  const AnyArray line = noise({70}, DType::float32);
  for (const int start : {0, 1, 2})
    expect_transform(Transform::rfft, line(slice(start, start + 64)));
  expect_transform(Transform::fft, reinterpret<Single>(line(slice(1, 65))));
}

TEST_F(FftMeaning, TakesBorrowedMemoryAtAnOddAddress) {
  std::vector<std::uint8_t> bytes(65);
  auto x = reinterpret<Single>(wrap_host(std::span(bytes).subspan(1), {64}));
  x.assign(noise({8}, DType::complex64));
  expect_transform(Transform::fft, x);
}

TEST_F(FftMeaning, MinusOneIsTheDefaultLength) {
  const AnyArray x = noise({3, 5}, DType::complex128);
  EXPECT_EQ(fft::fftn(x, {.s = {-1, 8}, .axes = {0, 1}}).shape(), (Shape{3, 8}));
  EXPECT_EQ(fft::irfftn(x, {.s = {2, -1}, .axes = {0, 1}}).shape(), (Shape{2, 8}));
}

TEST_F(FftMeaning, GivesTheStandardsTypes) {
  const Array<Single> from_halves = fft::fft(ones<float16>({2}));
  const Array<Double> from_integers = fft::rfft(array<std::int8_t>({100, 100}));
  const Array<float> from_real = fft::irfft(array<float>({4, 2}));
  const Array<double> from_bools = fft::hfft(array<bool>({true, true}));
  EXPECT_THAT(from_halves, HasValues<Single>({2, 0}));
  EXPECT_THAT(from_integers, HasValues<Double>({200, 0}));
  EXPECT_THAT(from_real, HasValues<float>({3, 1}));
  EXPECT_THAT(from_bools, HasValues<double>({2, 0}));
}

TEST_F(FftMeaning, TakesEmptyArrays) {
  EXPECT_THAT(fft::rfft(zeros<float>({0, 6})), IsArray<Single>({0, 4}, {}));
  EXPECT_THAT(fft::irfft(zeros<Single>({3, 0}), {.axis = 0}), IsArray<float>({4, 0}, {}));
  EXPECT_THAT(fft::fft(zeros<Single>({0}), {.n = 2}), IsCloseTo({0, 0}));
  EXPECT_THAT(fft::fftshift(zeros<float>({0, 3})), IsArray<float>({0, 3}, {}));
}

TEST_F(FftMeaning, NeverSharesItsInput) {
  auto x = array<Single>({Single(1, 2)});
  const auto one_point = fft::fft(x);
  const auto no_axes = fft::ifftn(x, {.axes = {}});
  const auto unshifted = fft::fftshift(x, {});
  x.fill(0);
  for (const auto& result : {one_point, no_axes, unshifted})
    EXPECT_THAT(result, HasValues<Single>({{1, 2}}));
}

TEST_F(FftMeaning, ScalesAnInfinityWithoutANaN) {
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(fft::ifft(array<double>({infinity, 0})), HasValues<Double>({infinity, infinity}));
}

TEST_F(FftMeaning, ReadsAStridedInputInPlaceAndFusesItsScale) {
  const AnyArray x = transpose(noise({8, 12}, DType::complex64))(slice({}, {}, 2));
  const LaunchCounter launches;
  const AllocationCounter allocations;
  eval(abs(fft::ifftn(x)));
  EXPECT_EQ(launches.count(), 1);
  EXPECT_LE(allocations.count(), 2);
}

TEST_F(FftMeaning, ListsFrequencies) {
  EXPECT_THAT(fft::fftfreq(4), HasValues<double>({0, 0.25, -0.5, -0.25}));
  EXPECT_THAT(fft::fftfreq<float>(5, 0.1), HasValues<float>({0, 2, 4, -4, -2}));
  EXPECT_THAT(fft::fftfreq(1), HasValues<double>({0}));
  EXPECT_THAT(fft::rfftfreq(4, 0.5), HasValues<double>({0, 0.5, 1}));
  EXPECT_THAT(fft::rfftfreq(5, 0.1, DType::float32), HasValues<float>({0, 2, 4}));
}

TEST_F(FftMeaning, Shifts) {
  const auto x = array<int>({{0, 1, 2}, {3, 4, 5}});
  EXPECT_THAT(fft::fftshift(x), IsArray<int>({2, 3}, {5, 3, 4, 2, 0, 1}));
  EXPECT_THAT(fft::ifftshift(x), HasValues<int>({4, 5, 3, 1, 2, 0}));
  EXPECT_THAT(fft::fftshift(x, -1), HasValues<int>({2, 0, 1, 5, 3, 4}));
  EXPECT_THAT(fft::fftshift(x(1, 1)), IsArray<int>({}, {4}));
}

TEST_F(FftMeaning, RefusesBadArgumentsAndKeepsTheInput) {
  AnyArray x = ones<Single>({1, 4});
  KILN_EXPECT_ERROR(fft::rfft(std::move(x)), TypeError, "rfft: takes real numbers, not complex64");
  KILN_EXPECT_ERROR(fft::fft(std::move(x), {.n = -1}), ValueError, "fft: the length -1 is not");
  KILN_EXPECT_ERROR(fft::ifftn(x, {.s = {0, 2}}), ValueError, "ifftn: the length 0 is not");
  KILN_EXPECT_ERROR(fft::irfft(x, {.axis = 0}), ValueError, "irfft: axis 0 has extent 1");
  KILN_EXPECT_ERROR(fft::fft(zeros<float>({0})), ValueError, "fft: axis 0 has extent 0");
  KILN_EXPECT_ERROR(fft::fft(x, {.axis = 2}), IndexError, "fft: axis 2 is out of range");
  KILN_EXPECT_ERROR(fft::fft(x(0, 0)), IndexError, "fft: axis -1 is out of range");
  KILN_EXPECT_ERROR(fft::fftn(x, {.axes = {1, -1}}), ValueError, "fftn: axis 1 is repeated");
  KILN_EXPECT_ERROR(fft::fftn(x, {.s = {4}}), ValueError, "one length for each axis");
  KILN_EXPECT_ERROR(fft::irfftn(x, {.axes = {}}), ValueError, "irfftn: needs at least one axis");
  KILN_EXPECT_ERROR(fft::hfft(x, {.n = INT64_MAX}), ShapeError, "hfft: ");
  KILN_EXPECT_ERROR(fft::fft(AnyArray()), ValueError, "fft: the array is default-constructed");
  KILN_EXPECT_ERROR(fft::ifftshift(x, 2), IndexError, "ifftshift: axis 2");
  KILN_EXPECT_ERROR(fft::fftfreq(0), ValueError, "fftfreq: the length 0");
  KILN_EXPECT_ERROR(fft::fftfreq(4, 0), ValueError, "fftfreq: the spacing");
  KILN_EXPECT_ERROR(fft::rfftfreq(4, 1, DType::int32), TypeError, "not int32");
  EXPECT_THAT(x, HasValues<Single>({1, 1, 1, 1}));
}

/// Whether an impulse at position 0 gives `n` ones.
bool transforms_impulse(int n) {
  std::vector<Single> impulse(n);
  impulse[0] = 1;
  return std::ranges::all_of(fft::fft(from_host(impulse)).to_vector(),
                             [](Single term) { return std::abs(term - 1.F) < 1e-5; });
}

TEST_F(FftMeaning, PlansAndForgetsFromManyThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([thread] {
      const DeviceScope on(device("cpu"));
      for (int n = 2; n < 80; ++n) EXPECT_TRUE(transforms_impulse(n + thread)) << n + thread;
    });
  }
}

TEST_F(FftMeaning, WorksAfterAFork) {
  constexpr int worth_threads = 1 << 16;
  ASSERT_TRUE(transforms_impulse(worth_threads));
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(transforms_impulse(worth_threads) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace kiln::test
