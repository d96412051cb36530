// Reading by arrays of indices and by masks. Literal expectations are NumPy's.
#include "indexing/reference.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Gather);
using GatherForms = CpuTest;

struct Pair {
  double weight;
  std::int8_t tag;
};

TEST_P(Gather, FusesWithItsIndicesAndItsReaders) {
  const auto table = counting({100}), indices = counting({37});
  const LaunchCounter launches;
  EXPECT_THAT((table * 3)(indices * 2 - 10) + 1,
              IsTabulated({37}, [](const Shape& i) { return (2 * i[0] + 90) % 100 * 3 + 1; }));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Gather, FusesIntoAReduction) {
  const auto rows = counting({5, 40}), indices = ints({4, 0, -4});
  const LaunchCounter launches;
  EXPECT_THAT(sum(rows(indices), 1), HasValues<std::int64_t>({7180, 780, 2380}));
  EXPECT_EQ(launches.count(), 1);
}

TEST_P(Gather, AnIndexOutOfRangeSpoilsOnlyWhatDependsOnIt) {
  auto table = counting({4});
  const auto bad = table(ints({1, 1000000000, 2})) + 1;
  const auto good = table(ints({1, -4, 2})) + 1;
  table.fill(7);
  EXPECT_THAT(good, HasValues<int>({2, 1, 3}));
  KILN_EXPECT_ERROR(bad.to_vector(), IndexError,
                    "1000000000 is out of range for axis 0, of extent 4");
  KILN_EXPECT_ERROR((bad + 1).to_vector(), IndexError, "1000000000");
  KILN_EXPECT_ERROR(table(slice(3)).assign(bad), IndexError, "1000000000");
  EXPECT_THAT(table, HasValues<int>({7, 7, 7, 7}));
}

TEST_P(Gather, AMaskPicksInRowMajorOrder) {
  const auto a = counting({3, 4});
  EXPECT_THAT(a(a % 5 == 1), IsArray<int>({3}, {1, 6, 11}));
  EXPECT_THAT(a(array<bool>({true, false, true})),
              IsArray<int>({2, 4}, {0, 1, 2, 3, 8, 9, 10, 11}));
}

TEST_P(Gather, FromWrappedMemoryAtAnOddAddress) {
  alignas(8) std::array<std::uint8_t, 7> bytes = {0, 1, 2, 3, 4, 5, 6};
  const auto words = reinterpret<std::uint16_t>(wrap_host(std::span(bytes).subspan(1), {6}));
  EXPECT_THAT(words(ints({2, 0})), HasValues<std::uint16_t>({0x0605, 0x0201}));
}

TEST_F(GatherForms, IndexAxesGoWhereNumPyPutsThem) {
  const auto a = counting({2, 3, 4}), i = ints({1, 0}), j = ints({3, -1});
  EXPECT_THAT(a(slice(), i, j), IsArray<int>({2, 2}, {7, 3, 19, 15}));
  EXPECT_THAT(a(i, slice(), j), IsArray<int>({2, 3}, {15, 19, 23, 3, 7, 11}));
  EXPECT_THAT(a(1, slice(), i), IsArray<int>({2, 3}, {13, 17, 21, 12, 16, 20}));
  EXPECT_THAT(a(slice(), 1, i), IsArray<int>({2, 2}, {5, 4, 17, 16}));
  EXPECT_THAT(a(0, i(slice(), newaxis), i), IsArray<int>({2, 2}, {5, 4, 1, 0}));
  EXPECT_EQ(a(ellipsis, i).shape(), (Shape{2, 3, 2}));
  EXPECT_EQ(a(newaxis, i, newaxis).shape(), (Shape{1, 2, 1, 3, 4}));
  EXPECT_THAT(a(slice({}, {}, -1), 2, j(0)), IsArray<int>({2}, {23, 11}));
}

TEST_F(GatherForms, MasksCoverAnyRunOfAxes) {
  const auto a = counting({2, 3, 2});
  const auto mask = array<bool>({{true, false}, {false, true}, {true, true}});
  EXPECT_THAT(a(slice(), mask), IsArray<int>({2, 4}, {0, 3, 4, 5, 6, 9, 10, 11}));
  EXPECT_THAT(permute_dims(a, {1, 0, 2})(mask), IsArray<int>({4, 2}, {0, 1, 8, 9, 4, 5, 10, 11}));
  EXPECT_THAT(a(ints({1, 0, 0, 1}), mask), IsArray<int>({4}, {6, 3, 4, 11}));
  EXPECT_EQ(a(full({}, true)).shape(), (Shape{1, 2, 3, 2}));
  EXPECT_EQ(a(full({}, false)).shape(), (Shape{0, 2, 3, 2}));
}

TEST_F(GatherForms, TakeAndTakeAlongAxis) {
  const auto a = counting({2, 3});
  EXPECT_THAT(take(transpose(a), ints({1, -1})), IsArray<int>({2}, {3, 5}));
  EXPECT_THAT(take(a, array<int>({{2, 0}}), 1), IsArray<int>({2, 1, 2}, {2, 0, 5, 3}));
  EXPECT_THAT(take(a, ints({1}), 0), IsArray<int>({1, 3}, {3, 4, 5}));
  EXPECT_THAT(take_along_axis(a, array<int>({{2}, {-2}})), IsArray<int>({2, 1}, {2, 4}));
  EXPECT_THAT(take_along_axis(a, array<int>({{1, 0, 1}}), 0), IsArray<int>({1, 3}, {3, 1, 5}));
  EXPECT_EQ(take(a, zeros<int>({0}), 1).shape(), (Shape{2, 0}));
}

TEST_F(GatherForms, AnArrayThatIsMovedInMayBeItsOwnIndices) {
  auto parents = ints({1, 2, 3, 3});
  parents = take(std::move(parents), parents);  // NOLINT(bugprone-use-after-move)
  EXPECT_THAT(parents, HasValues<int>({2, 3, 3, 3}));
  parents = take_along_axis(std::move(parents), parents);  // NOLINT(bugprone-use-after-move)
  EXPECT_THAT(parents, HasValues<int>({3, 3, 3, 3}));
}

TEST_F(GatherForms, AnyIndexTypeAndAnyElementType) {
  const auto a = counting({300});
  EXPECT_THAT(a(array<std::uint8_t>({255})), HasValues<int>({255}));
  EXPECT_THAT(a(array<std::int8_t>({-1})), HasValues<int>({299}));
  KILN_EXPECT_ERROR(a(array<std::uint64_t>({UINT64_MAX})).item(), IndexError,
                    "18446744073709551615");
  const auto i = ints({2, 1});
  EXPECT_THAT(astype<std::complex<double>>(a)(i), HasValues<std::complex<double>>({2., 1.}));
  EXPECT_THAT((a > 1)(i), HasValues<bool>({true, false}));
  EXPECT_THAT(astype<float16>(a)(i), IsCloseTo({2, 1}));
  const Pair picked = from_host(std::vector<Pair>{{.5, 1}, {1.5, 2}, {2.5, 3}})(i).to_vector()[0];
  EXPECT_EQ(picked.weight, 2.5);
  EXPECT_EQ(picked.tag, 3);
  const auto odd = reinterpret<std::uint16_t>(arange<std::uint8_t>(7)(slice(1, {})));
  EXPECT_THAT(odd(i), HasValues<std::uint16_t>({0x0605, 0x0403}));
}

TEST_F(GatherForms, VeryWideElementsMoveAsWords) {
  using Page = std::array<int, 3000>;
  auto pages = reinterpret<Page>(counting({3, 3000}), {3});
  const auto last_words = [](const Array<Page>& all) {
    return reinterpret<int>(all)(slice(2999, {}, 3000));
  };
  EXPECT_THAT(last_words(concat({pages(ints({2})), roll(pages, 1)})),
              HasValues<int>({8999, 8999, 2999, 5999}));
  pages(ints({2, 0})) = pages(slice(2));
  EXPECT_THAT(last_words(pages), HasValues<int>({5999, 5999, 2999}));
}

TEST_F(GatherForms, IsACopy) {
  auto a = counting({3});
  auto picked = a(ints({0, 1}));
  picked += 10;
  a.fill(5);
  EXPECT_THAT(picked, HasValues<int>({10, 11}));
  const auto spoil = [](Array<int> own) { own.fill(0); };
  spoil(a(ints({0})));
  EXPECT_THAT(a, HasValues<int>({5, 5, 5}));
}

TEST_F(GatherForms, RepeatedPermutingCompilesAFewKernels) {
  auto a = counting({50});
  const auto next = (counting({50}) + 1) % 50;
  const CompilationCounter compilations;
  for (int step = 0; step < 1003; ++step) a = a(next) + 1;
  EXPECT_THAT(a, IsTabulated({50}, [](const Shape& i) { return (i[0] + 3) % 50 + 1003; }));
  EXPECT_LE(compilations.count(), 8);
}

TEST_F(GatherForms, AMaskMayHaveAnExtentOfZero) {
  auto a = counting({2, 3});
  EXPECT_EQ(a(ones<bool>({0})).shape(), (Shape{0, 3}));
  EXPECT_EQ(a(ones<bool>({2, 0})).shape(), (Shape{0}));
  a(ones<bool>({0, 3})) = 9;
  EXPECT_THAT(a, HasValues<int>({0, 1, 2, 3, 4, 5}));
  KILN_EXPECT_ERROR(a(ones<bool>({0, 2})), IndexError, "the mask has shape (0, 2)");
}

TEST_F(GatherForms, AnEmptyResultStillChecksItsIndices) {
  auto a = zeros<int>({3, 0});
  EXPECT_EQ(a(ints({2, -3})).shape(), (Shape{2, 0}));
  EXPECT_EQ(take(a, ints({2}), 0).shape(), (Shape{1, 0}));
  KILN_EXPECT_ERROR(a(ints({0, 5})), IndexError, "5 is out of range for axis 0");
  KILN_EXPECT_ERROR(take(a, ints({-4}), 0), IndexError, "-4 is out of range for axis 0");
  KILN_EXPECT_ERROR(scatter_add(a, ints({3}), 1), IndexError, "3 is out of range for axis 0");
}

TEST_F(GatherForms, BadIndicesAreRefusedAtTheCall) {
  const auto a = counting({2, 3});
  KILN_EXPECT_ERROR(a(ones<bool>({3})), IndexError, "the mask has shape (3,)");
  KILN_EXPECT_ERROR(a(AnyArray(ones<float>({1}))), IndexError, "integers, not float32");
  KILN_EXPECT_ERROR(a(ints({0, 1}), ints({0, 1, 2})), ShapeError, "do not broadcast");
  KILN_EXPECT_ERROR(a(0, 0, ints({0})), IndexError, "too many");
  KILN_EXPECT_ERROR(zeros<int>({0})(ints({0})), IndexError, "axis 0 is empty");
  KILN_EXPECT_ERROR(take_along_axis(a, ints({0})), ShapeError, "need 2 axes");
  KILN_EXPECT_ERROR(a(Array<int>()), ValueError, "default-constructed");
}

}  // namespace
}  // namespace kiln::test
