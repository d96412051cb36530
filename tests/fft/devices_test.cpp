// Each device's library, in each layout that takes a way of its own to it.
#include <cmath>
#include <limits>

#include "fft/reference.hpp"
#include "kiln/kiln.hpp"
#include "kiln/libraries.hpp"
#include "kiln/stream.hpp"

namespace kiln::test {
namespace {

using enum DType;
using Single = std::complex<float>;

KILN_DEVICE_SUITE(Fft);

TEST_P(Fft, TransformsComplexRows) {
  expect_transform(Transform::fft, noise({3, 8}, complex64));
  expect_transform(Transform::ifft, noise({2, 17}, complex128));
}

TEST_P(Fft, TransformsRealRows) {
  expect_transform(Transform::rfft, noise({3, 8}, float32));
  expect_transform(Transform::ihfft, noise({2, 5}, float64));
}

TEST_P(Fft, GivesRealRows) {
  expect_transform(Transform::irfft, noise({3, 5}, complex64));
  expect_transform(Transform::hfft, noise({2, 3}, complex128), {{5}, -1});
}

TEST_P(Fft, IgnoresTheImaginaryPartsThatSymmetryRulesOut) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  std::vector<Single> terms(15);
  for (const int row : {0, 5, 10}) terms[row] = terms[row + 4] = {4, nan};
  const auto signal = fft::irfft(from_host(terms, {3, 5}));
  EXPECT_THAT(signal(2), IsCloseTo({1, 0, 1, 0, 1, 0, 1, 0}));
}

TEST_P(Fft, KeepsANaNInItsRow) {
  std::vector<float> rows(32, 1);
  rows[0] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(fft::rfft(from_host(rows, {4, 8}))(1), IsCloseTo({8, 0, 0, 0, 0}));
}

TEST_P(Fft, TransformsSeveralAxes) {
  expect_transform(Transform::fftn, noise({2, 3, 4}, complex64), {.axes = {2, 1}});
  expect_transform(Transform::rfftn, noise({3, 4}, float32), {});
  expect_transform(Transform::irfftn, noise({3, 5}, complex64), {});
  expect_transform(Transform::fftn, noise({2, 2, 2, 2}, complex64), {});
}

TEST_P(Fft, TransformsOuterAxes) {
  expect_transform(Transform::fft, noise({4, 3}, complex64), {.axes = 0});
  expect_transform(Transform::fft, noise({2, 4, 3}, complex64), {.axes = 1});
  expect_transform(Transform::rfft, noise({8, 3}, float32), {.axes = 0});
}

TEST_P(Fft, TransformsViews) {
  const AnyArray x = noise({8, 16}, complex64);
  expect_transform(Transform::fft, x(slice(1, 4), slice(1, {}, 2)));
  expect_transform(Transform::fft, transpose(x(slice(), slice(3))));
  expect_transform(Transform::fft, x(slice(3), slice(7, {}, -1)));
  expect_transform(Transform::fftn, reshape(x, {2, 4, 16})(slice(), slice(3), slice(1, 9, 2)),
                   {.axes = {1, 2}});
  expect_transform(Transform::rfft, reshape(noise({25}, float32)(slice(1, {})), {3, 8}));
}

TEST_P(Fft, PadsAndShifts) {
  expect_transform(Transform::fft, noise({3, 5}, complex64), {{8}, -1});
  EXPECT_THAT(fft::fftshift(fft::fftfreq<float>(5, 0.1)), IsCloseTo({-4, -2, 0, 2, 4}));
}

TEST_P(Fft, RunsInTheOrderOfTheStreams) {
  auto x = from_host(std::vector<Single>(24, 1), {3, 8});
  const auto on_a_new_stream = [&] {
    const StreamScope in{Stream()};
    return fft::fft(x);
  };
  const auto before = on_a_new_stream();
  x.fill(2);
  const auto after = on_a_new_stream();
  EXPECT_THAT(after(2), IsCloseTo({16, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_THAT(before(2), IsCloseTo({8, 0, 0, 0, 0, 0, 0, 0}));
}

TEST_P(Fft, KeepsTheKindOfMemory) {
  const auto x = from_host(std::vector<Single>(24, 1), {3, 8}, {.memory = Memory::unified});
  const auto spectrum = fft::fft(x);
  EXPECT_EQ(spectrum.memory(), Memory::unified);
  EXPECT_THAT(spectrum(2), IsCloseTo({8, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(fft::irfft(x).memory(), Memory::unified);
}

TEST_P(Fft, ObeysTheInputsAccess) {
  const std::vector<Single> values(24, 1);
  auto spectrum = fft::fft(from_host(values, {3, 8}, {.access = Access::read_only}));
  EXPECT_NO_THROW(spectrum.fill(0));
  KILN_EXPECT_ERROR(fft::fft(from_host(values, {3, 8}, {.access = Access::write_only})), ValueError,
                    "fft: ");
}

TEST_P(Fft, NamesThePackageThatIsMissing) {
  const std::string name = on_cpu() ? "fftw" : GetParam().starts_with("cuda") ? "cufft" : "vkfft";
  const AnyArray x = noise({4}, complex64);
  set_library_enabled(name, false);
  KILN_EXPECT_ERROR(fft::ifft(x), DeviceError, "lib" + name);
  set_library_enabled(name, true);
}

TEST_P(Fft, GoesThroughTheHostForASizeThatTheLibraryLacks) {
  // The stand-in for cuFFT lacks this one, as VkFFT does on the least OpenCL device.
  expect_transform(Transform::fft, noise({131}, complex64));
  expect_transform(Transform::rfft, noise({131}, float32));
  expect_transform(Transform::irfft, noise({66}, complex64), {{131}, -1});
}

}  // namespace
}  // namespace kiln::test
