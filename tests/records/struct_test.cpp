// Arrays of structs: copies, views, fills, fields and selection.
#include <algorithm>
#include <numeric>

#include "records/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace samples;
using ::testing::Each;
using ::testing::ElementsAre;

KILN_DEVICE_SUITE(Structs);
class StructForms : public CpuTest {};

TEST_P(Structs, KeepTheirValuesThroughViews) {
  std::vector<Particle> host = particles(38);
  const Array<Particle> all = from_host(host, {2, 19});
  EXPECT_EQ(all.to_vector(), host);
  EXPECT_EQ(all(1, 2).item(), host[21]);
  std::ranges::reverse(host);
  EXPECT_EQ(flip(all).to_vector(), host);
}

TEST_P(Structs, HaveFieldsThatAreWritableViews) {
  std::vector<Particle> host = particles(37);
  const Array<Particle> all = from_host(host);
  const Array<Particle> before = all.copy();
  field(all, &Particle::x) += 0.25F * field(all, &Particle::v);
  EXPECT_EQ(before.to_vector(), host);
  for (Particle& particle : host) particle.x += 0.25F * particle.v;
  EXPECT_EQ(all.to_vector(), host);
}

TEST_P(Structs, NestAndHoldArrays) {
  std::vector<Body> host = {body(1), body(2), body(3)};
  const Array<Body> bodies = from_host(host);
  EXPECT_THAT(field(bodies(slice(1, {})), &Body::grid),
              IsArray<std::int16_t>({2, 2, 3}, {2, 1, 2, 3, 4, -2, 3, 1, 2, 3, 4, -3}));
  field(field(bodies, &Body::core), &Particle::id) = 9;
  for (Body& each : host) each.core.id = 9;
  EXPECT_THAT(flip(bodies).to_vector(), ElementsAre(host[2], host[1], host[0]));
}

TEST_P(Structs, AreFilledAndAssigned) {
  Array<Body> bodies = full({4}, body(1));
  bodies(1) = body(2);
  bodies(slice(2, {})) = bodies(slice(1, 3));
  EXPECT_THAT(bodies.to_vector(), ElementsAre(body(1), body(2), body(2), body(1)));
  bodies.fill(body(7));
  EXPECT_THAT(bodies.to_vector(), Each(body(7)));
  EXPECT_THAT(zeros<Body>({4}).to_vector(), Each(Body{}));
}

TEST_P(Structs, AreBuiltAndSelectedInOneKernel) {
  const Array<float> x = array<float>({1, 2, 3});
  const LaunchCounter launches;
  const Array<Particle> built = from_fields<Particle>(x * 2, 0.5, arange<std::int64_t>(3));
  EXPECT_THAT(where(x != 2, built, Particle{7, 8, 9}).to_vector(),
              ElementsAre(Particle{2, 0.5, 0}, Particle{7, 8, 9}, Particle{6, 0.5, 2}));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Structs, MayBePacked) {
  const Array<Packed> all = from_host(std::vector<Packed>{{1, 1.5, -3}, {2, 2.5, 300}, {3, 4, 5}});
  field(all, &Packed::weight) *= 2;
  EXPECT_THAT(all.to_vector(), ElementsAre(Packed{1, 3, -3}, Packed{2, 5, 300}, Packed{3, 8, 5}));
  EXPECT_THAT(from_fields<Packed>(7, array<float>({0.1, -2}), -2).to_vector(),
              ElementsAre(Packed{7, 0.1F, -2}, Packed{7, -2, -2}));
}

TEST_P(Structs, NeedNoDescription) {
  const auto all = from_host(std::vector<Undescribed>{{1.5, 'a'}, {2.5, 'b'}});
  EXPECT_THAT(flip(all).to_vector(), ElementsAre(Undescribed{2.5, 'b'}, Undescribed{1.5, 'a'}));
  EXPECT_THAT(field(all, &Undescribed::weight), HasValues<float>({1.5, 2.5}));
}

TEST_P(Structs, MayLieAtAnyAddress) {
  const std::vector<Particle> host = particles(3);
  const auto bytes = zeros<std::uint8_t>({37});
  const Array<Particle> all = reinterpret<Particle>(bytes(slice(1, {})));
  all(ellipsis) = from_host(host);
  EXPECT_THAT(flip(all).to_vector(), ElementsAre(host[2], host[1], host[0]));
}

TEST_F(StructForms, AFieldOfALazyStructIsNotStored) {
  const Array<float> x = array<float>({1, 2, 3});
  const LaunchCounter launches;
  EXPECT_EQ(sum(field(from_fields<Particle>(x, x * x, 0), &Particle::v)).item(), 14);
  EXPECT_EQ(launches.count(), 1);
}

TEST_F(StructForms, ANewValueCompilesNothing) {
  Array<Particle> all = empty<Particle>({50});
  all.fill({1, 2, 3});
  const CompilationCounter compilations;
  all.fill({4, 5, 6});
  EXPECT_THAT(all.to_vector(), Each(Particle{4, 5, 6}));
  EXPECT_EQ(compilations.count(), 0);
}

TEST_F(StructForms, ArrayMembersTakeTrailingAxes) {
  const auto grid = array<std::int16_t>({{{1, 1, 2}, {3, 4, -1}}, {{3, 1, 2}, {3, 4, -3}}});
  const auto serial = array<std::int64_t>({body(1).serial, body(3).serial});
  std::vector<Body> expected = {body(1), body(3)};
  for (Body& each : expected) {
    each.core = {1, 2, 3};
    each.waves = {5.F, 6.F};
  }
  EXPECT_EQ(from_fields<Body>(false, Particle{1, 2, 3}, grid, array<float>({5, 6}), serial, 700)
                .to_vector(),
            expected);
  KILN_EXPECT_ERROR(from_fields<Body>(false, Particle{}, serial, 0, 0, 0), ShapeError,
                    "from_fields: shape (2,) does not broadcast to (2, 3)");
}

struct Wide {
  std::int32_t id;
  std::array<float, 100> samples;

  friend bool operator==(const Wide&, const Wide&) = default;
};
KILN_STRUCT(Wide, id, samples);

TEST_F(StructForms, MayHaveMoreMembersThanAKernelHasArguments) {
  Wide first{1, {}};
  std::iota(first.samples.begin(), first.samples.end(), 0.F);
  Wide second = first;
  second.id = 2;
  Array<Wide> all = from_fields<Wide>(array<int>({1, 2}), arange<float>(100));
  EXPECT_THAT(all.to_vector(), ElementsAre(first, second));
  all.fill(second);
  EXPECT_THAT(all.to_vector(), Each(second));
}

struct Picture {
  std::int32_t label;
  std::uint8_t pixels[50'000];

  friend bool operator==(const Picture&, const Picture&) = default;
};
KILN_STRUCT(Picture, label, pixels);

TEST_P(Structs, OfAnySizeTakeSmallKernels) {
  std::vector<Picture> host(3);
  for (int i = 0; i < 3; ++i) {
    host[i].label = i;
    std::iota(std::begin(host[i].pixels), std::end(host[i].pixels), i);
  }
  const Array<Picture> all = from_host(host);
  const Array<Picture> chosen = where(array<bool>({true, true, false}), flip(all), host[1]);
  ASSERT_LT(explain(chosen).size(), 100'000);
  all(0) = all(2);
  EXPECT_THAT(field(chosen, &Picture::label), HasValues<int>({2, 1, 1}));
  EXPECT_TRUE(chosen.to_vector() == std::vector({host[2], host[1], host[1]}));
  EXPECT_TRUE(all.to_vector() == std::vector({host[2], host[1], host[2]}));
}

struct Partial {
  char listed, unlisted;
  std::int32_t flags : 5;
  float last;

  friend bool operator==(const Partial&, const Partial&) = default;
};
KILN_STRUCT(Partial, listed, last);

TEST_F(StructForms, MembersThatAreLeftOutAreStillCopied) {
  const Partial value{'a', 'b', -7, 1.5};
  EXPECT_THAT(full({2}, value).copy().to_vector(), Each(value));
}

TEST_F(StructForms, BuildingZeroesThePadding) {
  const Array<Body> built = from_fields<Body>(array<bool>({true}), Particle{}, 0, 0, 0, 0);
  EXPECT_EQ(sum(reinterpret<std::uint8_t>(built)).item(), 1);
}

TEST_F(StructForms, AUnionsMembersShareTheirBytes) {
  const Array<Bits> all = zeros<Bits>({2});
  field(all, &Bits::real) = array<float>({1, -2});
  EXPECT_THAT(field(all.copy(), &Bits::word), HasValues<std::uint32_t>({0x3f800000, 0xc0000000}));
  EXPECT_THAT(field(all(0), &Bits::bytes), HasValues<std::uint8_t>({0, 0, 0x80, 0x3f}));
}

struct Constructed {
  explicit Constructed(float given) : value(given) {}

  float value;
};

TEST_F(StructForms, NeedNoDefaultConstructor) {
  const Array<Constructed> all = full({2}, Constructed(1.5));
  EXPECT_EQ(all(0).item().value, 1.5);
  EXPECT_EQ(full_like(all, Constructed(2)).to_vector()[1].value, 2);
}

TEST_F(StructForms, MayBeEmpty) {
  const Array<Particle> none = from_fields<Particle>(zeros<float>({0, 2}), 1, 2);
  EXPECT_THAT(field(none, &Particle::id) + 1, IsArray<int>({0, 2}, {}));
  EXPECT_THAT(none.to_vector(), ElementsAre());
}

TEST_F(StructForms, HaveFieldsByName) {
  AnyArray all = from_host(std::vector{body(1), body(2)});
  EXPECT_THAT(field(field(all, "core"), "v"), HasValues<float>({2, 4}));
  EXPECT_THAT(field(all, "colour"), HasValues<std::uint16_t>({700, 1}));
  all.fill(body(5));
  EXPECT_EQ(all(0).item<Body>(), body(5));
  KILN_EXPECT_ERROR(field(all, "mass"), ValueError, "has no field 'mass'; it has alive, core,");
  KILN_EXPECT_ERROR(field(zeros<float>({1}), "x"), TypeError, "float32 has no named fields");
}

TEST_F(StructForms, AreNotNumbers) {
  AnyArray all = from_host(particles(2));
  AnyArray numbers = zeros<float>({2});
  const AnyArray bodies = zeros<Body>({2});
  KILN_EXPECT_ERROR(all + 1, TypeError, "add: works on numbers, not on samples::Particle");
  KILN_EXPECT_ERROR(numbers *= all, TypeError, "multiply: works on numbers");
  KILN_EXPECT_ERROR((void)(all == all), TypeError, "equal: works on numbers");
  KILN_EXPECT_ERROR(array_equal(all, all), TypeError, "array_equal: works on numbers");
  KILN_EXPECT_ERROR(any(all), TypeError, "any: works on numbers");
  KILN_EXPECT_ERROR(var(all), TypeError, "var: works on numbers");
  KILN_EXPECT_ERROR(where(all, 1, 2), TypeError, "where: works on numbers");
  KILN_EXPECT_ERROR(where(numbers, all, bodies), TypeError, "no common type");
  KILN_EXPECT_ERROR(all.as<Body>(), TypeError, "holds samples::Particle, not samples::Body");
  EXPECT_THROW(where(all, all, all), TypeError);
  EXPECT_THROW(astype<bool>(all), TypeError);
  EXPECT_THROW(astype<Particle>(numbers), TypeError);
  EXPECT_THROW(all.assign(bodies), TypeError);
  EXPECT_THROW(all.fill(1), TypeError);
  EXPECT_THROW(all.fill(body(1)), TypeError);
  EXPECT_THROW(numbers.fill(body(1)), TypeError);
  EXPECT_THROW(ones({2}, all.dtype()), TypeError);
  EXPECT_THROW(eye(2, 2, 0, all.dtype()), TypeError);
  EXPECT_THROW(arange(0, 2, 1, all.dtype()), TypeError);
  EXPECT_EQ(all.to_vector<Particle>(), particles(2));
}

}  // namespace
}  // namespace kiln::test
