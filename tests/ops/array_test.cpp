// An array's members, its evaluation, and a tour of the API as the manual spells it.
#include <cmath>
#include <sstream>
#include <utility>

#include "support/support.hpp"

namespace kiln::test {
namespace {

KILN_DEVICE_SUITE(Arrays);
class ArrayHandles : public CpuTest {};

TEST_P(Arrays, DescribeThemselves) {
  const auto a = transpose(zeros<float>({2, 3}));
  EXPECT_EQ(a.shape(), (Shape{3, 2}));
  EXPECT_EQ(a.shape()[0], 3);
  EXPECT_EQ(a.ndim(), 2);
  EXPECT_EQ(a.size(), 6);
  EXPECT_EQ(a.nbytes(), 24);
  EXPECT_EQ(a.dtype(), DType::float32);
  EXPECT_EQ(a.strides(), (Strides{4, 12}));
  EXPECT_EQ(a.device().id(), GetParam());
}

TEST_P(Arrays, Tour) {
  const Array<float> a = array<float>({{1, 2, 3}, {4, 5, 6}});
  const Array<float> b = from_host(std::vector<float>{6, 5, 4, 3, 2, 1}, {2, 3});
  Array<float> c = where(a > 2, exp(a) * 0.5, -b);
  const Array<double> d = astype<double>(a);
  eval(c, d);
  EXPECT_THAT(
      c, IsCloseTo({-6, -5, std::exp(3) / 2, std::exp(4) / 2, std::exp(5) / 2, std::exp(6) / 2}));
  EXPECT_THAT(d, HasValues<double>({1, 2, 3, 4, 5, 6}));
  EXPECT_THAT(where((a > 1) & (a < 5), 1.F, 0.F), HasValues<float>({0, 1, 1, 1, 0, 0}));
  EXPECT_THAT(floor_divide(arange<std::int64_t>(5), 3), HasValues<std::int64_t>({0, 0, 0, 1, 1}));
  EXPECT_THAT(stddev(a, 0, {.correction = 1}), IsCloseTo(std::vector(3, std::sqrt(4.5))));

  c = a + b;
  c(slice(), 0) = 1.5;
  c(0) = b(1);
  c += b;
  EXPECT_EQ(c.to_vector(), (std::vector<float>{9, 7, 5, 4.5, 9, 8}));
  EXPECT_EQ(sum(a).item(), 21);
  std::ostringstream text;
  text << a;
  EXPECT_EQ(text.str(), "[[1. 2. 3.]\n [4. 5. 6.]]");
}

TEST_F(ArrayHandles, ItemNeedsExactlyOneElement) {
  EXPECT_EQ(array<int>({{7}}).item(), 7);
  EXPECT_EQ(AnyArray(array(0.5)).item<double>(), 0.5);
  KILN_EXPECT_ERROR(ones<int>({2}).item(), ValueError,
                    "item: an array of shape (2,) has 2 elements");
  KILN_EXPECT_ERROR(ones<int>({0}).item(), ValueError, "has 0 elements");
}

TEST_F(ArrayHandles, OneBoolIsACondition) {
  const auto a = array<int>({1, 2});
  EXPECT_TRUE(static_cast<bool>(any(a > 1)));
  EXPECT_FALSE(static_cast<bool>(all(AnyArray(a) > 1)));
  KILN_EXPECT_ERROR(static_cast<void>(static_cast<bool>(a > 1)), ValueError, "reduce it first");
}

TEST_F(ArrayHandles, AnUnboundArrayIsAnError) {
  Array<float> none;
  const auto one = ones<float>({1});
  KILN_EXPECT_ERROR(none.shape(), ValueError,
                    "shape: the array is default-constructed or moved from");
  KILN_EXPECT_ERROR(none.to_vector(), ValueError, "to_vector: the array is");
  KILN_EXPECT_ERROR(none.copy(), ValueError, "copy: the array is");
  KILN_EXPECT_ERROR(none.fill(0), ValueError, "fill: the array is");
  KILN_EXPECT_ERROR(none(0), ValueError, "index: the array is");
  KILN_EXPECT_ERROR(one(0) = none, ValueError, "assign: the array is");
  KILN_EXPECT_ERROR(one + none, ValueError, "add: the array is");
  KILN_EXPECT_ERROR(sum(none), ValueError, "sum: the array is");
  KILN_EXPECT_ERROR(transpose(none), ValueError, "transpose: the array is");
  KILN_EXPECT_ERROR(zeros_like(none), ValueError, "zeros_like: the array is");
  KILN_EXPECT_ERROR(eval(one, none), ValueError, "eval: the array is");
  KILN_EXPECT_ERROR(synchronize(none), ValueError, "synchronize: the array is");
  none = one;
  EXPECT_EQ(none.item(), 1);
}

// A handle that outlived its call would make the scheduler store a value that nobody can read.
TEST_F(ArrayHandles, EveryKindOfFunctionTakesItsTemporary) {
  using Temporary = Array<float>&&;
  const std::vector<void (*)(Temporary)> uses = {
      [](Temporary x) { std::move(x) + 1; },
      [](Temporary x) { array(1.0) * std::move(x); },
      [](Temporary x) { pow(std::move(x), 2); },
      [](Temporary x) { sign(std::move(x)); },
      [](Temporary x) { imag(std::move(x)); },
      [](Temporary x) { where(true, 0, std::move(x)); },
      [](Temporary x) { clip(array(1.F), std::move(x)); },
      [](Temporary x) { var(std::move(x)); },
      [](Temporary x) { reshape(std::move(x), {1, 2}); },
      [](Temporary x) { astype<int>(std::move(x)); },
      [](Temporary x) { ones_like(std::move(x)); },
      [](Temporary x) { std::move(x)(0); },
      [](Temporary x) { std::move(x).copy(); },
      [](Temporary x) { zeros<float>({2}) = std::move(x); },
      [](Temporary x) { zeros<float>({2}) += std::move(x); },
  };
  for (std::size_t use = 0; use < uses.size(); ++use) {
    auto x = ones<float>({2});
    uses[use](std::move(x));
    EXPECT_FALSE(x.handle()) << use;  // NOLINT(bugprone-use-after-move)
  }
}

TEST_F(ArrayHandles, AFailedCallKeepsEvenAMovedOperand) {
  auto x = array<std::int8_t>({3, 4});
  EXPECT_THROW(x = std::move(x) + 300, ValueError);
  EXPECT_THROW(x = std::move(x) + ones<std::int8_t>({3}), ShapeError);
  EXPECT_THROW(x = max(std::move(x), 1), IndexError);
  EXPECT_THROW(x = reshape(std::move(x), {3}), ShapeError);
  EXPECT_THROW(x = std::move(x)(2), IndexError);
  x = std::move(x) * x;  // NOLINT(bugprone-use-after-move)
  EXPECT_THAT(x, HasValues<std::int8_t>({9, 16}));
}

TEST_P(Arrays, WorkStartsAtEval) {
  const auto a = array<float>({1, 2});
  const LaunchCounter launches;
  const auto b = a + 1;
  const AnyArray c = a * 2;
  EXPECT_THAT(explain(b, c), ::testing::HasSubstr("kernel"));
  synchronize();
  EXPECT_TRUE(a.is_ready());
  EXPECT_FALSE(b.is_ready() || c.is_ready());
  EXPECT_EQ(launches.count(), 0);
  eval(b, c);
  EXPECT_TRUE(b.is_ready() && c.is_ready());
  EXPECT_EQ(launches.count(), 1);
}

TEST_F(ArrayHandles, EvalAndSynchronizeTakeOtherForms) {
  const auto a = array<float>({1, 2});
  const std::vector lazy = {a + 1, a + 2, a + 3, a + 4, a + 5};
  EXPECT_EQ(explain(std::span(lazy).first(2)), explain(lazy[0], lazy[1]));
  eval();
  eval(std::span(lazy).first(1));
  eval({lazy[1], lazy[2]});
  eval(std::array{lazy[3](0)});
  EXPECT_FALSE(lazy[4].is_ready());
  synchronize(lazy[4]);
  for (const Array<float>& each : lazy) EXPECT_TRUE(each.is_ready());
}

TEST_F(ArrayHandles, ToSharesOrCopies) {
  const Device other = device("opencl:0");
  const auto a = array<int>({{1, 2}, {3, 4}});
  const auto moved = transpose(a).to(other);
  a.to(device("cpu"))(0) = 0;
  EXPECT_THAT(a, HasValues<int>({0, 0, 3, 4}));
  EXPECT_EQ(moved.device(), other);
  EXPECT_THAT(moved.to({.device = device("cpu")}), IsArray<int>({2, 2}, {1, 3, 2, 4}));
  EXPECT_EQ(moved.to({}).device(), other);
  EXPECT_THAT(zeros<int>({0, 2}).to(other), IsArray<int>({0, 2}, {}));
}

TEST_F(ArrayHandles, OperandsShareADevice) {
  auto here = ones<float>({2});
  const auto there = ones<float>({2}, device("opencl:0"));
  KILN_EXPECT_ERROR(there + here, DeviceError,
                    "add: operands are on opencl:0 and cpu; move one with .to(device)");
  KILN_EXPECT_ERROR(where(here, 1, there), DeviceError, "where: operands are on cpu and opencl:0");
  KILN_EXPECT_ERROR(here.assign(there), DeviceError, "assign: operands are on cpu and opencl:0");
  KILN_EXPECT_ERROR(array_equal(here, there), DeviceError, "array_equal: operands are on");
  EXPECT_THAT(here + there.to(here.device()), HasValues<float>({2, 2}));
}

}  // namespace
}  // namespace kiln::test
