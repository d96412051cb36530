// Every family of functions gives, at 32 axes, what the other tests show that it gives at a few.
#include <algorithm>
#include <functional>
#include <sstream>

#include "kiln/kiln.hpp"
#include "support/support.hpp"

namespace kiln::test {
namespace {

using Floats = Array<float>;

/// Gets a stack of two 3 × 3 matrices, whose axes are the first and the last two.
using Function = std::function<AnyArray(Floats&&)>;

class HighestRank : public DeviceTest {
 protected:
  /// A function that adds axes is given that many fewer.
  static void expect_agreement(const Function& function, int added_axes) {
    const std::vector<float> values{9, 1, 2, 1, 8, 3, 2, 3, 7, 6, -1, 0, -1, 5, 4, 0, 4, 11};
    Shape shape{2};
    while (std::ssize(shape) < 30 - added_axes) shape.push_back(1);
    shape.push_back(3);
    shape.push_back(3);
    const AnyArray expected = function(from_host(values, {2, 3, 3}, device("cpu")));
    EXPECT_THAT(function(from_host(values, shape)),
                IsCloseTo(numbers_of(expected), {.relative = 1e-4, .absolute = 1e-4}));
  }
};
KILN_ON_EVERY_DEVICE(HighestRank);

#define KILN_EXPECT_AGREEMENT_ADDING(axes, ...)                                                  \
  {                                                                                              \
    SCOPED_TRACE(#__VA_ARGS__);                                                                  \
    EXPECT_NO_THROW(expect_agreement([](Floats&& x) -> AnyArray { return __VA_ARGS__; }, axes)); \
  }
#define KILN_EXPECT_AGREEMENT(...) KILN_EXPECT_AGREEMENT_ADDING(0, __VA_ARGS__)

Array<int> pair_for(const Floats& x) { return array<int>({2, 0}, x.device()); }

TEST_P(HighestRank, ArithmeticAndReductions) {
  KILN_EXPECT_AGREEMENT(where(x > 2, exp(x / 9), matrix_transpose(flip(x))));
  KILN_EXPECT_AGREEMENT(sum(x, {0, -1}, keepdims) + var(x, -2, keepdims));
  KILN_EXPECT_AGREEMENT(argmax(x, -1) + count_nonzero(x) + argmin(x));
  KILN_EXPECT_AGREEMENT(softmax(x, -1) + nanmean(x, 0, keepdims) + logsumexp(x));
  KILN_EXPECT_AGREEMENT(map([](Value<float> a, Value<float> b) { return a * b; }, x, flip(x)));
  KILN_EXPECT_AGREEMENT(reduce([](auto a, auto b) { return a + b; }, 0.F, x, -1, keepdims));
  KILN_EXPECT_AGREEMENT(real(astype<std::complex<float>>(x)) + imag(x * std::complex<float>(0, 1)));
  KILN_EXPECT_AGREEMENT(reinterpret<std::uint8_t>(x));
  KILN_EXPECT_AGREEMENT(Rng(1).uniform<float>(x.shape(), x.device()));
}

TEST_P(HighestRank, ShapesAndIndices) {
  KILN_EXPECT_AGREEMENT(reshape(transpose(x), x.shape()));
  KILN_EXPECT_AGREEMENT(concat({x, x + 1}, -1));
  KILN_EXPECT_AGREEMENT_ADDING(1, stack({x, x + 1}, -1));
  KILN_EXPECT_AGREEMENT(unstack(x, -1)[1]);
  KILN_EXPECT_AGREEMENT(roll(x, {1, 2}, {0, -1}) + roll(x, 5) + tril(x));
  KILN_EXPECT_AGREEMENT(tile(x, {2, 2}));
  KILN_EXPECT_AGREEMENT(repeat(x, 2, -2));
  KILN_EXPECT_AGREEMENT(repeat(x, pair_for(x), 0));
  KILN_EXPECT_AGREEMENT(diff(x, -2));
  KILN_EXPECT_AGREEMENT_ADDING(1, sliding_window_view(x, 2, -1));
  KILN_EXPECT_AGREEMENT([&] {
    std::vector<PadWidths::Pair> widths(x.ndim(), {0, 0});
    widths.front() = widths.back() = {1, 1};
    return pad(x, widths) + pad(x, widths, PadMode::reflect);
  }());
  KILN_EXPECT_AGREEMENT(x(ellipsis, pair_for(x)));
  KILN_EXPECT_AGREEMENT(take(x, pair_for(x), -2));
  KILN_EXPECT_AGREEMENT(take_along_axis(x, argsort(x)));
  KILN_EXPECT_AGREEMENT(x(x > 3));
  KILN_EXPECT_AGREEMENT(nonzero(x).back());
}

TEST_P(HighestRank, WritesCopiesAndFiles) {
  KILN_EXPECT_AGREEMENT((x += matrix_transpose(flip(x)), x));
  KILN_EXPECT_AGREEMENT((x(x > 3) = 0, x(ellipsis, pair_for(x)) += 1, x));
  KILN_EXPECT_AGREEMENT([&] {
    Floats y = x.copy();
    put_along_axis(y, argmax(x, -1, keepdims), 0);
    scatter_add(y, pair_for(x), 1, -1);
    return y;
  }());
  KILN_EXPECT_AGREEMENT(transpose(x).to(device("cpu")));
  KILN_EXPECT_AGREEMENT([&] {
    std::stringstream file;
    save(file, transpose(x));
    return load(file);
  }());
  KILN_EXPECT_AGREEMENT([&] {
    std::ostringstream text;
    text << x;
    return array(std::ranges::count(text.str(), '.'));
  }());
  KILN_EXPECT_AGREEMENT([&] {
    const auto twice = kernel([](Work w, InOut<float> all) { all[w.global_id()] *= 2; });
    twice.launch({.groups = 18, .group_size = 1}, transpose(x));
    return x;
  }());
}

TEST_P(HighestRank, SortsAndScans) {
  KILN_EXPECT_AGREEMENT(sort(x, 0) + top_k(x, 1, -2).values);
  KILN_EXPECT_AGREEMENT(median(x, {0, -1}, keepdims));
  KILN_EXPECT_AGREEMENT(quantile(x, {0.25, 0.5}, -1));
  KILN_EXPECT_AGREEMENT(cumulative_sum(x, -2, {.include_initial = true}));
  KILN_EXPECT_AGREEMENT(unique_inverse(x).inverse_indices);
  KILN_EXPECT_AGREEMENT(searchsorted(arange<float>(5, x.device()), x) + isin(x, pair_for(x)));
  KILN_EXPECT_AGREEMENT(histogram(x, 4).counts);
  KILN_EXPECT_AGREEMENT(Rng(1).permutation(x, -1));
}

TEST_P(HighestRank, LinearAlgebraAndTransforms) {
  KILN_EXPECT_AGREEMENT(matmul(x, x) + linalg::matrix_power(x, 2) + linalg::cross(x, flip(x)));
  KILN_EXPECT_AGREEMENT(vecdot(x, x) + linalg::diagonal(x) + linalg::vector_norm(x, -1));
  KILN_EXPECT_AGREEMENT(tensordot(x, ones<float>({3, 2}, x.device()), 1));
  KILN_EXPECT_AGREEMENT(einsum("...ij,...jk->...ik", x, x));
  KILN_EXPECT_AGREEMENT(linalg::inv(x) + linalg::solve(x, flip(x)) + linalg::pinv(x));
  KILN_EXPECT_AGREEMENT(linalg::cholesky(x) + linalg::qr(x).r + linalg::lstsq(x, x).solution);
  KILN_EXPECT_AGREEMENT(linalg::eigvalsh(x) + linalg::svdvals(x));
  KILN_EXPECT_AGREEMENT(linalg::det(x) + linalg::trace(x) + linalg::matrix_norm(x));
  KILN_EXPECT_AGREEMENT(fft::fftshift(fft::fftn(x)));
  KILN_EXPECT_AGREEMENT(fft::irfft(fft::rfft(x), {.n = 3}));
}

TEST_P(HighestRank, AxesThatCannotBeMerged) {
  constexpr int bits = 20;
  Shape shape;
  for (int axis = 0; axis < 32; ++axis) shape.push_back(axis < bits ? 2 : 1);
  const auto x = reshape(arange<int>(1 << bits), shape);
  eval(x);
  // Reversing the axes reverses the bits of each position, and flipping an axis inverts its bit.
  const auto reversed = reshape(transpose(x), shape);
  Array<int> total = zeros<int>(shape);
  for (int axis = 0; axis < 8; ++axis) total = total + flip(reversed, axis);
  std::vector<int> expected(1 << bits);
  for (int position = 0; position < 1 << bits; ++position) {
    int mirrored = 0;
    for (int bit = 0; bit < bits; ++bit) mirrored = mirrored << 1 | (position >> bit & 1);
    for (int axis = 0; axis < 8; ++axis) expected[position] += mirrored ^ 1 << axis;
  }
  EXPECT_TRUE(total.to_vector() == expected);
}

TEST_P(HighestRank, NoAxisNeedBeOne) {
  Shape shape{0};
  while (shape.size() < 32) shape.push_back(2);
  const auto none = zeros<std::uint8_t>(shape);
  EXPECT_EQ(tile(none, {2, 2}).shape().back(), 4);
  EXPECT_EQ(repeat(none, 3, -1).shape().back(), 6);
  shape[0] = 2;
  const auto many = broadcast_to(array<std::uint8_t>({1, 2}), shape);
  EXPECT_THAT(reshape(flip(many) + many * 2, {-1})(slice(-2, {})), HasValues<std::uint8_t>({4, 5}));
  KILN_EXPECT_ERROR(repeat(many, 2, -1), ShapeError, "at most 32");
}

}  // namespace
}  // namespace kiln::test
