// Turns elements into scalars and into Python's numbers.
#include "elements.hpp"

#include <cstring>
#include <span>

#include "binding.hpp"

namespace kiln::python {
namespace {

template <class T>
T element_at(const std::byte* element) {
  if constexpr (std::is_same_v<T, bool>) {
    return *element != std::byte{0};
  } else {
    T value;
    std::memcpy(static_cast<void*>(&value), element, sizeof(T));
    return value;
  }
}

template <class T>
PyObject* number_at(const std::byte* element) {
  const T value = element_at<T>(element);
  if constexpr (is_bool(dtype_of<T>)) {
    return PyBool_FromLong(value);
  } else if constexpr (is_signed_integer(dtype_of<T>)) {
    return PyLong_FromLongLong(value);
  } else if constexpr (is_unsigned_integer(dtype_of<T>)) {
    return PyLong_FromUnsignedLongLong(value);
  } else if constexpr (is_floating(dtype_of<T>)) {
    return PyFloat_FromDouble(static_cast<double>(value));
  } else {
    return PyComplex_FromDoubles(value.real(), value.imag());
  }
}

/// Fetches an array, and hands its elements out in row-major order.
class ElementReader {
 public:
  explicit ElementReader(const AnyArray& array)
      : convert_(with_element_type(array.dtype(),
                                   []<class T>(std::type_identity<T>) { return &number_at<T>; })),
        element_size_(array.element_size()),
        bytes_(fetch(array)),
        next_(bytes_.data()) {}

  nb::object read(std::span<const std::int64_t> extents) {
    nb::object result = checked(extents.empty() ? convert_(next_) : PyList_New(extents[0]));
    if (extents.empty()) {
      next_ += element_size_;
      return result;
    }
    for (std::int64_t i = 0; i < extents[0]; ++i)
      PyList_SET_ITEM(result.ptr(), i, read(extents.subspan(1)).release().ptr());
    return result;
  }

 private:
  PyObject* (*convert_)(const std::byte*);
  int element_size_;
  std::vector<std::byte> bytes_;
  const std::byte* next_;
};

}  // namespace

std::vector<std::byte> fetch(const AnyArray& array) {
  const WithoutGil released;
  std::vector<std::byte> bytes(array.nbytes());
  array.to_bytes(bytes);
  return bytes;
}

AnyScalar scalar_at(const std::byte* element, DType type) {
  return with_element_type(
      type, [&]<class T>(std::type_identity<T>) { return AnyScalar(element_at<T>(element)); });
}

nb::object to_list(const AnyArray& array) { return ElementReader(array).read(array.shape()); }

nb::object to_item(std::string_view operation, const AnyArray& array) {
  if (array.size() == 1) return ElementReader(array).read({});
  throw ValueError(std::string(operation) + ": the array has " + std::to_string(array.size()) +
                   " elements, not one; index it, or reduce it with any, all or the like");
}

}  // namespace kiln::python
