// einsum, tensordot and vecdot against a loop over every combination of indices.
#include <map>
#include <string>

#include "core/layout.hpp"
#include "kiln/creation.hpp"
#include "kiln/evaluation.hpp"
#include "kiln/products.hpp"
#include "linalg/reference.hpp"

namespace kiln::test {
namespace {

/// Every axis has a label, and one of extent 1 broadcasts.
Dense summed_by_loops(const std::vector<std::string>& inputs, const std::string& output,
                      const std::vector<AnyArray>& arrays) {
  const std::vector<Dense> operands(arrays.begin(), arrays.end());
  std::map<char, std::int64_t> extents;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    for (std::size_t axis = 0; axis < inputs[n].size(); ++axis) {
      std::int64_t& extent = extents.try_emplace(inputs[n][axis], 1).first->second;
      if (extent == 1) extent = operands[n].shape[axis];
    }
  }
  Dense result({}, {});
  for (const char label : output) result.shape.push_back(extents[label]);
  result.values.resize(element_count(result.shape));
  std::int64_t combinations = 1;
  for (const auto& [label, extent] : extents) combinations *= extent;
  for (std::int64_t combination = 0; combination < combinations; ++combination) {
    std::array<std::int64_t, 128> index{};
    std::int64_t rest = combination;
    for (const auto& [label, extent] : extents)
      index[label] = std::exchange(rest, rest / extent) % extent;
    const auto position = [&](const std::string& labels, const Shape& shape) {
      std::int64_t at = 0;
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        at = (at * shape[axis]) + (index[labels[axis]] % shape[axis]);
      }
      return at;
    };
    Number product = 1;
    for (std::size_t n = 0; n < inputs.size(); ++n) {
      product *= operands[n].values[position(inputs[n], operands[n].shape)];
    }
    result.values[position(output, result.shape)] += product;
  }
  return result;
}

struct Case {
  std::string subscripts;
  std::vector<Shape> shapes;
  std::vector<std::string> inputs;
  std::string output;
};

void check(const Case& test, DType type) {
  std::vector<AnyArray> arrays;
  arrays.reserve(test.shapes.size());
  for (const Shape& shape : test.shapes)
    arrays.push_back(whole_numbers(shape, type, arrays.size()));
  EXPECT_TRUE(
      agree(einsum(test.subscripts, arrays), summed_by_loops(test.inputs, test.output, arrays)))
      << test.subscripts;
}

KILN_DEVICE_SUITE(Einsum);

TEST_P(Einsum, ContractsSeveralOperands) {
  check({"iij,jk,k->ki", {{3, 3, 4}, {4, 2}, {2}}, {"iij", "jk", "k"}, "ki"}, DType::float32);
}

TEST_P(Einsum, VecdotConjugatesItsFirstOperand) {
  using Complex = std::complex<float>;
  const auto x = array<Complex>({Complex(1, 2), Complex(0, 1)});
  EXPECT_THAT(vecdot(x, array<Complex>({{3, 1}, {Complex(0, 1), 0}})),
              IsArray<Complex>({2}, {{3, -7}, {2, 1}}));
}

using EinsumOnCpu = CpuTest;

TEST_F(EinsumOnCpu, AgreesWithLoops) {
  const std::vector<Case> cases = {
      {"ij,jk", {{9, 11}, {11, 10}}, {"ij", "jk"}, "ik"},
      {"ba", {{2, 3}}, {"ba"}, "ab"},
      {"aB", {{2, 3}}, {"aB"}, "Ba"},
      {"ii", {{3, 3}}, {"ii"}, ""},
      {"iji->ij", {{3, 2, 3}}, {"iji"}, "ij"},
      {" i j -> j ", {{3, 2}}, {"ij"}, "j"},
      {"i,j->ji", {{3}, {2}}, {"i", "j"}, "ji"},
      {",i,->i", {{}, {3}, {}}, {"", "i", ""}, "i"},
      {"ij,ij->ij", {{2, 3}, {2, 1}}, {"ij", "ij"}, "ij"},
      {"ij,jk->ik", {{2, 1}, {3, 2}}, {"ij", "jk"}, "ik"},
      {"ij,jk->ijk", {{1, 1}, {1, 2}}, {"ij", "jk"}, "ijk"},
      {"...ij,...jk", {{2, 1, 2, 3}, {4, 3, 2}}, {"abij", "bjk"}, "abik"},
      {"i...j,j->...i", {{2, 3, 4, 5}, {5}}, {"iabj", "j"}, "abi"},
      {"...i->i", {{3}}, {"i"}, "i"},
      {"bhqd,bkhd->bqhk", {{2, 2, 9, 10}, {2, 9, 2, 10}}, {"bhqd", "bkhd"}, "bqhk"},
      {"abcd,dbe->eca", {{3, 4, 3, 5}, {5, 4, 9}}, {"abcd", "dbe"}, "eca"},
      {"i,i,i", {{4}, {4}, {4}}, {"i", "i", "i"}, ""},
      {"ab,cd,bc,de,x->ea",
       {{2, 3}, {4, 2}, {3, 4}, {2, 3}, {2}},
       {"ab", "cd", "bc", "de", "x"},
       "ea"},
      {"ij,jk", {{2, 0}, {0, 3}}, {"ij", "jk"}, "ik"},
      {"ij,j->j", {{2, 0}, {1}}, {"ij", "j"}, "j"}};
  for (const Case& test : cases) check(test, DType::float64);
  check(cases[0], DType::complex64);
  check(cases[14], DType::int32);
}

TEST_F(EinsumOnCpu, KeepsTheType) {
  const Array<std::int8_t> wrapped = einsum("i->", full<std::int8_t>({3}, 100));
  EXPECT_EQ(wrapped.item(), 44);
  EXPECT_THAT(einsum("ij->i", array<bool>({{true, true}, {false, false}})),
              HasValues<bool>({true, false}));
}

TEST_F(EinsumOnCpu, ADiagonalIsAView) {
  const auto x = zeros<float>({2, 2});
  einsum("ii->i", x).fill(1);
  EXPECT_THAT(x, HasValues<float>({1, 0, 0, 1}));
}

TEST_F(EinsumOnCpu, ASumOfOneTermIsACopy) {
  auto x = ones<float>({2, 1});
  const auto rows = einsum("ij->i", x);
  const auto trace = einsum("ii", x(slice(1)));
  x.fill(7);
  EXPECT_THAT(rows, HasValues<float>({1, 1}));
  EXPECT_THAT(trace, HasValues<float>({1}));
}

TEST_F(EinsumOnCpu, ContractsTheCheapestPairFirst) {
  const auto matrix = whole_numbers({300, 300}, DType::float64);
  const auto vector = whole_numbers({300}, DType::float64);
  const AllocatedBytesCounter bytes;
  eval(einsum("ij,jk,k->i", matrix, matrix, vector));
  EXPECT_LT(bytes.count(), matrix.nbytes() / 10);
}

TEST_F(EinsumOnCpu, RefusesBadSubscripts) {
  const auto x = ones<float>({2, 3});
  KILN_EXPECT_ERROR(einsum("ij,jk", x), ValueError, "for 2 operands, and 1 are given");
  KILN_EXPECT_ERROR(einsum("i1", x), ValueError, "must be letters");
  KILN_EXPECT_ERROR(einsum("...i...", x), ValueError, "at most one");
  KILN_EXPECT_ERROR(einsum("ij->i->j", x), ValueError, "must be letters");
  KILN_EXPECT_ERROR(einsum("ij->k", x), ValueError, "label 'k' is in no operand");
  KILN_EXPECT_ERROR(einsum("ij->ii", x), ValueError, "repeats label 'i'");
  KILN_EXPECT_ERROR(einsum("...j->j", x), ValueError, "the result needs \"...\"");
  KILN_EXPECT_ERROR(einsum("i", x), ShapeError, "gives 1 labels to operand 0");
  KILN_EXPECT_ERROR(einsum("ijk...", x), ShapeError, "gives 3 labels");
  KILN_EXPECT_ERROR(einsum("ii", x), ShapeError, "label 'i' has extent 3");
  KILN_EXPECT_ERROR(einsum("ij,jk", x, x), ShapeError, "label 'j' has extent 2 in operand 1");
  KILN_EXPECT_ERROR(einsum("", std::vector<AnyArray>()), ValueError, "at least one operand");
}

TEST_F(EinsumOnCpu, TensordotAgreesWithLoops) {
  const auto x = whole_numbers({3, 4, 5}, DType::float64);
  const auto y = whole_numbers({4, 5, 3}, DType::float64, 2);
  EXPECT_TRUE(agree(tensordot(x, y), summed_by_loops({"abc", "bcd"}, "ad", {x, y})));
  EXPECT_TRUE(agree(tensordot(x, y, 0), summed_by_loops({"abc", "def"}, "abcdef", {x, y})));
  EXPECT_TRUE(
      agree(tensordot(x, y, {-1, 0}, {1, 2}), summed_by_loops({"abc", "dca"}, "bd", {x, y})));
  EXPECT_TRUE(agree(tensordot(x, y, 1, 0), summed_by_loops({"abc", "bde"}, "acde", {x, y})));
  EXPECT_THAT(tensordot(array(2.0), array(3.0), 0), IsArray<double>({}, {6}));
  EXPECT_THAT(tensordot(ones<float>({2, 0}), ones<float>({0}), 1), IsArray<float>({2}, {0, 0}));
  KILN_EXPECT_ERROR(tensordot(x, y, 1), ShapeError, "axis 2 of shape (3, 4, 5) and axis 0 of");
  KILN_EXPECT_ERROR(tensordot(x, y, 4), ValueError, "cannot sum over 4 axes");
  KILN_EXPECT_ERROR(tensordot(x, y, {0, 1}, {2}), ValueError, "differ in number");
  KILN_EXPECT_ERROR(tensordot(x, y, 3, 0), IndexError, "tensordot: axis 3 is out of range");
}

TEST_F(EinsumOnCpu, VecdotBroadcastsTheOtherAxes) {
  const auto x = whole_numbers({2, 3, 1}, DType::int32);
  const auto y = whole_numbers({3, 4}, DType::int32, 2);
  EXPECT_TRUE(agree(vecdot(x, y, -2), summed_by_loops({"abc", "bc"}, "ac", {x, y})));
  EXPECT_TRUE(agree(vecdot(y, y, 0), summed_by_loops({"ab", "ab"}, "b", {y, y})));
  KILN_EXPECT_ERROR(vecdot(x, y), ShapeError, "differ along axis -1");
  KILN_EXPECT_ERROR(vecdot(x, y, -3), IndexError, "out of range");
  KILN_EXPECT_ERROR(vecdot(x, y, 1), IndexError, "ambiguous");
}

}  // namespace
}  // namespace kiln::test
