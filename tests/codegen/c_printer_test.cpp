// The C printer keeps the IR's meaning where C's own differs.
#include "codegen/c_printer.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "codegen/opencl_launch.hpp"
#include "ir/term.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Term;
using ir::Value;
using ir::Values;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::NanSensitiveFloatEq;
using ::testing::Not;
using ::testing::Pointwise;

/// Builds a kernel with one input and one output, and runs it as one group.
class CPrinter : public OpenClTest {
 protected:
  static constexpr int items = 32;
  static constexpr std::uint32_t input = 0;
  static constexpr std::uint32_t output = 1;

  Term term(Value value) { return {builder, value}; }
  Term index(std::int64_t number) { return term(builder.index(number)); }
  Term item() { return term(builder.item_id()); }

  Term read(DType type, Term position) {
    return term(builder.load(input, type, position * itemsize(type)));
  }
  /// Each item writes a row of the output.
  void write_row(const Values& row) {
    builder.store({.buffer = output}, item() * (itemsize(row[0].type) * row.size()), row, {});
  }
  void run(const std::vector<Memory>& buffers, const std::vector<std::int64_t>& scalars = {}) {
    launch({builder.finish(), {.items = items}}, buffers, scalars);
  }
  std::string text() { return print_c(builder.finish(), {.dialect = Dialect::opencl}, items); }

  ir::Builder builder{{.buffers = {{}, {.written = true}}, .index_type = DType::int32}};
};

constexpr std::array integer_types = {DType::int8,  DType::int16,  DType::int32,  DType::int64,
                                      DType::uint8, DType::uint16, DType::uint32, DType::uint64};

__extension__ using Wide = __int128;

Wide wrapped(Wide value, DType type) {
  const Wide modulus = Wide{1} << (8 * itemsize(type));
  const Wide low = value & (modulus - 1);
  return is_signed_integer(type) && low >= modulus / 2 ? low - modulus : low;
}

TEST_F(CPrinter, IntegersWrapAtEveryWidth) {
  std::vector<std::int64_t> numbers = {0, 1, -1, 7, -9, 100, -12345, 0x123456789ABCDEF};
  for (const int bits : {7, 8, 15, 16, 31, 32, 62, 63}) {
    const std::uint64_t power = std::uint64_t{1} << bits;
    for (const std::uint64_t number : {power - 1, power, power + 1}) {
      numbers.push_back(static_cast<std::int64_t>(number));
    }
  }
  Values row;
  for (const DType type : integer_types) {
    const Term a = read(DType::int64, item()).cast(type);
    const Term b = read(DType::int64, (item() + 31) % items).cast(type);
    const Term count = item().cast(type) & (8 * itemsize(type) - 1);
    const Term top_bit = a.like(std::uint64_t{1} << (8 * itemsize(type) - 1));
    for (const Term result : {a + b, a - b, a * b, -a, a.apply(Op::abs), ~a, a << count, a >> count,
                              a / 7, a % 7, a.apply(Op::minimum, b), a + 1 < a, a < top_bit}) {
      row.push_back(result.cast(DType::int64));
    }
  }
  write_row(row);
  std::vector<std::int64_t> results(items * row.size());
  run({numbers, results});

  std::vector<std::int64_t> expected;
  for (int i = 0; i < items; ++i) {
    for (const DType type : integer_types) {
      const Wide a = wrapped(numbers[i], type);
      const Wide b = wrapped(numbers[(i + 31) % items], type);
      const int count = i % (8 * itemsize(type));
      const Wide product = static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
      const Wide top_bit = wrapped(Wide{1} << (8 * itemsize(type) - 1), type);
      for (const Wide result :
           {a + b, a - b, product, -a, std::max(a, -a), ~a, a << count, a >> count, a / 7, a % 7,
            std::min(a, b), Wide{wrapped(a + 1, type) < a}, Wide{a < top_bit}}) {
        expected.push_back(static_cast<std::int64_t>(wrapped(result, type)));
      }
    }
  }
  EXPECT_EQ(results, expected);
}

TEST_F(CPrinter, ExtremesPropagateNanAndNothingContracts) {
  std::vector<float> numbers = {NAN, 1, NAN, NAN, 0.5F, 1.5F, 2.5F, -2.5F, INFINITY, -INFINITY};
  while (numbers.size() <= items) numbers.push_back(1 + 0.1F * static_cast<float>(numbers.size()));
  const Term a = read(DType::float32, item());
  const Term b = read(DType::float32, item() + 1);
  write_row({a.apply(Op::minimum, b), a.apply(Op::maximum, b), a.apply(Op::round), a * b - b * a,
             a.cast(DType::bool_).cast(DType::float32), a - -1.25});
  std::vector<float> results(std::size_t{6} * items);
  run({numbers, results});

  std::vector<float> expected;
  for (int i = 0; i < items; ++i) {
    const float x = numbers[i];
    const float y = numbers[i + 1];
    const bool has_nan = std::isunordered(x, y);
    expected.insert(expected.end(),
                    {has_nan ? NAN : std::min(x, y), has_nan ? NAN : std::max(x, y),
                     std::nearbyint(x), std::isfinite(x * y) ? 0 : NAN, 1, x + 1.25F});
  }
  EXPECT_THAT(results, Pointwise(NanSensitiveFloatEq(), expected));
}

TEST_F(CPrinter, ConstantsKeepEveryBit) {
  const std::vector<std::uint64_t> singles = {0x3F800001, 0xBEAAAAAB, 0x80000000, 0x00000001,
                                              0xFF800000, 0x7FC01234, 0x7F7FFFFF, 0};
  std::vector<std::uint64_t> doubles = {0x3FF0000000000001, 0xBFD5555555555555, 0x8000000000000000,
                                        0x0000000000000001, 0x7FF8000000001234, 0x7FEFFFFFFFFFFFFF};
  if (!target().has_float64) doubles.clear();
  std::vector<std::uint64_t> expected;
  const auto write = [&](DType type, std::uint64_t bits) {
    builder.store(output, index(8 * std::ssize(expected)), builder.constant_bits(type, bits),
                  equal(item(), 0));
    expected.push_back(bits);
  };
  for (const std::uint64_t bits : singles) write(DType::float32, bits);
  for (const std::uint64_t bits : doubles) write(DType::float64, bits);
  std::vector<std::uint64_t> unused(1);
  std::vector<std::uint64_t> results(expected.size());
  run({unused, results});
  EXPECT_EQ(results, expected);
}

TEST_F(CPrinter, LoopsAssignWhatTheyCarryAllAtOnce) {
  const Values rotated = builder.loop(
      index(0), item(), index(1), {index(10), index(20), index(30)},
      [](Value, const Values& carried) { return Values{carried[2], carried[0], carried[1]}; });
  const Values euclid = builder.while_(
      {item(), index(24)}, [&](const Values& pair) -> Value { return not_equal(term(pair[0]), 0); },
      [&](const Values& pair) { return Values{term(pair[1]) % pair[0], pair[0]}; });
  const Values chosen = builder.if_(
      item() < 5, [&] { return Values{item() * 2}; }, [&] { return Values{index(-1)}; });
  write_row({rotated[0], rotated[1], euclid[1], chosen[0]});
  std::vector<std::int32_t> unused(1);
  std::vector<std::int32_t> results(std::size_t{4} * items);
  run({unused, results});

  std::vector<std::int32_t> expected;
  std::array<std::int32_t, 3> ring = {10, 20, 30};
  for (int i = 0; i < items; ++i) {
    expected.insert(expected.end(), {ring[0], ring[1], std::gcd(i, 24), i < 5 ? 2 * i : -1});
    std::ranges::rotate(ring, ring.begin() + 2);
  }
  EXPECT_EQ(results, expected);
}

TEST_F(CPrinter, AnyByteButZeroIsTrueAndAFalsePredicateReadsNothing) {
  const Term is_inside = item() < 3;
  const Term offset = select(is_inside, item() * 2, 1 << 30);
  const Values pair = builder.load({.buffer = input}, DType::bool_, 2, 1, offset, is_inside);
  const Term flag = term(builder.add_scalar(DType::bool_));
  builder.store({.buffer = output}, item() * 2, {pair[0] & flag, ~term(pair[1])}, item() < 4);
  std::vector<std::uint8_t> bytes = {0, 1, 2, 0, 255, 128};
  std::vector<std::uint8_t> results(10, 9);
  run({bytes, results}, {1});
  EXPECT_THAT(results, ElementsAre(0, 0, 1, 1, 1, 0, 0, 1, 9, 9));
}

TEST_F(CPrinter, WrittenBuffersMayShareBytesUnderAnyTypes) {
  const std::uint32_t twin = builder.add_buffer({.written = true});
  builder.store(output, item() * 4, index(1));
  builder.store(twin, item() * 4, item().cast(DType::float32));
  builder.store(output, item() * 4, term(builder.load(output, DType::int32, item() * 4)) + 1);
  std::vector<std::int32_t> unused(1);
  std::vector<std::int32_t> results(items);
  run({unused, results, results});
  for (int i = 0; i < items; ++i) {
    EXPECT_EQ(results[i], std::bit_cast<std::int32_t>(static_cast<float>(i)) + 1);
  }
}

TEST_F(CPrinter, ItemsMeetInLocalMemoryAndAtAtomics) {
  const std::uint32_t bins = builder.add_buffer({ir::Space::local, true, 12});
  const Term owns_bin = item() < 3;
  builder.store(bins, item() * 4, index(0), owns_bin);
  builder.barrier();
  builder.atomic(ir::Atomic::add, {.buffer = bins}, item() % 3 * 4, item());
  builder.barrier();
  const Value total = builder.load(bins, DType::int32, item() * 4, owns_bin);
  const Value before =
      builder.atomic(ir::Atomic::add, {.buffer = output}, item() * 4, total, owns_bin);
  builder.store(output, item() * 4 + 12, before, item() < 4);
  std::vector<std::int32_t> unused(1);
  std::vector<std::int32_t> results = {1000, 2000, 3000, 9, 9, 9, 9};
  run({unused, results});
  EXPECT_THAT(results, ElementsAre(1165, 2176, 3155, 1000, 2000, 3000, 0));
}

TEST_F(CPrinter, AsksForFloat64OnlyWhereItIsUsed) {
  const ir::Signature signature = builder.signature();
  write_row({read(DType::float32, item()) * 0.1});
  EXPECT_THAT(text(), Not(HasSubstr("cl_khr_fp64")));
  builder = ir::Builder(signature);
  write_row({builder.real(DType::float64, 0.1)});
  EXPECT_THAT(text(), HasSubstr("cl_khr_fp64"));
}

TEST_F(CPrinter, RefusesWhatLegalisingRemoves) {
  const ir::Signature signature = builder.signature();
  write_row({read(DType::complex64, item())});
  EXPECT_THROW(text(), std::logic_error);
  builder = ir::Builder(signature);
  write_row({item().apply(Op::floor_divide, 3)});
  EXPECT_THROW(text(), std::logic_error);
}

}  // namespace
}  // namespace kiln::codegen
