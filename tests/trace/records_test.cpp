// Structs, variants and optionals in maps and kernels.
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "kiln/kernel.hpp"
#include "kiln/kiln.hpp"
#include "kiln/map.hpp"
#include "support/support.hpp"

namespace kiln {
namespace {

using std::int32_t;
using test::HasValues;

struct Point {
  float x, y;
  friend bool operator==(const Point&, const Point&) = default;
};
KILN_STRUCT(Point, x, y);

struct Particle {
  Point position;
  std::int8_t charge;
  float weights[2];
  friend bool operator==(const Particle&, const Particle&) = default;
};
KILN_STRUCT(Particle, position, charge, weights);

#pragma pack(push, 1)
struct Packed {
  std::uint8_t tag;
  int32_t count;
};
#pragma pack(pop)

using Mixed = std::variant<int32_t, float, Point>;

KILN_DEVICE_SUITE(TracedRecords);
using TracedRecordsOnCpu = test::CpuTest;

const std::vector<Particle> particles = {{{1, 2}, 1, {10, 20}}, {{3, 4}, -1, {30, 40}}};

TEST_P(TracedRecords, MapChangesTheFieldsOfAVariable) {
  const auto step = [](Var<Particle> p, Value<Point> wind) {
    if_(field(p, &Particle::charge) > 0, [&] {
      field(field(p, &Particle::position), &Point::x) += field(wind, &Point::x);
    }).else_([&] { field(p, &Particle::position) = wind; });
    const auto side = astype<int32_t>(field(p, &Particle::charge) > 0);
    field(field(p, &Particle::weights), 0) = field(field(p, &Particle::weights), side) * 2;
    return p;
  };
  EXPECT_EQ(map(step, from_host(particles), Point{0.5, 9}).to_vector(),
            (std::vector<Particle>{{{1.5, 2}, 1, {40, 20}}, {{0.5, 9}, -1, {60, 40}}}));
}

TEST_P(TracedRecords, KernelsReadAndWriteElementsAndFields) {
  const auto exchange =
      kernel([](Work w, InOut<Particle> all, Out<Point> points, Value<Point> shift) {
        const auto i = w.local_id();
        Local<Particle> shared(2);
        shared[i] = all[i];
        w.barrier();
        const auto other = field(shared[1 - i], &Particle::position);
        points[i] = where(i == 0, other, Point{-1, -1});
        field(points[i], &Point::y) = field(w.group_broadcast(other, 1), &Point::y);
        field(all[i], &Particle::position) =
            from_fields<Point>(field(other, &Point::x) + field(shift, &Point::x), 0);
        atomic_add(field(field(all[i], &Particle::weights), 1), field(shift, &Point::y));
      });
  const auto all = from_host(particles);
  const auto points = empty<Point>({2});
  exchange.launch({.groups = 1, .group_size = 2}, all, points, Point{100, 5});
  EXPECT_EQ(points.to_vector(), (std::vector<Point>{{3, 2}, {-1, 2}}));
  EXPECT_EQ(all.to_vector(),
            (std::vector<Particle>{{{103, 0}, 1, {10, 25}}, {{101, 0}, -1, {30, 45}}}));
}

TEST_P(TracedRecords, KernelsReachTheFieldsOfPackedStructs) {
  const auto count = kernel([](Work w, InOut<Packed> all) {
    field(all[w.global_id()], &Packed::count) += field(all[w.global_id()], &Packed::tag);
  });
  const auto all = from_host(std::vector<Packed>{{1, 65535}, {2, -7}});
  count.launch({.groups = 1, .group_size = 2}, all);
  const std::vector<Packed> after = all.to_vector();
  EXPECT_EQ(std::tuple(+after[0].count, +after[1].count, after[1].tag), std::tuple(65536, -5, 2));
}

TEST_P(TracedRecords, VariantsAreTestedReadVisitedAndBuilt) {
  const auto inspect = [](Value<Mixed> v) {
    const auto size = visit(
        []<class T>(Value<T> held) {
          if constexpr (std::is_same_v<T, Point>) {
            return field(held, &Point::y);
          } else {
            return astype<float>(held * 2);
          }
        },
        v);
    const auto rebuilt = where(holds<float>(v), from_alternative<Mixed, 0>(get<float>(v)),
                               from_alternative<Mixed>(from_fields<Point>(get<0>(v), size)));
    return std::pair(size, rebuilt);
  };
  auto [sizes, rebuilt] = map(inspect, from_host(std::vector<Mixed>{3, 2.5f, Point{1, 8}}));
  eval(sizes, rebuilt);
  EXPECT_THAT(sizes, HasValues<float>({6, 5, 8}));
  EXPECT_EQ(rebuilt.to_vector(), (std::vector<Mixed>{Point{3, 6}, 2, Point{0, 8}}));
}

TEST_F(TracedRecordsOnCpu, AVisitorsEffectsHappenOnlyForWhatIsHeld) {
  const auto which = [](Value<Mixed> v) {
    Var<int32_t> size;
    visit([&]<class T>(Value<T> /*held*/) { size += sizeof(T); }, v);
    return size;
  };
  EXPECT_THAT(map(which, from_host(std::vector<Mixed>{1, Point{}})), HasValues<int32_t>({4, 8}));
}

TEST_F(TracedRecordsOnCpu, OptionalsAreReadAndBuilt) {
  using Maybe = std::optional<float>;
  const auto invert = [](Value<Maybe> x) {
    Var<Maybe> result;
    if_(!has_value(x), [&] { result = from_alternative<Maybe>(value_or(x, 7)); });
    return result;
  };
  EXPECT_EQ(map(invert, from_host(std::vector<Maybe>{1.f, std::nullopt})).to_vector(),
            (std::vector<Maybe>{std::nullopt, 7.f}));
}

TEST_F(TracedRecordsOnCpu, AnItemOutOfRangeIsAnErrorOrZero) {
  const auto all = from_host(particles);
  KILN_EXPECT_ERROR(map([](auto p) { return field(field(p, &Particle::weights), 2); }, all),
                    IndexError, "field: index 2 is out of range for 2 items");
  const auto by_charge = [](auto p) {
    return field(field(p, &Particle::weights), field(p, &Particle::charge));
  };
  EXPECT_THAT(map(by_charge, all), HasValues<float>({20, 0}));
}

}  // namespace
}  // namespace kiln
