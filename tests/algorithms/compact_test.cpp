// Compaction, against a loop over the mask.
#include "algorithms/compact.hpp"

#include "algorithms/samples.hpp"

namespace kiln::test {
namespace {

struct Particle {
  float x;
  std::int16_t id;
  std::int16_t kind;
};
KILN_STRUCT(Particle, x, id, kind);

KILN_DEVICE_SUITE(Compact);
class CompactOnCpu : public CpuTest {};

TEST_P(Compact, AgreesWithALoopAtAnyDensity) {
  for (const std::int64_t size : {1, 77, 8192, 17'001}) {
    const auto numbers = integers<float>(size, 0, 99);
    const auto x = from_host(numbers);
    for (const float limit : {0.F, 2.F, 50.F, 100.F}) {
      Indices positions;
      std::vector<float> selected;
      for (std::int64_t k = 0; k < size; ++k) {
        if (numbers[k] >= limit) continue;
        positions.push_back(k);
        selected.push_back(numbers[k]);
      }
      const algorithms::Compaction compaction((x < limit).handle());
      EXPECT_EQ(compaction.count(), std::ssize(positions));
      EXPECT_TRUE(has_bits(AnyArray(compaction.positions()), positions));
      EXPECT_TRUE(has_bits(AnyArray(compaction.select(x.handle())), selected));
    }
  }
}

TEST_F(CompactOnCpu, TakesViewsInRowMajorOrder) {
  const auto x = transpose(reshape(arange<std::int16_t>(6), {2, 3}));
  const algorithms::Compaction odd(transpose(array<bool>({{0, 1, 0}, {1, 0, 1}})).handle());
  EXPECT_THAT(AnyArray(odd.positions()), HasValues<std::int64_t>({1, 2, 5}));
  EXPECT_THAT(AnyArray(odd.select(x.handle())), HasValues<std::int16_t>({3, 1, 5}));
  const algorithms::Compaction flipped(flip(array<bool>({1, 1, 0})).handle());
  EXPECT_THAT(AnyArray(flipped.select(broadcast_to(array(2.5), {3}).handle())),
              HasValues<double>({2.5, 2.5}));
}

TEST_F(CompactOnCpu, TakesRankZeroAndNoElements) {
  EXPECT_THAT(AnyArray(algorithms::Compaction(array(true).handle()).select(array(4.F).handle())),
              IsArray<float>({1}, {4}));
  EXPECT_THAT(AnyArray(algorithms::Compaction(zeros<bool>({0, 3}).handle()).positions()),
              IsArray<std::int64_t>({0}, {}));
}

TEST_F(CompactOnCpu, SelectsStructs) {
  const auto particles = from_host(std::vector<Particle>{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
  const algorithms::Compaction ends(array<bool>({1, 0, 1}).handle());
  EXPECT_TRUE(
      has_bits<Particle>(AnyArray(ends.select(particles.handle())), {{1, 2, 3}, {7, 8, 9}}));
}

}  // namespace
}  // namespace kiln::test
