// Samplers, against values worked out by hand.
#include "kiln/sampler.hpp"

#include <cmath>

#include "kiln/kernel.hpp"
#include "kiln/kiln.hpp"
#include "kiln/value_functions.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Sampling);
using SamplingForms = CpuTest;

constexpr float inf = INFINITY;

Array<float> line() { return from_host(std::vector<float>{10, 20, 40}); }

/// Element (z, y, x) is 100 z + 10 y + x, and so is a linear sample.
Array<float> box() {
  return from_host(std::vector<float>{0, 1, 2, 10, 11, 12, 100, 101, 102, 110, 111, 112},
                   {2, 2, 3});
}

TEST_P(Sampling, EachFilterMeetsEachEdge) {
  const auto at = from_host(std::vector<float>{-4, -1.25, -0.5, 0, 0.5, 1.75, 2, 2.25, 7});
  const auto image = line();
  std::vector<Array<float>> samples;
  for (const Filter filter : {Filter::nearest, Filter::linear}) {
    for (const Edge edge : {Edge::clamp, Edge::wrap, Edge::mirror, Edge::constant})
      samples.push_back(Sampler<float>(image, {filter, edge, 2})(at));
  }
  eval(samples);
  EXPECT_THAT(samples[0], HasValues<float>({10, 10, 10, 10, 20, 40, 40, 40, 40}));
  EXPECT_THAT(samples[1], HasValues<float>({40, 40, 10, 10, 20, 40, 40, 40, 20}));
  EXPECT_THAT(samples[2], HasValues<float>({40, 10, 10, 10, 20, 40, 40, 40, 20}));
  EXPECT_THAT(samples[3], HasValues<float>({2, 2, 10, 10, 20, 40, 40, 40, 2}));
  EXPECT_THAT(samples[4], HasValues<float>({10, 10, 10, 10, 15, 35, 40, 40, 40}));
  EXPECT_THAT(samples[5], HasValues<float>({40, 35, 25, 10, 15, 35, 40, 32.5, 20}));
  EXPECT_THAT(samples[6], HasValues<float>({40, 12.5, 10, 10, 15, 35, 40, 40, 20}));
  EXPECT_THAT(samples[7], HasValues<float>({2, 2, 6, 10, 15, 35, 40, 30.5, 2}));
}

TEST_P(Sampling, FusesWithItsCoordinatesAndItsReader) {
  const Sampler<float> texture(box());
  const auto steps = arange<float>(3);
  const LaunchCounter launches;
  EXPECT_THAT(texture(0.25, steps(slice(2), newaxis) / 2, steps * 0.75) + 1,
              IsArray<float>({2, 3}, {26, 26.75, 27.5, 31, 31.75, 32.5}));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Sampling, InAKernel) {
  auto image = box()(0);
  const Sampler<float> texture(image);
  const auto halves = kernel([=](Work work, Out<float> out) {
    out[work.global_id()] = texture(0.5F, astype<float>(work.global_id()) / 2);
  });
  const auto out = empty<float>({4});
  halves.launch({.groups = 1, .group_size = 4}, out);
  EXPECT_THAT(out, HasValues<float>({5, 5.5, 6, 6.5}));
  image += 100;
  halves.launch({.groups = 1, .group_size = 4}, out);
  EXPECT_THAT(out, HasValues<float>({105, 105.5, 106, 106.5}));
}

TEST_P(Sampling, HardwareIsNearlyExactWhereThereIsAny) {
  if (on_cpu()) {
    KILN_EXPECT_ERROR(Sampler<float>(line(), {.hardware = true}), DeviceError,
                      "no texture hardware");
    return;
  }
  const auto at = from_host(std::vector<float>{0.3, 1, 2.5});
  const Tolerance eight_bits{0, 0.3};
  const Sampler<float> wrapping(line(), {.edge = Edge::wrap, .hardware = true});
  EXPECT_THAT(wrapping(at), IsCloseTo({13, 20, 25}, eight_bits));
  EXPECT_THAT(Sampler<float>(box()(1), {.hardware = true})(at, 0.5),
              IsCloseTo({103.5, 110.5, 110.5}, eight_bits));
  EXPECT_THAT(Sampler<float>(box(), {.hardware = true})(0.5, 0, at),
              IsCloseTo({50.3, 51, 52}, eight_bits));
  KILN_EXPECT_ERROR(map([&](Value<float> x) { return wrapping(x); }, at), ValueError,
                    "in a lambda");
}

TEST_F(SamplingForms, CoordinatesThatAreNotFinite) {
  const auto at = from_host(std::vector<float>{-inf, inf, NAN, 3e38F});
  EXPECT_THAT(Sampler<float>(line())(at), HasValues<float>({10, 40, NAN, 40}));
  EXPECT_THAT(Sampler<float>(line(), {Filter::nearest, Edge::constant, 1})(at),
              HasValues<float>({1, 1, 10, 1}));
  const Sampler<float> beside_nan(line(), {.edge = Edge::constant, .constant = NAN});
  EXPECT_THAT(beside_nan(array<float>({2.F, 2.5F})), HasValues<float>({40, NAN}));
}

TEST_F(SamplingForms, OtherTypesAndViews) {
  const auto bytes = transpose(array<std::uint8_t>({{0, 255}, {100, 200}}));
  EXPECT_THAT(Sampler<double>(bytes)(array<double>({0.1}), 1),
              HasValues<double>({100 + 0.1 * 100}));
  EXPECT_THAT(Sampler<std::uint8_t>(bytes, {Filter::nearest, Edge::wrap})(
                  array<std::int64_t>({(1L << 40) + 1}), 0),
              HasValues<std::uint8_t>({255}));
  using Complex = std::complex<float>;
  EXPECT_THAT(Sampler<Complex>(line() * Complex(1, 2))(array<float>({0.5F})),
              HasValues<Complex>({{15, 30}}));
}

TEST_F(SamplingForms, AFilterMayHaveManyTaps) {
  const Sampler<float> image(ones<float>({8, 8}), {.edge = Edge::constant, .constant = 2});
  const auto add_up = [&](Value<float> centre) {
    Var<float> total;
    for (int row = -4; row <= 4; ++row) {
      for (int column = -4; column <= 4; ++column) total += image(centre + row, centre + column);
    }
    return total;
  };
  EXPECT_THAT(map(add_up, array<float>({3})), HasValues<float>({64 + 2 * 17}));
}

TEST_F(SamplingForms, BadInputIsRefused) {
  KILN_EXPECT_ERROR(Sampler<float>(zeros<float>({2, 0})), ShapeError, "(2, 0)");
  KILN_EXPECT_ERROR(Sampler<float>(zeros<float>({1, 1, 1, 1})), ShapeError, "one to three");
  KILN_EXPECT_ERROR(Sampler<int>(zeros<int>({2})), TypeError, "linear filter cannot give int32");
  KILN_EXPECT_ERROR(Sampler<float>{box()}(line()), ShapeError, "takes 3 coordinates, not 1");
  KILN_EXPECT_ERROR(Sampler<double>(line(), {.hardware = true}), TypeError, "float32");
}

}  // namespace
}  // namespace kiln::test
