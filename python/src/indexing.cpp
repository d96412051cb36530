// Reading and writing by subscripts, iteration, and the functions that take arrays of indices.
#include "asarray.hpp"
#include "binding.hpp"
#include "operands.hpp"
#include "tracing.hpp"

namespace kiln::python {
namespace {

/// Beyond 64 bits it saturates, which means the same for a bound and is out of range for an index.
std::int64_t position_in(nb::handle object) {
  const std::int64_t position = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return position;
}

Slice slice_in(nb::handle object) {
  const auto* const given = reinterpret_cast<const PySliceObject*>(object.ptr());
  const auto part = [](PyObject* bound) {
    return bound == Py_None ? std::nullopt : std::optional(position_in(bound));
  };
  return {part(given->start), part(given->stop), part(given->step).value_or(1)};
}

/// What stands between the brackets.
class Key {
 public:
  Key(const AnyArray& array, nb::handle key) : device_(array.device()) {
    if (!nb::isinstance<nb::tuple>(key)) {
      add(key);
      return;
    }
    const auto items = nb::borrow<nb::tuple>(key);
    indices_.reserve(items.size());
    for (const nb::handle item : items) add(item);
  }

  std::span<const AnyIndex> indices() const { return indices_; }

 private:
  void add(nb::handle item) {
    PyObject* const index = item.ptr();
    if (PySlice_Check(index)) {
      indices_.emplace_back(slice_in(item));
    } else if (index == Py_None) {
      indices_.emplace_back(newaxis);
    } else if (index == Py_Ellipsis) {
      indices_.emplace_back(ellipsis);
    } else if (const AnyArray* array = array_in(item)) {
      add_array(*array);
    } else if (is_position(item)) {
      indices_.emplace_back(position_in(item));
    } else {
      add_converted(item);
    }
  }

  /// Python's and NumPy's integers, but neither their bools nor arrays.
  static bool is_position(nb::handle item) {
    if (PyLong_Check(item.ptr())) return !PyBool_Check(item.ptr());
    if (PyIndex_Check(item.ptr()) == 0 || PySequence_Check(item.ptr()) != 0) return false;
    const std::optional<Number> number = any_number(item);
    return !number || is_integer(number->dtype());
  }

  void add_converted(nb::handle item) {
    if (!is_array_like(item)) refuse(type_name_of(item));
    const bool is_empty_list =
        (PyList_Check(item.ptr()) || PyTuple_Check(item.ptr())) && nb::len(item) == 0;
    owners_.push_back(
        asarray(item, {is_empty_list ? std::optional(DType::int64) : std::nullopt, device_}));
    add_array(*array_in(owners_.back()));
  }

  void add_array(const AnyArray& array) {
    if (!is_integer(array.dtype()) && !is_bool(array.dtype())) refuse(name(array.dtype()));
    indices_.emplace_back(array);
  }

  [[noreturn]] static void refuse(std::string_view given) {
    throw IndexError(
        "index: takes integers, slices, ..., None, and arrays of integers or bools, not " +
        std::string(given));
  }

  Device device_;
  std::vector<nb::object> owners_;
  std::vector<AnyIndex> indices_;
};

PyObject* get_item(PyObject* self, PyObject* subscript) noexcept {
  return in_slot([&] {
    const AnyArray& array = *array_in(self);
    if (nb::object traced = try_trace_element(array, subscript); traced.is_valid()) return traced;
    const Key key(array, subscript);
    return to_python(without_gil([&] { return get_at(array, key.indices()); }));
  });
}

int set_item(PyObject* self, PyObject* subscript, PyObject* values) noexcept {
  return in_slot(-1, [&] {
    if (values == nullptr) throw TypeError("del: an array's elements cannot be deleted");
    const AnyArray& array = *array_in(self);
    const Key key(array, subscript);
    const auto operands = operands_of("assign", {self, values});
    const WithoutGil released;
    operands[1].visit([&](auto& source) { set_at(array, key.indices(), source); });
    return 0;
  });
}

PyObject* get_row(PyObject* self, Py_ssize_t position) noexcept {
  // A loop in C, such as that of `sum`, does not look for Ctrl-C itself.
  if (PyErr_CheckSignals() != 0) return nullptr;
  return in_slot(
      [&] { return to_python(without_gil([&] { return (*array_in(self))(position); })); });
}

Py_ssize_t length(PyObject* self) noexcept {
  const Shape& shape = array_in(self)->shape();
  if (!shape.empty()) return shape[0];
  PyErr_SetString(PyExc_TypeError,
                  "len: an array of rank 0 has no axis to measure or iterate over");
  return -1;
}

PyObject* iterate(PyObject* self) noexcept {
  return length(self) < 0 ? nullptr : PySeqIter_New(self);
}

int contains(PyObject* self, PyObject* value) noexcept {
  return in_slot(-1, [&] {
    std::array<Operand, 2> operands;
    if (!read_operands(std::array<nb::handle, 2>{self, value}, operands, HugeIntegers::compared))
      return 0;
    const WithoutGil released;
    return any(visit(operands[0], operands[1], [](auto& x, auto& y) { return x == y; })) ? 1 : 0;
  });
}

/// Binds a function that writes an array or a scalar at indices along an axis.
template <class Write>
void define_write(nb::module_& module, const char* name, std::int64_t default_axis,
                  const char* description, Write write) {
  module.def(
      name,
      [=](ArrayHandle x, const AnyArray& indices, OperandHandle values, std::int64_t axis) {
        const auto operands = operands_of(name, {x, values});
        const WithoutGil released;
        operands[1].visit(
            [&](auto& source) { write(AnyArray(*operands[0].array), indices, source, axis); });
      },
      "x"_a, "indices"_a, "values"_a, "axis"_a = default_axis, description);
}

}  // namespace

void add_indexing_slots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(), {slot(Py_mp_subscript, get_item), slot(Py_mp_ass_subscript, set_item),
                             slot(Py_sq_item, get_row), slot(Py_sq_length, length),
                             slot(Py_sq_contains, contains), slot(Py_tp_iter, iterate)});
}

void bind_indexing(nb::module_& module, ArrayClass& array) {
  const auto take_slices = [](const AnyArray& x, const AnyArray& indices,
                              std::optional<std::int64_t> axis) {
    return axis ? take(x, indices, *axis) : take(x, indices);
  };
  const char* const taking =
      "The slices at the indices, whose axes stand in for `axis`. None flattens the array first.";
  module.def("take", take_slices, "x"_a, "indices"_a, "axis"_a = nb::none(), unlocked, taking);
  array.def("take", take_slices, "indices"_a, "axis"_a = nb::none(), unlocked, taking);
  module.def(
      "take_along_axis",
      [](const AnyArray& x, const AnyArray& indices, std::int64_t axis) {
        return take_along_axis(x, indices, axis);
      },
      "x"_a, "indices"_a, "axis"_a = -1, unlocked,
      "Picks from each row along the axis by that row's own indices, such as `argsort` gives.");
  define_write(module, "put_along_axis", -1,
               "Writes the elements that `take_along_axis` would read.",
               [](auto&&... arguments) { put_along_axis(arguments...); });
  define_write(module, "scatter_add", 0,
               "Adds to the slices that `take` would read, once each time that an index appears.",
               [](auto&&... arguments) { scatter_add(arguments...); });
}

}  // namespace kiln::python
