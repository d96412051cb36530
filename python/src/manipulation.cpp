// The functions that give an array's elements another shape, order or type, or join arrays.
#include "asarray.hpp"
#include "binding.hpp"
#include "results.hpp"

namespace kiln::python {
namespace {

using Axis = std::optional<std::int64_t>;
using Arrays = std::vector<AnyArray>;
using X = const AnyArray&;

Shape integers_in(std::string_view operation, nb::handle object) {
  if (std::optional<Shape> integers = shape_in(object)) return std::move(*integers);
  throw TypeError(std::string(operation) + ": takes integers, not " + nb::repr(object).c_str());
}

/// NumPy's methods take `(2, 3)` as one argument or as two.
Shape spread_integers(std::string_view operation, const nb::args& arguments) {
  return integers_in(operation, arguments.size() == 1 ? arguments[0] : nb::handle(arguments));
}

AnyArray reshaped(X x, const Shape& shape, std::optional<bool> copy) {
  AnyArray result = reshape(x, shape, {copy});
  return copy == true ? detached(std::move(result), x) : result;
}

ArrayResult converted(ArrayHandle x, DType type, bool copy, const DeviceArgument& device) {
  return asarray(x, {type, device, copy ? std::optional(true) : std::nullopt});
}

void bind_views(nb::module_& module) {
  module.def(
      "reshape", reshaped, "x"_a, "shape"_a, nb::kw_only(), "copy"_a = nb::none(), unlocked,
      "The elements in row-major order, in a shape of which one extent may be -1. Unless `copy` "
      "decides, it is a view where the strides allow one.");
  module.def(
      "permute_dims", [](X x, const Axes& axes) { return permute_dims(x, axes); }, "x"_a, "axes"_a,
      unlocked, "A view whose axis k is axis axes[k] of x.");
  module.def(
      "transpose",
      [](X x, const Axes& axes) { return axes.is_all() ? transpose(x) : permute_dims(x, axes); },
      "x"_a, "axes"_a = nb::none(), unlocked, "`permute_dims`, by default into reverse order.");
  module.def(
      "moveaxis", [](X x, const Axes& from, const Axes& to) { return moveaxis(x, from, to); },
      "x"_a, "source"_a, "destination"_a, unlocked,
      "A view with some axes moved; the others keep their order.");
  module.def(
      "broadcast_to", [](X x, const Shape& shape) { return broadcast_to(x, shape); }, "x"_a,
      "shape"_a, unlocked, "A read-only view that repeats the elements to fill the shape.");
  module.def(
      "expand_dims", [](X x, const Axes& axes) { return expand_dims(x, axes); }, "x"_a,
      "axis"_a = 0, unlocked, "A view with axes of extent 1 at these positions of the result.");
  module.def(
      "flip", [](X x, const Axes& axes) { return flip(x, axes); }, "x"_a, "axis"_a = nb::none(),
      unlocked, "A view with the elements along the axes in reverse order.");
  module.def(
      "sliding_window_view",
      [](X x, const Shape& window, const Axes& axes) {
        return sliding_window_view(x, window, axes);
      },
      "x"_a, "window_shape"_a, "axis"_a = nb::none(), unlocked,
      "A read-only view of every window that fits. The window's axes come last.");
  module.def(
      "reinterpret", [](X x, DType type) { return reinterpret(x, type); }, "x"_a, "dtype"_a,
      unlocked, "A view of the same bytes as another type. Another size changes the last axis.");
}

/// What NumPy's arrays have, whether or not the module has it too.
void bind_methods(nb::module_& module, ArrayClass& array) {
  const char* const converting =
      "A copy in another type. With copy=False, an array that has the type is returned itself.";
  module.def("astype", converted, "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true,
             "device"_a = nb::none(), converting);
  array.def("astype", converted, "dtype"_a, nb::kw_only(), "copy"_a = true, "device"_a = nb::none(),
            converting);

  const auto squeezed = [](X x, const Axes& axes) { return squeeze(x, axes); };
  const char* const squeezing = "A view without these axes of extent 1, or by default without any.";
  module.def("squeeze", squeezed, "x"_a, "axis"_a = nb::none(), unlocked, squeezing);
  array.def("squeeze", squeezed, "axis"_a = nb::none(), unlocked, squeezing);

  array
      .def(
          "reshape",
          [](X self, const nb::args& extents, std::optional<bool> copy) {
            const Shape shape = spread_integers("reshape", extents);
            return without_gil([&] { return reshaped(self, shape, copy); });
          },
          "shape"_a, "copy"_a = nb::none(),
          nb::sig("def reshape(self, *shape: int | collections.abc.Sequence[int], copy: bool | "
                  "None = None) -> kiln._core.Array"),
          "`kiln.reshape`. The extents may be separate arguments.")
      .def(
          "transpose",
          [](X self, const nb::args& order) {
            const bool reverses = order.empty() || order[0].is_none();
            const Shape axes = reverses ? Shape() : spread_integers("transpose", order);
            return without_gil(
                [&] { return reverses ? transpose(self) : permute_dims(self, axes); });
          },
          "axes"_a,
          nb::sig("def transpose(self, *axes: int | collections.abc.Sequence[int] | None) -> "
                  "kiln._core.Array"),
          "`kiln.transpose`. The axes may be separate arguments.")
      .def(
          "ravel", [](X self) { return reshape(self, {self.size()}); }, unlocked,
          "The elements along one axis: a view where the strides allow one.")
      .def(
          "flatten", [](X self) { return reshaped(self, {self.size()}, true); }, unlocked,
          "A copy of the elements along one axis.")
      .def(
          "view", [](X self, DType type) { return reinterpret(self, type); }, "dtype"_a, unlocked,
          "`kiln.reinterpret`.")
      .def(
          "fill",
          [](X self, const Number& value) { set_at(self, {}, value.for_type(self.dtype())); },
          "value"_a, unlocked, "Writes the value to every element.");
}

void bind_joining(nb::module_& module) {
  module.def(
      "concat",
      [](const Arrays& arrays, Axis axis) {
        return axis ? concat(arrays, *axis) : concat(arrays, {});
      },
      "arrays"_a, "axis"_a.none() = 0, unlocked,
      "Joins arrays along an axis. With None, they are flattened first.");
  module.def(
      "stack", [](const Arrays& arrays, std::int64_t axis) { return stack(arrays, axis); },
      "arrays"_a, "axis"_a = 0, unlocked, "Joins arrays of one shape along a new axis.");
  module.def(
      "unstack", [](X x, std::int64_t axis) { return ArrayTuple{unstack(x, axis)}; }, "x"_a,
      "axis"_a = 0, unlocked, "A view for each position along the axis.");
  module.def(
      "broadcast_arrays",
      [](const nb::args& objects) {
        const Arrays arrays = arrays_in("broadcast_arrays", objects);
        return without_gil([&] { return ArrayTuple{broadcast_arrays(arrays)}; });
      },
      "arrays"_a,
      nb::sig("def broadcast_arrays(*arrays: kiln._core.Array) -> tuple[kiln._core.Array, ...]"),
      "Read-only views in the shape to which all broadcast.");
  module.def(
      "broadcast_shapes",
      [](const nb::args& objects) {
        std::vector<Shape> shapes;
        shapes.reserve(objects.size());
        for (const nb::handle object : objects)
          shapes.push_back(integers_in("broadcast_shapes", object));
        return broadcast_shapes(shapes);
      },
      "shapes"_a,
      nb::sig(
          "def broadcast_shapes(*shapes: int | collections.abc.Sequence[int]) -> tuple[int, ...]"),
      "The shape to which all broadcast.");
  module.def(
      "meshgrid",
      [](const nb::args& objects, std::string_view indexing) {
        const Arrays arrays = arrays_in("meshgrid", objects);
        const auto order = choose<GridIndexing>("meshgrid: indexing", indexing, {"xy", "ij"});
        return without_gil([&] { return ArrayTuple{meshgrid(arrays, order)}; });
      },
      "arrays"_a, "indexing"_a = "xy",
      nb::sig("def meshgrid(*arrays: kiln._core.Array, indexing: str = 'xy') -> "
              "tuple[kiln._core.Array, ...]"),
      "Each 1-D array, repeated along the others' axes. 'xy' swaps the first two axes; 'ij' does "
      "not.");
}

ArrayResult repeated(X x, nb::handle repeats, Axis axis) {
  const auto along = [&](const auto& times) {
    return to_python(
        without_gil([&] { return axis ? repeat(x, times, *axis) : repeat(x, times); }));
  };
  if (PyLong_Check(repeats.ptr())) return along(integers_in("repeat", repeats)[0]);
  const nb::object counts =
      array_in(repeats) != nullptr ? nb::borrow(repeats) : asarray(repeats, {.device = x.device()});
  return along(*array_in(counts));
}

AnyArray rolled(X x, const Shape& shifts, const Axes& axes) {
  // A shift that saturated on its way here would leave another remainder.
  for (const std::int64_t shift : shifts) {
    if (shift == INT64_MIN || shift == INT64_MAX)
      throw OverflowError("roll: the shift is too large; take it modulo the extent first");
  }
  return roll(x, shifts, axes);
}

PadWidths widths_in(nb::handle object) {
  const auto pair_of = [](const Shape& widths) -> PadWidths::Pair {
    if (widths.size() == 1 || widths.size() == 2) return {widths[0], widths.back()};
    throw ValueError("pad: pad_width is a number, a pair, or a pair for each axis");
  };
  if (const std::optional<Shape> widths = shape_in(object)) return std::vector{pair_of(*widths)};
  std::vector<PadWidths::Pair> pairs;
  pairs.reserve(nb::len(object));
  for (const nb::handle item : object) pairs.push_back(pair_of(integers_in("pad", item)));
  return pairs;
}

AnyArray padded(X x, nb::handle pad_width, std::string_view mode, const Number& value) {
  const PadWidths widths = widths_in(pad_width);
  const int position =
      choose<int>("pad: mode", mode, {"constant", "edge", "reflect", "symmetric", "wrap"});
  const WithoutGil released;
  if (position == 0) return pad(x, widths, value.for_type(x.dtype()));
  return pad(x, widths, static_cast<PadMode>(position - 1));
}

void bind_rearrangement(nb::module_& module, ArrayClass& array) {
  const char* const repeating =
      "Repeats each element along the axis, by one count or by an array of them. With no axis, "
      "the array is flattened first.";
  module.def("repeat", repeated, "x"_a, "repeats"_a, "axis"_a = nb::none(), repeating);
  array.def("repeat", repeated, "repeats"_a, "axis"_a = nb::none(), repeating);
  module.def(
      "tile", [](X x, const Shape& repetitions) { return tile(x, repetitions); }, "x"_a,
      "repetitions"_a, unlocked, "Repeats the whole array along each axis.");
  module.def(
      "roll", rolled, "x"_a, "shift"_a, "axis"_a = nb::none(), unlocked,
      "Moves elements to higher positions, round the end. With no axis, in row-major order.");
  module.def("pad", padded, "x"_a, "pad_width"_a, "mode"_a = "constant", nb::kw_only(),
             "constant_values"_a = 0,
             "Surrounds the array with one value, or with its own elements: 'edge', 'reflect', "
             "'symmetric' or 'wrap'. The width is a number, a pair, or a pair for each axis.");
  module.def(
      "diff",
      [](X x, std::int64_t axis, std::int64_t order, const std::optional<AnyArray>& before,
         const std::optional<AnyArray>& after) { return diff(x, axis, order, {before, after}); },
      "x"_a, nb::kw_only(), "axis"_a = -1, "n"_a = 1, "prepend"_a = nb::none(),
      "append"_a = nb::none(), unlocked,
      "Each element less the one before it, taken n times, after joining the arrays to the ends.");
  module.def(
      "tril", [](X x, Diagonal k) { return tril(x, k.offset); }, "x"_a, "k"_a = 0, unlocked,
      "Zeroes what lies above diagonal k of the last two axes.");
  module.def(
      "triu", [](X x, Diagonal k) { return triu(x, k.offset); }, "x"_a, "k"_a = 0, unlocked,
      "Zeroes what lies below diagonal k of the last two axes.");
}

}  // namespace

void bind_manipulation(nb::module_& module, ArrayClass& array) {
  bind_views(module);
  bind_methods(module, array);
  bind_joining(module);
  bind_rearrangement(module, array);
}

}  // namespace kiln::python
