// Moving and copying whole structures.
#include "kiln/adapt.hpp"

#include <filesystem>
#include <list>
#include <map>
#include <string>
#include <unordered_map>

#include "records/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace samples;
using Complex = std::complex<float>;

KILN_DEVICE_SUITE(Adapting);
class AdaptingForms : public CpuTest {};

struct Model {
  std::vector<double> weights;
  int steps;
};
KILN_STRUCT(Model, weights, steps);

struct Layer {
  std::string name;
  Array<double> weights;
  std::optional<AnyArray> bias;
};
KILN_STRUCT(Layer, name, weights, bias);

struct Network {
  std::vector<Layer> layers;
  std::map<std::string, std::variant<int, Array<double>>> extras;
  std::pair<Particle, Array<double>> last;
  int unlisted = 0;
};
KILN_STRUCT(Network, layers, extras, last);

struct Borrowing {
  std::span<const float> values;
  std::int16_t table[2][2];
};
KILN_STRUCT(Borrowing, values, table);

template <class From, class To>
constexpr bool becomes = std::is_same_v<decltype(adapt(std::declval<From>())), To>;

static_assert(becomes<double, double> && becomes<Body, Body> && becomes<Packed, Packed>);
static_assert(becomes<std::string, std::string> && becomes<std::string_view, std::string_view>);
static_assert(becomes<std::filesystem::path, std::filesystem::path>);
static_assert(becomes<std::vector<std::string>, std::vector<std::string>>);
static_assert(becomes<std::vector<std::string_view>, std::vector<std::string_view>>);
static_assert(becomes<std::vector<Body>, Array<Body>> && becomes<std::vector<Mixed>, Array<Mixed>>);
static_assert(becomes<Shape, Shape> && becomes<std::vector<const char*>, std::vector<const char*>>);
static_assert(becomes<std::vector<long long>, Array<std::int64_t>>);
static_assert(becomes<std::vector<std::vector<float>>, std::vector<Array<float>>>);
static_assert(becomes<std::vector<std::span<float>>, std::vector<Array<float>>>);
static_assert(
    becomes<std::unordered_map<int, std::list<bool>>, std::unordered_map<int, Array<bool>>>);
static_assert(becomes<std::tuple<Model>, std::tuple<std::tuple<Array<double>, int>>>);

TEST_P(Adapting, TurnsContainersIntoArraysAtThePlacement) {
  const Model model{{0.5, 1.5}, 3};
  const DeviceScope elsewhere(device("cpu"));
  const auto [weights, steps] = adapt(model, {.device = device(GetParam())});
  EXPECT_EQ(weights.device().id(), GetParam());
  EXPECT_THAT(weights, HasValues<double>({0.5, 1.5}));
  EXPECT_EQ(steps, 3);
}

TEST_P(Adapting, FastNarrowsOnlyArraysOfDoubles) {
  const auto [model, waves, halves, scalar] =
      adapt_fast(std::tuple(Model{{0.1}, 3}, std::vector<std::complex<double>>{{0.1, 2}},
                            std::vector<float16>{1.5}, 0.1));
  EXPECT_THAT(std::get<0>(model), HasValues<float>({0.1F}));
  EXPECT_THAT(waves, HasValues<Complex>({Complex(0.1F, 2)}));
  EXPECT_THAT(halves, HasValues<float16>({1.5}));
  EXPECT_EQ(scalar, 0.1);
}

TEST_P(Adapting, KeepsViewsAndWhatTheyShare) {
  const Array<double> matrix = array<double>({{1, 2, 3}, {4, 5, 6}}, device("cpu"));
  const auto [turned, row] =
      adapt_fast(std::pair(transpose(matrix), AnyArray(matrix(1))), device(GetParam()));
  EXPECT_EQ(turned.device().id(), GetParam());
  EXPECT_EQ(turned.strides(), (Strides{4, 12}));
  row(0) = 9;
  EXPECT_THAT(turned, IsArray<float>({3, 2}, {1, 9, 2, 5, 3, 6}));
  EXPECT_THAT(matrix(1), HasValues<double>({4, 5, 6}));
}

TEST_P(Adapting, ADeepCopySharesWithinItselfAlone) {
  const Array<double> tied = array<double>({1, 2, 3});
  const Network network{{{"in", tied, tied(0)}, {"out", flip(tied), {}}, {"unset", {}, {}}},
                        {{"count", 4}, {"tail", tied(slice(1, {}))}},
                        {{1, 2, 3}, tied},
                        7};
  Network twin = deep_copy(network);
  twin.layers[0].weights *= 10;
  EXPECT_THAT(tied, HasValues<double>({1, 2, 3}));
  EXPECT_THAT(*twin.layers[0].bias, HasValues<double>({10}));
  EXPECT_THAT(twin.layers[1].weights, HasValues<double>({30, 20, 10}));
  EXPECT_THAT(std::get<1>(twin.extras.at("tail")), HasValues<double>({20, 30}));
  EXPECT_THAT(twin.last.second, HasValues<double>({10, 20, 30}));
  EXPECT_EQ(twin.layers[2].name, "unset");
  EXPECT_EQ(twin.unlisted, 7);
}

TEST_F(AdaptingForms, SharesWhatIsAlreadyThere) {
  const Array<double> values = array<double>({1, 2});
  const Network network{{{"in", values, values}}, {{"a", 4}, {"b", values}}, {{1, 2, 3}, {}}};
  const auto [layers, extras, last] = adapt(network);
  const auto& [name, weights, bias] = layers.at(0);
  EXPECT_EQ(name, "in");
  EXPECT_TRUE(may_alias(weights, values));
  EXPECT_TRUE(may_alias(bias.value(), values));
  EXPECT_TRUE(may_alias(std::get<1>(extras.at("b")), values));
  EXPECT_EQ(std::get<0>(extras.at("a")), 4);
  EXPECT_EQ(last.first, (Particle{1, 2, 3}));
}

TEST_F(AdaptingForms, ConvertsToAGivenType) {
  const auto [reals, flags, structs] =
      adapt<std::int16_t>(std::tuple(std::vector{1.5, 1e9}, std::vector{true, false}, particles(2)),
                          {.access = Access::read_only});
  EXPECT_THAT(reals, HasValues<std::int16_t>({1, 32767}));
  EXPECT_THAT(flags, HasValues<std::int16_t>({1, 0}));
  EXPECT_EQ(structs.to_vector(), particles(2));
  EXPECT_THROW(reals(0) = 0, ValueError);
  KILN_EXPECT_ERROR(adapt<float>(AnyArray(zeros<Complex>({1}))), TypeError, "adapt: converting");
}

TEST_F(AdaptingForms, AConvertedFieldStaysTransposed) {
  const auto ids = adapt<double>(field(transpose(from_host(particles(6), {2, 3})), &Particle::id));
  EXPECT_EQ(ids.strides(), (Strides{8, 24}));
  EXPECT_THAT(ids, IsArray<double>({3, 2}, {100, 103, 101, 104, 102, 105}));
}

TEST_F(AdaptingForms, TakesSpansAndFixedArrays) {
  const std::vector<float> host = {1, 2};
  const auto [values, table] = adapt(Borrowing{host, {{1, 2}, {3, 4}}});
  EXPECT_THAT(values, HasValues(host));
  EXPECT_THAT(table, IsArray<std::int16_t>({2, 2}, {1, 2, 3, 4}));
  EXPECT_THAT(adapt(std::vector<std::array<float, 2>>{{1, 2}}), IsArray<float>({1, 2}, {1, 2}));
  EXPECT_THAT(adapt_fast(std::vector<double>()), IsArray<float>({0}, {}));
}

}  // namespace
}  // namespace kiln::test
