// Every atomic, on every type and in both kinds of memory, against the same updates made in turn.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "codegen/kernel_runner.hpp"
#include "kiln/error.hpp"
#include "support/fixture.hpp"

namespace kiln::codegen {
namespace {

using ir::Atomic;
using ir::Term;
using ir::Value;
using ir::Values;

constexpr std::int64_t items = 40;
constexpr std::int64_t groups = 3;
constexpr std::int64_t cells = 4;  // The last takes its updates at an address that all items share.

template <class T>
T updated(Atomic kind, T old, T operand) {
  if constexpr (std::is_integral_v<T>) {
    if (kind == Atomic::bit_and) return old & operand;
    if (kind == Atomic::bit_or) return old | operand;
    if (kind == Atomic::bit_xor) return old ^ operand;
  }
  if (kind == Atomic::add) return old + operand;
  return kind == Atomic::minimum ? std::min(old, operand) : std::max(old, operand);
}

class Atomics : public testing::TestWithParam<std::string> {
 protected:
  void run(std::vector<HostMemory> buffers) {
    run_kernel(writer.finish(), {.shape = {.items = items},
                                 .buffers = std::move(buffers),
                                 .groups = groups,
                                 .device = GetParam()});
  }

  /// Two items in three update a cell of each kind, directly and by way of local memory.
  template <class T>
  void expect_updates(std::int64_t kinds, T scale) {
    constexpr DType type = dtype_of<T>;
    const std::int64_t count = kinds * cells;
    const Term operand = writer.get(writer.input(), type, position);
    const std::uint32_t direct = writer.output();
    const std::uint32_t staged = writer.output();
    const std::uint32_t local = writer.local(count * itemsize(type));
    writer.when(item < count,
                [&] { writer.set(local, item, writer.get(staged, type, group * count + item)); });
    writer.barrier();
    for (int kind = 0; kind < kinds; ++kind) {
      for (const std::uint32_t buffer : {direct, local}) {
        for (const Term cell : {item / 2 % 3, writer.number(3)}) {
          writer.atomic(static_cast<Atomic>(kind), {.buffer = buffer},
                        (cell + kind * cells) * itemsize(type), operand, item % 3 > 0);
        }
      }
    }
    writer.barrier();
    writer.when(item < count,
                [&] { writer.set(staged, group * count + item, writer.get(local, type, item)); });

    std::vector<T> operands(groups * items);
    std::vector<T> totals(count, T{21});
    std::vector<T> group_totals(groups * count, T{21});
    std::vector<T> expected = totals;
    std::vector<T> group_expected = group_totals;
    for (std::int64_t i = 0; i < groups * items; ++i) {
      operands[i] = static_cast<T>(static_cast<T>(i * 37 % 101 - 50) * scale);
      if (i % items % 3 == 0) continue;
      for (int kind = 0; kind < kinds; ++kind) {
        for (const std::int64_t cell : {kind * cells + i % items / 2 % 3, kind * cells + 3}) {
          for (T* total : {&expected[cell], &group_expected[i / items * count + cell]}) {
            *total = updated(static_cast<Atomic>(kind), *total, operands[i]);
          }
        }
      }
    }
    run({operands, totals, group_totals});
    EXPECT_EQ(totals, expected);
    EXPECT_EQ(group_totals, group_expected);
  }

  KernelWriter writer;
  const Term item = writer.term(writer.item_id());
  const Term group = writer.term(writer.group_id());
  const Term position = group * items + item;
};

KILN_ON_EVERY_DEVICE(Atomics);

TEST_P(Atomics, UpdateInt32) { expect_updates<std::int32_t>(6, 1001); }
TEST_P(Atomics, UpdateUint32) { expect_updates<std::uint32_t>(6, 1001); }
TEST_P(Atomics, UpdateInt64) { expect_updates<std::int64_t>(6, 123456789012); }
TEST_P(Atomics, UpdateUint64) { expect_updates<std::uint64_t>(6, 123456789012); }
TEST_P(Atomics, UpdateFloat32) { expect_updates<float>(3, 0.25F); }
TEST_P(Atomics, UpdateFloat64) { expect_updates<double>(3, 0.25); }

TEST_P(Atomics, ExchangesPassOnEveryValueOnce) {
  const std::uint32_t cell = writer.output();
  const std::uint32_t taken = writer.output();
  const Term own = (position + 1).cast(DType::float64);
  writer.set(taken, position,
             writer.atomic(Atomic::exchange, {.buffer = cell}, writer.index(0), own));

  std::vector<double> last(1);
  std::vector<double> values(groups * items);
  run({last, values});
  values.push_back(last.front());
  std::ranges::sort(values);
  std::vector<double> expected(values.size());
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(values, expected);
}

TEST_P(Atomics, ARetriedCompareExchangeCountsEveryItem) {
  const std::uint32_t total = writer.output();
  const std::uint32_t local = writer.local(4);
  const Value start = writer.index(0);
  const auto increment = [&](std::uint32_t buffer, Term amount, Value wants) {
    writer.while_(
        {amount.like(0), wants}, [](const Values& state) { return state[1]; },
        [&](const Values& state) {
          const Term seen = writer.term(
              writer.compare_exchange({.buffer = buffer}, start, state[0], amount + state[0]));
          return Values{seen, not_equal(seen, state[0])};
        });
  };
  writer.when(equal(item, 0), [&] { writer.set(local, start, writer.real(DType::float32, 0)); });
  writer.barrier();
  increment(local, item.cast(DType::float32), writer.boolean(true));
  writer.barrier();
  increment(total, -writer.get(local, DType::float32, start).cast(DType::int64), equal(item, 7));

  std::vector<std::int64_t> sum = {5};
  run({sum});
  EXPECT_EQ(sum.front(), 5 - groups * items * (items - 1) / 2);
}

TEST_P(Atomics, NanWinsAnExtremeAndSkippedItemsSeeZero) {
  const std::uint32_t extremes = writer.output();
  const Term value = select(equal(position, 50), NAN, position.cast(DType::float32));
  writer.atomic(Atomic::minimum, {.buffer = extremes}, writer.index(0), value);
  writer.atomic(Atomic::maximum, {.buffer = extremes}, writer.index(4), value);
  writer.set(writer.output(), position,
             writer.atomic(Atomic::maximum, {.buffer = extremes}, writer.index(8), value,
                           equal(position, 9)));

  std::vector<float> held = {1, 1, 4};
  std::vector<float> seen(groups * items, -1);
  run({held, seen});
  EXPECT_THAT(held, testing::ElementsAre(testing::IsNan(), testing::IsNan(), 9));
  std::vector<float> expected(groups * items);
  expected[9] = 4;
  EXPECT_EQ(seen, expected);
}

TEST(WideAtomics, AreRefusedWhereTheDeviceLacksThem) {
  KernelWriter writer;
  writer.atomic(Atomic::add, {.buffer = writer.output()}, writer.index(0), writer.item_id());
  const ir::Kernel kernel = writer.finish();
  const Target target{.dialect = Dialect::opencl, .has_wide_atomics = false};
  EXPECT_THAT([&] { emit(kernel, {.items = 4}, target); },
              testing::ThrowsMessage<DeviceError>(testing::HasSubstr("no atomics on int64")));
}

}  // namespace
}  // namespace kiln::codegen
