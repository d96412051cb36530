// Arrays of variants and optionals, alone and in expressions.
#include "kiln/indexing.hpp"
#include "records/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace samples;
using ::testing::Each;
using ::testing::ElementsAre;

KILN_DEVICE_SUITE(Unions);
class UnionForms : public CpuTest {};

TEST_P(Unions, KeepTheirAlternativesThroughViewsCopiesAndFills) {
  const Array<Mixed> mixed = from_host(std::vector<Mixed>{1, 2.5F, -3, 4.F});
  mixed(0) = 0.5F;
  mixed(slice(2, {})).fill(7);
  EXPECT_THAT(flip(mixed).to_vector(), ElementsAre(Mixed(7), Mixed(7), Mixed(2.5F), Mixed(0.5F)));
}

TEST_P(Unions, AreGathered) {
  using Any = std::variant<std::int16_t, Packed, std::int64_t>;
  const std::vector<Any> host = {Packed{1, 2.5, -3}, std::int16_t{-5}, std::int64_t{1} << 40};
  EXPECT_THAT(take(from_host(host), array<std::int32_t>({2, 0, -2, 0})).to_vector(),
              ElementsAre(host[2], host[0], host[1], host[0]));
}

TEST_P(Unions, AreReadInOneKernel) {
  std::vector<Mixed> host;
  std::vector<float> expected;
  for (int i = 0; i < 37; ++i) {
    host.push_back(i % 3 == 0 ? Mixed(-i) : Mixed(i + 0.5F));
    expected.push_back(i % 3 == 0 ? static_cast<float>(-i) : i + 0.5F);
  }
  const Array<Mixed> mixed = from_host(host);
  const LaunchCounter launches;
  EXPECT_THAT(
      where(holds<float>(mixed), get<float>(mixed), astype<float>(get<std::int32_t>(mixed))),
      HasValues(expected));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Unions, AreBuiltAndVisited) {
  const Array<std::int32_t> n = array<std::int32_t>({1, 2, 3});
  const Array<Mixed> mixed =
      where(n == 2, from_alternative<Mixed>(n), from_alternative<Mixed, 1>(n * 1.5F));
  const auto doubled = [](const auto& values) { return from_alternative<Mixed>(values * 2); };
  const LaunchCounter launches;
  EXPECT_THAT(visit(doubled, mixed).to_vector(), ElementsAre(Mixed(3.F), Mixed(4), Mixed(9.F)));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Unions, HoldAlternativesOfAnySize) {
  using Any = std::variant<std::monostate, bool, Body, std::int16_t, Packed>;
  const std::vector<Any> host = {body(3), std::int16_t{-5}, {}, true, Packed{1, 2.5, -3}};
  const Array<Any> all = from_host(host);
  const auto bodies = get<Body>(all);
  const auto shorts = get<std::int16_t>(all);
  const auto flags = get<bool>(all);
  const auto packed = from_alternative<Any>(get<Packed>(all));
  const auto again = from_alternative<Any>(bodies);
  eval(bodies, shorts, flags, packed, again);
  EXPECT_THAT(bodies.to_vector(), ElementsAre(body(3), Body{}, Body{}, Body{}, Body{}));
  EXPECT_THAT(shorts, HasValues<std::int16_t>({0, -5, 0, 0, 0}));
  EXPECT_THAT(flags, HasValues<bool>({false, false, false, true, false}));
  EXPECT_EQ(packed.to_vector()[4], host[4]);
  EXPECT_EQ(again.to_vector()[0], host[0]);
}

TEST_P(Unions, MayBeOptional) {
  using Maybe = std::optional<float>;
  const Array<Maybe> maybe = from_host(std::vector<Maybe>{1.5F, std::nullopt, 3.F});
  EXPECT_THAT(value_or(maybe, -1), HasValues<float>({1.5, -1, 3}));
  EXPECT_THAT(where(has_value(maybe), Maybe(), from_alternative<Maybe>(arange<int>(3))).to_vector(),
              ElementsAre(Maybe(), Maybe(1), Maybe()));
  maybe(0) = std::nullopt;
  maybe(1) = 2.F;
  EXPECT_THAT(maybe.to_vector(), ElementsAre(Maybe(), Maybe(2), Maybe(3)));
}

TEST_P(Unions, AreKeptThroughResizes) {
  Array<Mixed> mixed = from_host(std::vector<Mixed>{1, 2.5F});
  mixed.resize(300);
  mixed.resize(2);
  mixed.append(Mixed(0.5F));
  EXPECT_THAT(mixed.to_vector(), ElementsAre(Mixed(1), Mixed(2.5F), Mixed(0.5F)));
}

TEST_F(UnionForms, ZerosHoldTheFirstAlternativeOrNothing) {
  EXPECT_THAT(zeros<Mixed>({2}).to_vector(), Each(Mixed(0)));
  EXPECT_THAT(zeros<std::optional<Particle>>({2}).to_vector(), Each(std::nullopt));
  EXPECT_THAT(full<Mixed>({2}, 1.5F).to_vector(), Each(Mixed(1.5F)));
}

TEST_F(UnionForms, RepeatedAlternativesAreNamedByPosition) {
  using Twice = std::variant<float, float, Colour>;
  const auto all = from_host(std::vector{Twice(std::in_place_index<1>, 2), Twice(Colour::green),
                                         Twice(std::in_place_index<0>, 3)});
  EXPECT_THAT(get<1>(all), HasValues<float>({2, 0, 0}));
  EXPECT_THAT(holds<0>(all), HasValues<bool>({false, false, true}));
  EXPECT_THAT(get<Colour>(all), HasValues<std::uint16_t>({0, 700, 0}));
}

TEST_F(UnionForms, AVisitorsResultsArePromoted) {
  const Array<Mixed> mixed = from_host(std::vector<Mixed>{16777217, 0.5F});
  EXPECT_THAT(visit([](const auto& values) { return -values; }, mixed),
              HasValues<double>({-16777217, -0.5}));
}

struct Reading {
  std::optional<double> value;
  Mixed source;

  friend bool operator==(const Reading&, const Reading&) = default;
};
KILN_STRUCT(Reading, value, source);

TEST_F(UnionForms, MayBeMembersAndHoldStructs) {
  const auto readings = from_host(std::vector<Reading>{{1.25, 4}, {std::nullopt, 0.5F}});
  EXPECT_THAT(value_or(field(readings, &Reading::value), 9), HasValues<double>({1.25, 9}));
  field(readings, &Reading::source)(0) = 2.F;
  const auto maybe = from_alternative<std::optional<Reading>>(readings);
  maybe(1) = std::nullopt;
  EXPECT_THAT(value_or(maybe, Reading{3, 3}).to_vector(),
              ElementsAre(Reading{1.25, 2.F}, Reading{3, 3}));
}

}  // namespace
}  // namespace kiln::test
