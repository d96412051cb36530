// Matrices on the host, with plain loops for their arithmetic.
#include "linalg/reference.hpp"

#include <random>

#include "core/layout.hpp"
#include "kiln/creation.hpp"

namespace kiln::test {
namespace {

template <class T>
AnyArray upload(const Dense& dense) {
  std::vector<T> values;
  values.reserve(dense.values.size());
  for (const Number value : dense.values) {
    if constexpr (is_complex(dtype_of<T>)) {
      values.emplace_back(value);
    } else if constexpr (is_integer(dtype_of<T>)) {
      values.push_back(static_cast<T>(static_cast<std::int64_t>(value.real())));
    } else {
      values.push_back(static_cast<T>(static_cast<double>(value.real())));
    }
  }
  return from_host(values, dense.shape);
}

/// The position of the matrix that a stack gives to this position in a broadcast batch.
std::int64_t source_of(std::int64_t position, const Shape& batch, const Shape& stack) {
  std::int64_t source = 0;
  std::int64_t step = 1;
  for (std::size_t back = 1; back + 2 <= stack.size(); ++back) {
    const std::int64_t extent = stack[stack.size() - 2 - back];
    if (extent > 1) source += step * (position % extent);
    position /= batch[batch.size() - back];
    step *= extent;
  }
  return source;
}

Shape leading(const Shape& shape, std::size_t dropped) {
  return std::span(shape.begin(), shape.size() - dropped);
}

/// A stack whose elements the function gives, from the matrix's position, the row and the column.
Dense tabulate(const Shape& batch, std::int64_t rows, std::int64_t columns, const auto& element) {
  Dense result(batch, {});
  result.shape.push_back(rows);
  result.shape.push_back(columns);
  for (std::int64_t index = 0; index < element_count(result.shape); ++index) {
    result.values.push_back(
        element(index / (rows * columns), index / columns % rows, index % columns));
  }
  return result;
}

}  // namespace

AnyArray to_array(const Dense& dense, DType type) {
  switch (type) {
    case DType::bool_: return upload<bool>(dense);
    case DType::int8: return upload<std::int8_t>(dense);
    case DType::int32: return upload<std::int32_t>(dense);
    case DType::int64: return upload<std::int64_t>(dense);
    case DType::uint16: return upload<std::uint16_t>(dense);
    case DType::float16: return upload<float16>(dense);
    case DType::bfloat16: return upload<bfloat16>(dense);
    case DType::float32: return upload<float>(dense);
    case DType::float64: return upload<double>(dense);
    case DType::complex64: return upload<std::complex<float>>(dense);
    case DType::complex128: return upload<std::complex<double>>(dense);
    default: throw TypeError("to_array: add a case for this type");
  }
}

AnyArray whole_numbers(const Shape& shape, DType type, unsigned seed) {
  std::mt19937 random(seed);
  const auto next = [&] { return static_cast<long double>(random() % 9) - 4; };
  Dense dense(shape, std::vector<Number>(element_count(shape)));
  for (Number& value : dense.values)
    value = is_bool(type) ? Number(next() == 0) : Number{next(), next()};
  return to_array(dense, type);
}

Dense times(const Dense& left, const Dense& right) {
  const Shape batch = broadcast_shapes("times", leading(left.shape, 2), leading(right.shape, 2));
  const std::int64_t depth = left.columns();
  return tabulate(batch, left.rows(), right.columns(), [&](auto position, auto i, auto j) {
    const std::int64_t row = (source_of(position, batch, left.shape) * left.rows()) + i;
    const std::int64_t top = source_of(position, batch, right.shape) * depth;
    Number total = 0;
    for (std::int64_t k = 0; k < depth; ++k) {
      total += left.values[(row * depth) + k] * right.values[((top + k) * right.columns()) + j];
    }
    return total;
  });
}

Dense adjoint(const Dense& x) {
  return tabulate(leading(x.shape, 2), x.columns(), x.rows(), [&](auto position, auto i, auto j) {
    return std::conj(x.values[(((position * x.rows()) + j) * x.columns()) + i]);
  });
}

Dense diagonal_matrices(const Dense& vectors, std::int64_t rows, std::int64_t columns) {
  return tabulate(leading(vectors.shape, 1), rows, columns, [&](auto position, auto i, auto j) {
    return i == j ? vectors.values[(position * vectors.columns()) + i] : Number(0);
  });
}

Dense identities(const Shape& shape) {
  return tabulate(leading(shape, 2), shape.back(), shape.back(),
                  [](auto /*position*/, auto i, auto j) { return Number(i == j); });
}

::testing::AssertionResult agree(const Dense& actual, const Dense& expected, double tolerance) {
  if (actual.shape != expected.shape) {
    return ::testing::AssertionFailure() << "shape " << actual.shape << ", not " << expected.shape;
  }
  for (std::size_t index = 0; index < actual.values.size(); ++index) {
    if (std::abs(actual.values[index] - expected.values[index]) <= tolerance) continue;
    return ::testing::AssertionFailure()
           << "element " << index << " of " << actual.shape << " is " << actual.values[index]
           << ", not " << expected.values[index];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace kiln::test
