// Makes arrays of arrays, buffers, numbers and nested sequences.
#include "asarray.hpp"

#include <utility>

#include "binding.hpp"
#include "foreign.hpp"

namespace kiln::python {
namespace {

/// Foreign arrays are read whole, and a string is a sequence of strings without end.
bool is_nested(nb::handle object) {
  PyObject* const sequence = object.ptr();
  if (PyList_CheckExact(sequence) || PyTuple_CheckExact(sequence)) return true;
  if (PySequence_Check(sequence) == 0 || PyUnicode_Check(sequence) ||
      PyType_HasFeature(Py_TYPE(sequence), Py_TPFLAGS_MAPPING) != 0 ||
      array_in(object) != nullptr || is_foreign(object))
    return false;
  // Any class with `__getitem__` has come this far, such as a sparse matrix, which has no length.
  if (PySequence_Size(sequence) >= 0) return true;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return false;
}

[[noreturn]] void refuse(nb::handle object) {
  throw TypeError("asarray: takes numbers, arrays, buffers and nested sequences of them, not " +
                  type_name_of(object));
}

[[noreturn]] void refuse_to_copy() {
  throw ValueError("asarray: this conversion needs a copy, and copy is False; pass copy=None");
}

/// The numbers in nested sequences, in row-major order, up to the first item that is an array.
class NestedNumbers {
 public:
  explicit NestedNumbers(nb::handle object) { collect(object, 0); }

  /// Null if there is none.
  nb::handle first_array() const { return first_array_; }

  AnyArray to_array(const ArrayRequest& request) const {
    const WithoutGil released;
    const Device device = request.device.or_default();
    const DType type = request.type ? *request.type : supported_type(common_type(), device);
    if (shape_.empty()) return full({}, numbers_[0].for_type(type), type, device);
    std::vector<AnyScalar> values;
    values.reserve(numbers_.size());
    for (const Number& number : numbers_) values.push_back(number.for_type(type));
    return from_scalars(values, shape_, type, device);
  }

 private:
  void collect(nb::handle object, std::size_t depth) {
    std::optional<Number> number = python_number(object);
    if (!number && is_nested(object)) return collect_items(object, depth);
    if (!number && array_in(object) == nullptr) number = any_number(object);
    if (!number) {
      if (!is_array_like(object)) refuse(object);
      first_array_ = nb::borrow(object);
      return;
    }
    if (depth != shape_.size()) fail_ragged(depth);
    numbers_.push_back(*number);
  }

  void collect_items(nb::handle sequence, std::size_t depth) {
    const nb::tuple items(sequence);  // An item's own code could change a list.
    const auto count = static_cast<std::int64_t>(items.size());
    if (depth == shape_.size() && numbers_.empty()) shape_.push_back(count);
    if (depth == shape_.size() || shape_[depth] != count) fail_ragged(depth);
    for (const nb::handle item : items) {
      if (!first_array_.is_valid()) collect(item, depth + 1);
    }
  }

  [[noreturn]] static void fail_ragged(std::size_t depth) {
    throw ShapeError("asarray: the sequences are ragged at depth " + std::to_string(depth));
  }

  DType common_type() const {
    if (numbers_.empty()) return DType::float64;
    DType type = DType::bool_;
    for (const Number& number : numbers_) type = result_type(type, number.dtype());
    return type;
  }

  Shape shape_;
  std::vector<Number> numbers_;
  nb::object first_array_;
};

/// Sequences with arrays in them are stacked, on the first array's device unless one is given.
nb::object from_numbers(nb::handle object, ArrayRequest request, int depth) {
  if (depth > max_rank) throw ShapeError("asarray: the sequences are nested too deeply");
  const NestedNumbers numbers(object);
  if (!numbers.first_array().is_valid()) return to_python(numbers.to_array(request));
  if (const AnyArray* first = array_in(numbers.first_array()))
    request.device = without_gil([&] { return request.device.get(); }).value_or(first->device());
  std::vector<AnyArray> items;
  items.reserve(nb::len(object));
  for (const nb::handle item : nb::tuple(object)) {
    const nb::object array =
        is_nested(item) ? from_numbers(item, request, depth + 1) : asarray(item, request);
    items.push_back(*array_in(array));
  }
  return to_python(without_gil([&] { return stack(std::exchange(items, {})); }));
}

nb::object from_array(nb::handle object, const ArrayRequest& request) {
  const AnyArray& array = *array_in(object);
  const DType type = request.type.value_or(array.dtype());
  const Device device = without_gil([&] { return request.device.get(); }).value_or(array.device());
  if (type == array.dtype() && device == array.device() && request.copy != true)
    return nb::borrow(object);
  if (request.copy == false) refuse_to_copy();
  const auto make_copy = [&] {
    const Placement writable{.device = device, .access = Access::read_write};
    if (type == array.dtype()) return device == array.device() ? array.copy() : array.to(writable);
    const bool converts_here = supported_type(type, array.device()) == type;
    return converts_here ? astype(array, type).to(device) : astype(array.to(device), type);
  };
  return to_python(without_gil([&] { return detached(make_copy(), array); }));
}

}  // namespace

AnyArray detached(AnyArray copy, const AnyArray& source) {
  if (is_exposed(source)) synchronize(copy);
  return copy;
}

bool is_array_like(nb::handle object) {
  return array_in(object) != nullptr || is_foreign(object) || is_nested(object) ||
         python_number(object).has_value();
}

nb::object asarray(nb::handle object, const ArrayRequest& request) {
  if (array_in(object) != nullptr) return from_array(object, request);
  if (is_foreign(object)) return from_foreign(object, request);
  if (!is_array_like(object)) refuse(object);
  if (request.copy == false) refuse_to_copy();
  return from_numbers(object, {request.type, request.device}, 0);
}

}  // namespace kiln::python
