// Makes arrays of arrays, buffers, numbers and nested sequences.
#include "asarray.hpp"

#include <algorithm>

#include "binding.hpp"
#include "host_buffer.hpp"

namespace kiln::python {
namespace {

/// Buffers are read whole, and a string is a sequence of strings without end.
bool is_nested(nb::handle object) {
  PyObject* const sequence = object.ptr();
  return PySequence_Check(sequence) != 0 && PyObject_CheckBuffer(sequence) == 0 &&
         !PyUnicode_Check(sequence) && array_in(object) == nullptr;
}

[[noreturn]] void refuse(nb::handle object) {
  throw TypeError("asarray: takes numbers, arrays, buffers and nested sequences of them, not " +
                  type_name_of(object));
}

[[noreturn]] void refuse_to_copy() {
  throw ValueError("asarray: this conversion needs a copy, and copy is False; pass copy=None");
}

Device device_of(const ArrayRequest& request) {
  return without_gil([&] { return request.device.or_default(); });
}

/// The leaves of nested sequences, in row-major order.
class Leaves {
 public:
  explicit Leaves(nb::handle object) { collect(object, 0); }

  AnyArray to_array(const ArrayRequest& request) const {
    return arrays_.empty() ? join_numbers(request) : join_arrays(request);
  }

 private:
  void collect(nb::handle object, std::size_t depth) {
    std::optional<Number> number = python_number(object);
    if (!number && is_nested(object)) return collect_items(object, depth);
    if (depth != shape_.size()) fail_ragged(depth);
    has_leaf_ = true;
    if (!number && array_in(object) == nullptr) number = any_number(object);
    if (number) {
      numbers_.push_back(*number);
    } else {
      arrays_.emplace_back(numbers_.size() + arrays_.size(), nb::borrow(object));
    }
  }

  void collect_items(nb::handle sequence, std::size_t depth) {
    const nb::tuple items(sequence);  // A list could change while the GIL is released.
    const auto count = static_cast<std::int64_t>(items.size());
    if (depth == shape_.size() && !has_leaf_) shape_.push_back(count);
    if (depth == shape_.size() || shape_[depth] != count) fail_ragged(depth);
    for (const nb::handle item : items) collect(item, depth + 1);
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

  AnyArray join_numbers(const ArrayRequest& request) const {
    const WithoutGil released;
    const Device device = request.device.or_default();
    const DType type = request.type ? *request.type : supported_type(common_type(), device);
    if (shape_.empty()) return full({}, numbers_[0].for_type(type), type, device);
    std::vector<AnyScalar> values;
    values.reserve(numbers_.size());
    for (const Number& number : numbers_) values.push_back(number.for_type(type));
    return from_scalars(values, shape_, type, device);
  }

  AnyArray join_arrays(ArrayRequest request) const {
    std::vector<nb::object> owners;
    owners.reserve(arrays_.size());
    request.copy = std::nullopt;
    for (const auto& [position, object] : arrays_) {
      if (!is_array_like(object)) refuse(object);
      owners.push_back(asarray(object, request));
      request.device = array_in(owners.back())->device();
    }
    const WithoutGil released;
    const Device device = request.device.or_default();
    std::vector<AnyArray> parts;
    parts.reserve(numbers_.size() + arrays_.size());
    for (std::size_t next = 0; parts.size() < numbers_.size() + arrays_.size();) {
      if (next < arrays_.size() && arrays_[next].first == parts.size()) {
        parts.push_back(*array_in(owners[next++]));
        continue;
      }
      const Number& number = numbers_[parts.size() - next];
      const DType type = request.type.value_or(supported_type(number.dtype(), device));
      parts.push_back(full({}, number.for_type(type), type, device));
    }
    Shape shape = shape_;
    for (const std::int64_t extent : parts[0].shape()) shape.push_back(extent);
    return reshape(stack(parts), shape);
  }

  Shape shape_;
  bool has_leaf_ = false;
  std::vector<Number> numbers_;
  /// The other leaves, each with its position among all.
  std::vector<std::pair<std::size_t, nb::object>> arrays_;
};

nb::object from_array(nb::handle object, const ArrayRequest& request) {
  const AnyArray& array = *array_in(object);
  const DType type = request.type.value_or(array.dtype());
  const Device device = without_gil([&] { return request.device.get(); }).value_or(array.device());
  if (type == array.dtype() && device == array.device() && request.copy != true)
    return nb::borrow(object);
  if (request.copy == false) refuse_to_copy();
  return to_python(without_gil([&] {
    if (type == array.dtype()) return device == array.device() ? array.copy() : array.to(device);
    const bool converts_here = supported_type(type, array.device()) == type;
    return converts_here ? astype(array, type).to(device) : astype(array.to(device), type);
  }));
}

nb::object from_foreign(nb::handle object, const ArrayRequest& request) {
  if (request.copy == false) refuse_to_copy();
  const HostBuffer buffer(object);
  const Device device = device_of(request);
  return to_python(
      buffer.to_array(request.type.value_or(supported_type(buffer.dtype(), device)), device));
}

bool is_foreign(nb::handle object) { return PyObject_CheckBuffer(object.ptr()) != 0; }

}  // namespace

bool is_array_like(nb::handle object) {
  return array_in(object) != nullptr || is_foreign(object) || is_nested(object) ||
         python_number(object).has_value();
}

nb::object asarray(nb::handle object, const ArrayRequest& request) {
  if (array_in(object) != nullptr) return from_array(object, request);
  if (is_foreign(object)) return from_foreign(object, request);
  if (!is_array_like(object)) refuse(object);
  if (request.copy == false) refuse_to_copy();
  return to_python(Leaves(object).to_array(request));
}

}  // namespace kiln::python
