// Structs in .npy files and in print, against what NumPy 2.4 gave for the same arrays.
#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "io/numpy_files.hpp"
#include "io/streams.hpp"
#include "records/samples.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using namespace samples;
using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

KILN_DEVICE_SUITE(Structured);
class StructuredFormat : public CpuTest {};

std::string file_of(const std::string& type, const std::string& shape = "(0,)",
                    const std::string& data = "") {
  const std::string text =
      fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", type, shape);
  return "\x93NUMPY\1\0"s + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) +
         text + data;
}

TEST_P(Structured, SavesNumPysBytesWhateverThePaddingHolds) {
  std::vector<Body> host = {body(1), body(2)};
  std::memset(reinterpret_cast<char*>(host.data()) + 1, 0xee, 3);
  EXPECT_EQ(saved(from_host(host)), numpy::aligned_bodies);
}

TEST_P(Structured, LoadsAnyLayoutAndByteOrder) {
  EXPECT_THAT(loaded<Body>(numpy::aligned_bodies).to_vector(), ElementsAre(body(1), body(2)));
  EXPECT_THAT(loaded<Body>(numpy::packed_bodies).to_vector(), ElementsAre(body(1), body(2)));
}

TEST_P(Structured, LoadsWithoutAType) {
  const AnyArray packed = loaded(numpy::packed_bodies);
  EXPECT_EQ(itemsize(packed.dtype()), 51);
  EXPECT_THAT(field(field(packed, "core"), "x") * 2, HasValues<float>({2, 4}));
  KILN_EXPECT_ERROR(packed.as<Body>(), TypeError, "load<T> can convert a file's layout");
  EXPECT_THAT(loaded(numpy::aligned_bodies).to_vector<Body>(), ElementsAre(body(1), body(2)));
}

TEST_F(StructuredFormat, ALoadedFileIsSavedAsItWas) {
  EXPECT_EQ(saved(loaded(numpy::aligned_bodies)), numpy::aligned_bodies);
  EXPECT_EQ(saved(loaded(numpy::greek_name)), numpy::greek_name);
}

TEST_F(StructuredFormat, NamesMayHoldAnything) {
  const AnyArray odd = loaded(numpy::odd_names);
  EXPECT_THAT(field_names(odd.dtype()), ElementsAre("é", "it's\\\"", "\t"));
  EXPECT_EQ(loaded(saved(odd)).dtype(), odd.dtype());
  EXPECT_THAT(field_names(loaded(file_of(R"([(u'\u20ac\U0001f600', '|u1')])")).dtype()),
              ElementsAre("€😀"));
}

TEST_F(StructuredFormat, FieldsAreMatchedByName) {
  const std::string file =
      file_of("[('count', '<i2'), ('', '|V2'), ('weight', '<f4'), ('tag', '|u1')]", "(2,)",
              "\5\0xx\0\0\x80?\1\6\0xx\0\0\0@\2"s);
  EXPECT_THAT(loaded<Packed>(file).to_vector(), ElementsAre(Packed{1, 1, 5}, Packed{2, 2, 6}));
}

TEST_F(StructuredFormat, TypedLoadingNamesTheFieldThatDiffers) {
  const auto load_with = [](const std::string& rest) {
    loaded<Particle>(file_of("[('x', '<f4'), ('v', '<f4')" + rest + "]"));
  };
  KILN_EXPECT_ERROR(
      load_with(""), TypeError,
      "holds {x: float32, v: float32}, not samples::Particle; it lacks the field 'id'");
  KILN_EXPECT_ERROR(load_with(", ('id', '<u4')"), TypeError, "'id' is uint32, not int32");
  KILN_EXPECT_ERROR(load_with(", ('id', '<i4', (1,))"), TypeError, "'id' has shape (1,), not ()");
  KILN_EXPECT_ERROR(load_with(", ('id', '<i4'), ('m', '<i4')"), TypeError, "extra field 'm'");
  KILN_EXPECT_ERROR(loaded<float>(numpy::greek_name), TypeError, "take a field by its name");
  KILN_EXPECT_ERROR(loaded<Undescribed>(numpy::greek_name), TypeError, "KILN_STRUCT");
  KILN_EXPECT_ERROR(loaded<Particle>(file_of("'<f4'")), TypeError, "holds float32, not samples");
}

TEST_F(StructuredFormat, AnUndescribedStructIsRawBytes) {
  const std::string file = saved(from_host(std::vector<Undescribed>{{1.5, 'a'}}));
  EXPECT_THAT(file, HasSubstr("'descr': '|V8'"));
  EXPECT_EQ(loaded<Undescribed>(file).item(), (Undescribed{1.5, 'a'}));
  EXPECT_THROW(loaded<Undescribed>(file_of("'|V7'")), TypeError);
}

struct Tagged {
  std::int32_t tag;
  Bits bits;
};
KILN_STRUCT(Tagged, tag, bits);

TEST_F(StructuredFormat, RefusesUnions) {
  KILN_EXPECT_ERROR(saved(empty<Mixed>({1})), TypeError,
                    "save: .npy files have no unions, such as variant<int32, float32>");
  KILN_EXPECT_ERROR(saved(empty<std::optional<float>>({1})), TypeError, "no unions");
  KILN_EXPECT_ERROR(saved(empty<Tagged>({1})), TypeError, "such as samples::Bits");
  KILN_EXPECT_ERROR(loaded<Mixed>(file_of("'|V8'")), TypeError, "load: .npy files have no unions");
}

TEST_F(StructuredFormat, RefusesMalformedFields) {
  KILN_EXPECT_ERROR(loaded(file_of("[]")), FormatError, "have no bytes");
  KILN_EXPECT_ERROR(loaded(file_of("'|V0'")), FormatError, "unsupported type");
  KILN_EXPECT_ERROR(loaded(file_of("[('a', '|u1'), ('a', '|u1')]")), FormatError, "repeat");
  KILN_EXPECT_ERROR(loaded(file_of("[('', '<f4')]")), FormatError, "without a name");
  KILN_EXPECT_ERROR(loaded(file_of("[('a',)]")), FormatError, "expected a string");
  KILN_EXPECT_ERROR(loaded(file_of(R"([('\u12', '|u1')])")), FormatError, "a character's code");
  KILN_EXPECT_ERROR(loaded(file_of("[('a', '<f8', (65536, 0, 4294967296, 4294967296))]")),
                    FormatError, "too large");
  std::string deep;
  for (int depth = 0; depth < 1000; ++depth) deep += "[('a', ";
  KILN_EXPECT_ERROR(loaded(file_of(deep)), FormatError, "nest over 32 deep");
}

TEST_F(StructuredFormat, AHugeElementCostsNothingUntilItsDataArrives) {
  const std::string huge = "[('a', [('b', '|b1'), ('c', '|u1')], (1000000000,))]";
  EXPECT_EQ(field(loaded(file_of(huge)), "a").shape(), (Shape{0, 1'000'000'000}));
  KILN_EXPECT_ERROR(loaded(file_of(huge, "(1000,)", "abc")), FormatError,
                    "needs 2000000000000 bytes, and 3 remain");
}

TEST_P(Structured, PrintsAsNumPyDoes) {
  EXPECT_EQ(text(from_host(particles(8), {2, 4})),
            "[[(0. , 10., 100) (0.5,  9., 101) (1. ,  8., 102) (1.5,  7., 103)]\n"
            " [(2. ,  6., 104) (2.5,  5., 105) (3. ,  4., 106) (3.5,  3., 107)]]");
  EXPECT_EQ(text(from_host(particles(2000))),
            "[(0.000e+00,    10.,  100) (5.000e-01,     9.,  101)\n"
            " (1.000e+00,     8.,  102) ... (9.985e+02, -1987., 2097)\n"
            " (9.990e+02, -1988., 2098) (9.995e+02, -1989., 2099)]");
}

TEST_F(StructuredFormat, PrintsNestedMembersAsNumPyDoes) {
  const Array<Body> bodies = from_host(std::vector{body(1), body(2)});
  EXPECT_EQ(
      text(bodies),
      "[(False, (1., 2., 1), [[ 1,  1,  2], [ 3,  4, -1]], [1.+1.j, 2.-1.j], 1099511627777, 700)\n"
      " ( True, (2., 4., 2), [[ 2,  1,  2], [ 3,  4, -2]], [2.+1.j, 2.-2.j], 1099511627778,   1)]");
  EXPECT_EQ(
      text(bodies(1)),
      "(True, (2.0, 4.0, 2), [[ 2,  1,  2], [ 3,  4, -2]], [2.+1.j, 2.-2.j], 1099511627778, 1)");
  EXPECT_EQ(text(loaded(file_of("[('a', [('b', '|b1')], (2,))]", "()", "\1\0"s))),
            "([( True,), (False,)],)");
  EXPECT_EQ(text(loaded(file_of("'|V2'", "(1,)", "\0\xab"s))), R"([b'\x00\xAB'])");

  std::vector<std::array<std::int16_t, 1001>> wide(1);
  std::iota(wide[0].begin(), wide[0].end(), 0);
  EXPECT_EQ(text(from_host(wide)), "[([   0,    1,    2, ...,  998,  999, 1000],)]");
}

TEST_F(StructuredFormat, PrintsWhatUnionsHold) {
  EXPECT_EQ(text(from_host(std::vector<Mixed>{1, 2.5F, -30, 4.F})), "[  1 2.5 -30 4. ]");
  EXPECT_EQ(text(from_host(std::vector<std::optional<int>>{7, {}})), "[   7 None]");
  EXPECT_EQ(text(from_host(std::vector<std::variant<std::monostate, bool>>{{}, true})),
            "[   ()  True]");
  EXPECT_EQ(text(from_host(std::vector<Mixed>{2.F}, {})), "2.0");
}

}  // namespace
}  // namespace kiln::test
