// Kernels for items, with divergence, barriers and local memory, give one answer on every device.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <string>

#include "codegen/kernel_runner.hpp"
#include "support/fixture.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Value;
using ir::Values;

constexpr DType int32 = DType::int32;
constexpr std::int64_t groups = 3;

std::vector<std::int32_t> random_integers(std::int64_t count, int limit) {
  std::mt19937 random(7);
  std::vector<std::int32_t> values(count);
  for (std::int32_t& value : values) value = static_cast<std::int32_t>(random() % limit);
  return values;
}

class ItemKernels : public testing::TestWithParam<std::string> {
 protected:
  void run(int items, std::vector<HostMemory> buffers, std::vector<std::int64_t> scalars = {}) {
    run_kernel(writer.finish(), {.shape = {.items = items},
                                 .buffers = std::move(buffers),
                                 .scalars = std::move(scalars),
                                 .groups = groups,
                                 .device = GetParam()});
  }

  KernelWriter writer;
  const Term item = writer.term(writer.item_id());
  const Term group = writer.term(writer.group_id());
};

KILN_ON_EVERY_DEVICE(ItemKernels);

TEST_P(ItemKernels, DivergentWhileCountsCollatzSteps) {
  constexpr int items = 50;
  const Term position = group * items + item;
  const Values last = writer.while_(
      {position + 1, writer.integer(int32, 0)},
      [&](const Values& state) { return not_equal(writer.term(state[0]), 1); },
      [&](const Values& state) {
        const Term n = writer.term(state[0]);
        const Values next = writer.if_(
            equal(n % 2, 0), [&] { return Values{n / 2}; }, [&] { return Values{3 * n + 1}; });
        return Values{next[0], writer.term(state[1]) + 1};
      });
  writer.set(writer.output(), position, last[1]);

  std::vector<std::int32_t> expected(groups * items);
  for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
    for (std::int64_t n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++expected[i];
  }
  std::vector<std::int32_t> steps(expected.size(), -1);
  run(items, {steps});
  EXPECT_EQ(steps, expected);
}

TEST_P(ItemKernels, BarriersInAWhileScanAGroup) {
  constexpr std::int64_t items = 100;
  const auto data = writer.output();
  const auto shared = writer.local(items * 4);
  const Values last = writer.while_(
      {writer.index(1), writer.get(data, int32, group * items + item)},
      [&](const Values& state) { return writer.term(state[0]) < items; },
      [&](const Values& state) {
        const Term distance = writer.term(state[0]);
        writer.set(shared, item, state[1]);
        writer.barrier();
        const Value before = writer.load(shared, int32, (item - distance) * 4, item >= distance);
        writer.barrier();
        return Values{distance * 2, writer.term(state[1]) + before};
      });
  writer.set(data, group * items + item, last[1]);

  std::vector<std::int32_t> values = random_integers(groups * items, 1000);
  std::vector<std::int32_t> expected = values;
  for (auto row = expected.begin(); row != expected.end(); row += items) {
    std::partial_sum(row, row + items, row);
  }
  run(items, {values});
  EXPECT_EQ(values, expected);
}

TEST_P(ItemKernels, BarrierInALoopReducesAsATree) {
  constexpr std::int64_t items = 64;
  constexpr std::int64_t length = 1000;
  const auto input = writer.input();
  const auto output = writer.output();
  const auto tree = writer.local(items * 4);
  const Term count = writer.argument();
  const Values own =
      writer.loop(item, count, writer.index(items), {writer.integer(int32, 0)},
                  [&](Value i, const Values& sum) {
                    return Values{sum[0] + writer.get(input, int32, group * count + i)};
                  });
  writer.set(tree, item, own[0]);
  writer.barrier();
  writer.loop(writer.index(1), writer.index(7), writer.index(1), {},
              [&](Value level, const Values&) {
                const Term half = items >> writer.term(level);
                writer.when(item < half, [&] {
                  writer.set(tree, item,
                             writer.get(tree, int32, item) + writer.get(tree, int32, item + half));
                });
                writer.barrier();
                return Values{};
              });
  writer.when(equal(item, 0),
              [&] { writer.set(output, group, writer.get(tree, int32, writer.index(0))); });

  std::vector<std::int32_t> values = random_integers(groups * length, 1000);
  std::vector<std::int32_t> expected(groups);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) expected[i / length] += values[i];
  std::vector<std::int32_t> sums(groups);
  run(items, {values, sums}, {length});
  EXPECT_EQ(sums, expected);
}

TEST_P(ItemKernels, AWhileEndsWithABranchAndABarrier) {
  constexpr std::int64_t items = 3;
  const auto data = writer.output();
  const auto tree = writer.local(items * 4);
  writer.set(tree, item, writer.get(data, int32, group * items + item));
  writer.barrier();
  writer.while_(
      {writer.index(1)}, [&](const Values& state) { return writer.term(state[0]) < items; },
      [&](const Values& state) {
        const Term distance = writer.term(state[0]);
        writer.when(equal(item & (2 * distance - 1), 0) & (item + distance < items), [&] {
          writer.set(tree, item,
                     writer.get(tree, int32, item) + writer.get(tree, int32, item + distance));
        });
        writer.barrier();
        return Values{distance << 1};
      });
  writer.set(data, group * items + item, writer.get(tree, int32, writer.index(0)));

  std::vector<std::int32_t> values = {2, 4, 7, 6, 3, 8, 1, 2, 4};
  run(items, {values});
  EXPECT_THAT(values, testing::ElementsAre(13, 13, 13, 17, 17, 17, 7, 7, 7));
}

TEST_P(ItemKernels, LocalAtomicsBuildAHistogram) {
  constexpr std::int64_t items = 40;
  constexpr std::int64_t bins = 7;
  constexpr std::int64_t length = 1234;
  const auto input = writer.input();
  const auto counts = writer.local(bins * 4);
  const auto output = writer.output();
  writer.when(item < bins, [&] { writer.set(counts, item, writer.integer(int32, 0)); });
  writer.barrier();
  writer.loop(group * items + item, writer.argument(), writer.index(groups * items), {},
              [&](Value i, const Values&) {
                const Term bin = writer.get(input, int32, i).cast(DType::int64);
                writer.atomic(ir::Atomic::add, {.buffer = counts}, bin * 4,
                              writer.integer(int32, 1));
                return Values{};
              });
  writer.barrier();
  writer.when(item < bins, [&] {
    writer.atomic(ir::Atomic::add, {.buffer = output}, item * 4, writer.get(counts, int32, item));
  });

  std::vector<std::int32_t> values = random_integers(length, bins);
  std::vector<std::int32_t> expected(bins);
  for (const std::int32_t value : values) ++expected[value];
  std::vector<std::int32_t> histogram(bins);
  run(items, {values, histogram}, {length});
  EXPECT_EQ(histogram, expected);
}

TEST_P(ItemKernels, ALoopEndsOnAFlagInLocalMemory) {
  constexpr std::int64_t items = 20;
  const auto data = writer.output();
  const auto flag = writer.local(4);
  const Value start = writer.index(0);
  // Every item halves its value for as long as any item's is above 9.
  const Values last = writer.while_(
      {writer.get(data, int32, group * items + item)},
      [&](const Values& state) {
        writer.barrier();
        writer.when(equal(item, 0), [&] { writer.set(flag, start, writer.integer(int32, 0)); });
        writer.barrier();
        writer.atomic(ir::Atomic::add, {.buffer = flag}, start,
                      (writer.term(state[0]) > 9).cast(int32));
        writer.barrier();
        return writer.get(flag, int32, start) > 0;
      },
      [&](const Values& state) { return Values{writer.term(state[0]) / 2}; });
  writer.set(data, group * items + item, last[0]);

  std::vector<std::int32_t> values = random_integers(groups * items, 100);
  values[items + 3] = 500;
  std::vector<std::int32_t> expected = values;
  for (auto row = expected.begin(); row != expected.end(); row += items) {
    while (*std::max_element(row, row + items) > 9) {
      std::for_each(row, row + items, [](std::int32_t& value) { value /= 2; });
    }
  }
  run(items, {values});
  EXPECT_EQ(values, expected);
}

}  // namespace
}  // namespace kiln::codegen
