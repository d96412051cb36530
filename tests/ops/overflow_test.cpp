// Every function that can make a shape refuses one whose size overflows, and allocates nothing.
#include <functional>
#include <tuple>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ThrowsMessage;

constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;
/// As many bytes still fit in an int64, and twice as many do not.
constexpr std::int64_t half = std::int64_t{1} << 62;

class Overflow : public CpuTest {
 protected:
  void expect_refusal(const std::string& name, const std::function<void()>& call) const {
    const AllocatedBytesCounter bytes;
    EXPECT_THAT(call, ThrowsMessage<Error>(
                          ContainsRegex("^" + name +
                                        ".*(too (large|many|long)|overflow|cannot (be|have)|be "
                                        "small|spans more|no memory holds)")));
    EXPECT_LT(bytes.count(), 4096) << name;
  }

  /// A view, which owns one element.
  template <class T = std::uint8_t>
  static Array<T> repeated(const Shape& shape) {
    return broadcast_to(ones<T>({}), shape);
  }

  const Shape square{two_to_32, two_to_32};
  const Array<float> four = array<float>({1, 2, 3, 4});
  const Array<std::uint8_t> longest = repeated({half});
  const Array<float> row = repeated<float>({two_to_32});
  const Array<float> column = repeated<float>({two_to_32, 1});
};

#define KILN_EXPECT_REFUSAL(name, call)  \
  {                                      \
    SCOPED_TRACE(#call);                 \
    expect_refusal(name, [&] { call; }); \
  }

TEST_F(Overflow, InNewArrays) {
  KILN_EXPECT_REFUSAL("empty", empty<bool>(square));
  KILN_EXPECT_REFUSAL("zeros", zeros<float>({half}));
  KILN_EXPECT_REFUSAL("ones", ones<bool>({0, half, 2}));
  KILN_EXPECT_REFUSAL("full", full(square, 1));
  KILN_EXPECT_REFUSAL("zeros_like", zeros_like<double>(longest));
  KILN_EXPECT_REFUSAL("empty_like", empty_like(four, square));
  KILN_EXPECT_REFUSAL("eye", eye<bool>(two_to_32));
  KILN_EXPECT_REFUSAL("arange", arange<std::int64_t>(INT64_MIN, INT64_MAX));
  KILN_EXPECT_REFUSAL("arange", arange<double>(-1e308, 1e308, 1e-300));
  KILN_EXPECT_REFUSAL("linspace", linspace<float>(0, 1, half));
  KILN_EXPECT_REFUSAL("from_host", from_host(std::vector<float>(), square));
  KILN_EXPECT_REFUSAL("from_bytes", from_bytes({}, square, DType::uint8));
  KILN_EXPECT_REFUSAL("fftfreq", fft::fftfreq<float>(half));
  KILN_EXPECT_REFUSAL("rfftfreq", fft::rfftfreq<float>(INT64_MAX));
  Rng random(1);
  KILN_EXPECT_REFUSAL("uniform", random.uniform<float>(square));
  KILN_EXPECT_REFUSAL("normal", random.normal<float>(square));
  KILN_EXPECT_REFUSAL("integers", random.integers<int>(square, 0, 5));
  KILN_EXPECT_REFUSAL("bits", random.bits<std::uint32_t>({half}));
  KILN_EXPECT_REFUSAL("permutation", random.permutation(half));
}

TEST_F(Overflow, InViewsAndBroadcasts) {
  KILN_EXPECT_REFUSAL("broadcast_to", broadcast_to(row, square));
  KILN_EXPECT_REFUSAL("broadcast_arrays", broadcast_arrays({row, column}));
  KILN_EXPECT_REFUSAL("meshgrid", meshgrid({row, row}));
  KILN_EXPECT_REFUSAL("reshape", reshape(zeros<float>({0}), square));
  KILN_EXPECT_REFUSAL("reshape", reshape(four, {half + 1, 4}));
  KILN_EXPECT_REFUSAL("reshape", reshape(four, {two_to_32, two_to_32, -1}));
  KILN_EXPECT_REFUSAL("reinterpret", reinterpret<float>(four, {half + 1, 4}));
  KILN_EXPECT_REFUSAL("sliding_window_view", sliding_window_view(longest, two_to_32));
  KILN_EXPECT_REFUSAL("add", row + column);
  KILN_EXPECT_REFUSAL("multiply", longest * 0.5);
  KILN_EXPECT_REFUSAL("where", where(row > 0, column, 0));
  KILN_EXPECT_REFUSAL("isclose", isclose(row, column));
  KILN_EXPECT_REFUSAL("astype", astype<float>(longest));
  KILN_EXPECT_REFUSAL("map",
                      map([](Value<float> x, Value<float> y) { return x + y; }, row, column));
}

TEST_F(Overflow, InJoinsRepeatsAndGathers) {
  KILN_EXPECT_REFUSAL("tile", tile(four, half));
  KILN_EXPECT_REFUSAL("tile", tile(four, square));
  KILN_EXPECT_REFUSAL("repeat", repeat(four, half));
  KILN_EXPECT_REFUSAL("repeat", repeat(four, half / 4));
  KILN_EXPECT_REFUSAL("repeat", repeat(four, array<std::int64_t>({half, half, half, half})));
  KILN_EXPECT_REFUSAL("concat", concat({longest, longest}));
  KILN_EXPECT_REFUSAL("concat", concat({longest, longest, longest, longest}));
  KILN_EXPECT_REFUSAL("concat", concat({longest, longest, longest, longest}, {}));
  KILN_EXPECT_REFUSAL("stack", stack({longest, longest, longest, longest}));
  KILN_EXPECT_REFUSAL("pad", pad(four, INT64_MAX));
  KILN_EXPECT_REFUSAL("pad", pad(four, half / 4, PadMode::wrap));
  KILN_EXPECT_REFUSAL("concat", diff(longest, 0, 1, {.prepend = longest, .append = longest}));
  const auto positions = repeated<int>({two_to_32});
  KILN_EXPECT_REFUSAL("take", take(column(slice(2)) + row, positions, 0));
  KILN_EXPECT_REFUSAL("index", repeated({2, 2})(positions, positions(slice(), newaxis)));
  KILN_EXPECT_REFUSAL("take_along_axis", take_along_axis(column, positions(newaxis), 1));
}

TEST_F(Overflow, WhereResultsAreWiderThanOperands) {
  const auto tall = repeated({half, 1});
  KILN_EXPECT_REFUSAL("sum", sum(tall, 1));
  KILN_EXPECT_REFUSAL("mean", mean(tall, 1));
  KILN_EXPECT_REFUSAL("argmax", argmax(tall, 1));
  KILN_EXPECT_REFUSAL("count_nonzero", count_nonzero(tall, 1));
  KILN_EXPECT_REFUSAL("median", median(tall, 1));
  KILN_EXPECT_REFUSAL("cumulative_sum", cumulative_sum(longest));
  KILN_EXPECT_REFUSAL("cumulative_sum",
                      cumulative_sum<std::uint8_t>(tall, 1, {.include_initial = true}));
  KILN_EXPECT_REFUSAL("cumulative_sum", cumulative_sum<std::uint8_t>(repeated({INT64_MAX}), 0,
                                                                     {.include_initial = true}));
  KILN_EXPECT_REFUSAL("argsort", argsort(longest));
  KILN_EXPECT_REFUSAL("top_k", top_k(tall, 1));
  KILN_EXPECT_REFUSAL("searchsorted", searchsorted(repeated({2}), longest));
  KILN_EXPECT_REFUSAL("quantile", quantile(repeated<double>({half / 8, 1}), {0.1, 0.2, 0.3}, 1));
  KILN_EXPECT_REFUSAL("bincount", bincount(array<int>({1}), {.minlength = half}));
  KILN_EXPECT_REFUSAL("bincount", bincount(array<std::int64_t>({INT64_MAX})));
  KILN_EXPECT_REFUSAL("histogram", histogram(four, Bins(INT64_MAX, 0, 1)));
}

TEST_F(Overflow, InTheStepsThatLeadToAResult) {
  KILN_EXPECT_REFUSAL("array", isin(longest, ones<std::uint8_t>({2})));
  KILN_EXPECT_REFUSAL("array", tril(repeated({half, 1})));
}

TEST_F(Overflow, InProductsAndTransforms) {
  KILN_EXPECT_REFUSAL("outer", linalg::outer(row, row));
  KILN_EXPECT_REFUSAL("matmul", matmul(column, row(newaxis)));
  KILN_EXPECT_REFUSAL("tensordot", tensordot(row, row, 0));
  KILN_EXPECT_REFUSAL("vecdot", vecdot(column, column(slice(), newaxis)));
  KILN_EXPECT_REFUSAL("einsum", einsum("i,j->ij", row, row));
  KILN_EXPECT_REFUSAL("qr", linalg::qr(column, {.mode = linalg::QrMode::complete}));
  KILN_EXPECT_REFUSAL("svd", linalg::svd(column));
  KILN_EXPECT_REFUSAL("fft", fft::fft(four, {.n = half}));
  KILN_EXPECT_REFUSAL("irfft", fft::irfft(four, {.n = INT64_MAX}));
  KILN_EXPECT_REFUSAL("fftn", fft::fftn(reshape(four, {2, 2}), {.s = square}));
  const auto index = array<int>({0});
  KILN_EXPECT_REFUSAL("from_triplets",
                      CsrMatrix<float>::from_triplets({half, 1}, index, index, four(slice(1))));
}

TEST_F(Overflow, InMemory) {
  auto grown = four.copy();
  KILN_EXPECT_REFUSAL("resize", grown.resize(square));
  KILN_EXPECT_REFUSAL("reserve", grown.reserve(half));
  KILN_EXPECT_REFUSAL("append", grown.append(repeated<float>({INT64_MAX / 4})));
  EXPECT_THAT(grown, HasValues<float>({1, 2, 3, 4}));
  std::vector<float> host(4);
  KILN_EXPECT_REFUSAL("wrap", wrap(four.device_ptr(), square));
  KILN_EXPECT_REFUSAL("wrap", wrap(four.device_ptr(), {5}, {.strides = {half}}));
  KILN_EXPECT_REFUSAL("wrap", wrap(four.device_ptr(), {2, 2}, {.strides = {half, -half}}));
  KILN_EXPECT_REFUSAL("wrap_host", wrap_host(host, {half + 1, 4}));
  KILN_EXPECT_REFUSAL("host_view", host_view(host.data(), {2}, {INT64_MIN}));
  KILN_EXPECT_REFUSAL("allocate", std::ignore = allocate<double>(half));
}

TEST_F(Overflow, DoesNotHappenInHugeSteps) {
  EXPECT_THAT(four(slice({}, {}, INT64_MAX)) + 0, HasValues<float>({1}));
  EXPECT_THAT(four(slice(INT64_MAX, INT64_MIN, INT64_MIN)) + 0, HasValues<float>({4}));
  EXPECT_THAT(roll(four, INT64_MAX), HasValues<float>({2, 3, 4, 1}));
  EXPECT_THAT(eye<float>(1, 2, INT64_MIN), HasValues<float>({0, 0}));
  EXPECT_THAT(tril(reshape(four, {2, 2}), INT64_MAX), HasValues<float>({1, 2, 3, 4}));
  EXPECT_EQ(linalg::diagonal(reshape(four, {2, 2}), INT64_MIN).size(), 0);
  EXPECT_EQ(longest(-1).item(), 1);
  EXPECT_THROW(eval(longest + 1), OutOfMemory);
  EXPECT_THROW(eval(repeated({INT64_MAX}) + 1), OutOfMemory);
  EXPECT_THROW(sort(longest), OutOfMemory);
}

}  // namespace
}  // namespace kiln::test
