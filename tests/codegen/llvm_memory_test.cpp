// Every form of vector access moves the bytes that a scalar loop would, and no others.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "codegen/kernel_runner.hpp"

namespace kiln::codegen {
namespace {

using ir::Term;
using ir::Values;
using testing::Each;
using testing::ElementsAreArray;

enum class Addressing : std::uint8_t { constant_pitch, run_time_pitch, indexed };

struct Form {
  int pitch = 1;  ///< In elements. An indexed form scales its indices by it.
  int fields = 1;
  Addressing addressing = Addressing::constant_pitch;
};

constexpr std::array<Form, 14> forms = {{{1, 1},
                                         {-1, 1},
                                         {0, 1},
                                         {2, 1},
                                         {-3, 1},
                                         {4, 1},
                                         {5, 1},
                                         {2, 2},
                                         {-2, 2},
                                         {3, 3},
                                         {4, 2},
                                         {-3, 1, Addressing::run_time_pitch},
                                         {1, 1, Addressing::indexed},
                                         {1, 2, Addressing::indexed}}};

/// Each form has an area of the input, which it gathers from its middle into rows of the output,
/// and one of the output, to which it scatters rows of the input.
class Accesses {
 public:
  Accesses(DType type, int lanes) : type_(type), lanes_(lanes) {}

  /// The text for any CPU target compiles for the host, as long as it calls no library.
  void check(const Target& target = target_of("cpu")) const {
    const Source source = emit(build(), {.lanes = lanes_}, target);
    std::mt19937 random(1);
    std::vector<std::uint8_t> input(forms.size() * 2 * area * itemsize(type_));
    for (std::uint8_t& byte : input) byte = random() % 4 == 0 ? 0 : random() % 256;
    std::vector<std::int64_t> indices(row);
    for (std::int64_t& index : indices) index = static_cast<std::int64_t>(random() % 100) - 50;

    for (const int count : {0, 1, lanes_ - 1, lanes_, 2 * lanes_ + lanes_ / 2}) {
      std::vector<std::uint8_t> output(input.size(), 0xA5);
      const std::vector<std::uint8_t> expected = reference(input, indices, output, count);
      run_kernel(source, {.buffers = {input, indices, output}, .scalars = {count, -3}});
      const auto wrong = std::ranges::mismatch(output, expected).in1 - output.begin();
      EXPECT_EQ(wrong, std::ssize(output))
          << type_ << " in " << lanes_ << " lanes, " << count << " elements, form "
          << wrong / itemsize(type_) / area / 2;
    }
  }

 private:
  static constexpr std::int64_t row = 200;
  static constexpr std::int64_t area = 2000;

  static std::int64_t middle(std::int64_t form) { return 2 * form * area + area / 2; }
  static std::int64_t row_start(std::int64_t form, int field) {
    return (2 * form + 1) * area + field * row;
  }

  ir::Kernel build() const {
    KernelWriter writer;
    const auto input = writer.input();
    const auto indices = writer.input();
    const auto output = writer.output();
    const Term count = writer.argument();
    const Term run_time_pitch = writer.argument();
    writer.for_each(count, lanes_, [&](Term i) {
      for (std::int64_t k = 0; k < std::ssize(forms); ++k) {
        const Form form = forms[k];
        const Term position =
            form.addressing == Addressing::indexed ? writer.get(indices, DType::int64, i) : i;
        const Term pitch = form.addressing == Addressing::run_time_pitch
                               ? run_time_pitch
                               : writer.number(form.pitch);
        const Term offset = (position * pitch + middle(k)) * itemsize(type_);
        const Values gathered = writer.load({.buffer = input}, type_, form.fields, 1, offset, {});
        Values scattered;
        for (int field = 0; field < form.fields; ++field) {
          writer.set(output, i + row_start(k, field), gathered[field]);
          scattered.push_back(writer.get(input, type_, i + row_start(k, field)));
        }
        writer.store({.buffer = output}, offset, scattered, {});
      }
    });
    return writer.finish();
  }

  std::vector<std::uint8_t> reference(const std::vector<std::uint8_t>& input,
                                      const std::vector<std::int64_t>& indices,
                                      std::vector<std::uint8_t> output, int count) const {
    const auto copy = [&](std::int64_t from, std::int64_t to) {
      const int size = itemsize(type_);
      std::copy_n(input.begin() + from * size, size, output.begin() + to * size);
      if (is_bool(type_)) output[to] = input[from] != 0 ? 1 : 0;
    };
    for (std::int64_t k = 0; k < std::ssize(forms); ++k) {
      for (int i = 0; i < count; ++i) {
        const std::int64_t position = forms[k].addressing == Addressing::indexed ? indices[i] : i;
        for (int field = 0; field < forms[k].fields; ++field) {
          const std::int64_t element = position * forms[k].pitch + middle(k) + field;
          copy(element, row_start(k, field) + i);
          copy(row_start(k, field) + i, element);
        }
      }
    }
    return output;
  }

  DType type_;
  int lanes_;
};

class VectorAccess : public testing::TestWithParam<int> {};

TEST_P(VectorAccess, MatchesAScalarLoopInEveryFormAndSize) {
  for (const DType type : {DType::uint8, DType::int16, DType::float32, DType::int64}) {
    Accesses(type, GetParam()).check();
  }
}

INSTANTIATE_TEST_SUITE_P(Lanes, VectorAccess, testing::Values(1, 3, 8, 20, 32, 64),
                         testing::PrintToStringParamName());

TEST(VectorMemory, LoadsAnyNonZeroByteAsTrue) {
  for (const int lanes : {1, 8}) Accesses(DType::bool_, lanes).check();
}

TEST(VectorMemory, TheFormsForEveryVectorSizeAreRight) {
  for (const int vector_bytes : {16, 32, 64}) {
    SCOPED_TRACE(vector_bytes);
    Accesses(DType::uint8, 3).check({.vector_bytes = vector_bytes});
    Accesses(DType::float32, 4).check({.vector_bytes = vector_bytes});
  }
}

TEST(VectorMemory, PredicatesSkipAccessesAndLoadZero) {
  KernelWriter writer;
  const auto input = writer.input();
  const auto output = writer.output();
  const Term yes = writer.argument(DType::bool_);
  const Term lane = writer.term(writer.lane_id());
  const Term odd = not_equal(lane & 1, 0);
  const Term nowhere = writer.number(std::int64_t{1} << 60);
  const auto load = [&](Term offset, Term predicate) {
    return writer.load(input, DType::int32, offset, predicate);
  };
  writer.set(output, lane, load(lane * 4, odd));
  writer.set(output, lane + 4, load(lane * 4, yes));
  writer.set(output, lane + 8, load(nowhere + lane * 4, ~yes));
  writer.set(output, lane + 12, load(writer.number(8), odd));
  writer.set(output, lane + 16, load(nowhere, lane > 9));
  writer.store(output, (lane + 20) * 4, lane.cast(DType::int32), odd);
  writer.store(output, nowhere, writer.integer(DType::int32, 7), lane > 9);
  writer.store(output, nowhere + lane * 4, lane.cast(DType::int32), ~yes);

  std::vector<std::int32_t> values{10, 11, 12, 13};
  std::vector<std::int32_t> results(24, -1);
  run_kernel(writer.finish(),
             {.shape = {.lanes = 4}, .buffers = {values, results}, .scalars = {1}});
  EXPECT_THAT(results, ElementsAreArray({0, 11, 0, 13, 10, 11, 12, 13, 0,  0, 0,  0,
                                         0, 12, 0, 12, 0,  0,  0,  0,  -1, 1, -1, 3}));
}

TEST(VectorMemory, StreamsWholeRowsAndStillMasksTheTail) {
  KernelWriter writer;
  const auto output = writer.output();
  writer.for_each(writer.argument(), 16, [&](Term i) {
    writer.store({.buffer = output, .streaming = true}, i * 4, {i.cast(DType::int32)}, {});
  });
  const ir::Kernel kernel = writer.finish();
  EXPECT_THAT(emit(kernel, {.lanes = 16}, {.vector_bytes = 32}).text,
              testing::HasSubstr("align 32, !nontemporal"));

  std::vector<std::int32_t> results(64, -1);
  std::vector<std::int32_t> expected = results;
  std::iota(expected.begin(), expected.begin() + 37, 0);
  run_kernel(kernel, {.shape = {.lanes = 16}, .buffers = {results}, .scalars = {37}});
  EXPECT_EQ(results, expected);
}

TEST(VectorMemory, AtomicsGiveEachLaneOfEachThreadItsOwnTicket) {
  constexpr std::int64_t groups = 2000;
  constexpr std::int64_t per_group = 21;
  KernelWriter writer;
  const auto counter = writer.output();
  const auto taken = writer.output();
  writer.for_each(writer.number(per_group), 8, [&](Term /*position*/) {
    const ir::Value one = writer.integer(DType::int32, 1);
    const Term ticket = writer.term(writer.atomic_add({.buffer = counter}, writer.index(0), one));
    writer.atomic_add({.buffer = taken}, ticket.cast(DType::int64) * 4, one);
  });

  std::vector<std::int32_t> total(1);
  std::vector<std::int32_t> times_taken(groups * per_group);
  run_kernel(writer.finish(),
             {.shape = {.lanes = 8}, .buffers = {total, times_taken}, .groups = groups});
  EXPECT_EQ(total.front(), groups * per_group);
  EXPECT_THAT(times_taken, Each(1));
}

}  // namespace
}  // namespace kiln::codegen
