// NumPy's commonest calls that the array API standard lacks, as formulas of those that it has.
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "binding.hpp"
#include "results.hpp"

namespace kiln::python {
namespace {

using X = const AnyArray&;

/// To a multiple of a power of ten, without leaving the integers.
AnyArray rounded_integers(X x, std::int64_t decimals) {
  if (decimals >= 0) return kiln::round(x);
  if (decimals < -18) throw OverflowError("round: integers take no decimals below -18");
  std::int64_t unit = 1;
  for (; decimals < 0; ++decimals) unit *= 10;
  const AnyArray quotient = floor_divide(x, unit);
  const AnyArray rest = x % unit;
  const AnyArray goes_up = (rest > unit / 2) | ((rest == unit / 2) & (quotient % 2 == 1));
  return where(goes_up, quotient + 1, quotient) * unit;
}

/// Where the scale overflows, the number is too large to change, or else too small to stay.
AnyArray rounded_floats(X x, std::int64_t decimals) {
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  if (decimals > 0) {
    const AnyArray scaled = x * scale;
    return where(kiln::isfinite(scaled), kiln::round(scaled) / scale, x);
  }
  const AnyArray units = kiln::round(x / scale);
  return where(kiln::isfinite(x), where(units == 0, units, units * scale), x);
}

AnyArray rounded(X x, std::int64_t decimals) {
  const DType type = x.dtype();
  if (decimals == 0) return kiln::round(x);
  if (is_half(type)) return astype(rounded_floats(astype(x, DType::float32), decimals), type);
  if (is_floating(type)) return rounded_floats(x, decimals);
  if (!is_complex(type)) return rounded_integers(x, decimals);
  const AnyArray parts = reinterpret(x.copy(), real_type(type), {2 * x.size()});
  return reinterpret(rounded_floats(parts, decimals), type, x.shape());
}

AnyArray dot(X a, X b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return b.ndim() <= 2 ? matmul(a, b) : tensordot(a, b, Axes(-1), Axes(-2));
}

AnyArray swapped(X x, std::int64_t first, std::int64_t second) {
  const int rank = x.ndim();
  const auto position = [&](std::int64_t axis) {
    if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
    throw IndexError("swapaxes: axis " + std::to_string(axis) + " is out of range for rank " +
                     std::to_string(rank));
  };
  Shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  std::swap(order[position(first)], order[position(second)]);
  return permute_dims(x, order);
}

template <class Accumulate>
void define_running(ArrayClass& array, const char* name, Accumulate accumulate,
                    const char* description) {
  array.def(
      name,
      [=](X self, std::optional<std::int64_t> axis, std::optional<DType> type) {
        const AnyArray x = axis ? self : reshape(self, {self.size()});
        return type ? accumulate(x, axis.value_or(0), *type) : accumulate(x, axis.value_or(0));
      },
      "axis"_a = nb::none(), "dtype"_a = nb::none(), unlocked, description);
}

}  // namespace

void bind_numpy_spellings(nb::module_& module, ArrayClass& array) {
  const char* const rounding =
      "Rounds to so many decimal places, which may be negative, and halves to the even neighbour.";
  module.def("round", rounded, "x"_a, "decimals"_a, unlocked, rounding);
  array.def("round", rounded, "decimals"_a = 0, unlocked, rounding);

  module.def(
      "where",
      [](X condition) {
        const auto indices = nonzero(condition);
        return ArrayTuple{{indices.begin(), indices.end()}};
      },
      "condition"_a, unlocked, "Of a condition alone, `nonzero`.");

  const char* const multiplying =
      "Sums products over the last axis of a and the last but one, or the only one, of b. With "
      "an array of rank 0, it multiplies.";
  module.def("dot", dot, "a"_a, "b"_a, unlocked, multiplying);
  array.def("dot", dot, "b"_a, unlocked, multiplying);

  array.def("swapaxes", swapped, "axis1"_a, "axis2"_a, unlocked, "A view with two axes swapped.");
  define_running(
      array, "cumsum", [](const auto&... all) { return cumulative_sum(all...); },
      "`kiln.cumulative_sum`. With no axis, the array is flattened first.");
  define_running(
      array, "cumprod", [](const auto&... all) { return cumulative_prod(all...); },
      "`kiln.cumulative_prod`. With no axis, the array is flattened first.");
}

}  // namespace kiln::python
