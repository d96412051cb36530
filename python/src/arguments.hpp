// Reads Python's objects as numbers, types, shapes, devices and choices.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kiln/any_scalar.hpp"
#include "kiln/error.hpp"
#include "kiln/placement.hpp"
#include "objects.hpp"

namespace kiln::python {

struct Number {
  /// The type that it has by itself.
  DType dtype() const { return is_huge ? DType::int64 : value.dtype(); }
  /// The value on its way to this type. Throws `OverflowError` if it is huge, and that is integral.
  const AnyScalar& for_type(DType type) const;

  AnyScalar value;
  /// An integer beyond 64 bits, which `value` holds as a double.
  bool is_huge = false;
};

/// Of a bool, an int, a float or a complex. NumPy's scalars are none of those.
std::optional<Number> python_number(nb::handle object);

/// Also of a NumPy scalar or an array of rank 0, which keeps its type.
std::optional<Number> any_number(nb::handle object);

/// The first number type that passes the test.
template <class Test>
std::optional<DType> find_type(const Test& test) {
  for (int index = 0; index <= static_cast<int>(DType::complex128); ++index) {
    if (test(static_cast<DType>(index))) return static_cast<DType>(index);
  }
  return std::nullopt;
}

/// NumPy's code for a type in the host's byte order, such as "<f4"; empty if NumPy lacks it.
std::string code_of(DType type);

/// The reverse. The byte order may be "=", or be left out.
std::optional<DType> type_with_code(std::string_view code);

/// Of a `kiln.DType`, a name, a code, one of Python's four number types, or NumPy's form of a type.
std::optional<DType> dtype_in(nb::handle object) noexcept;

/// Of an integer, or of what `__index__` makes one. Beyond 64 bits it saturates.
std::optional<std::int64_t> integer_in(nb::handle object);

/// The number of a matrix's diagonal, which may lie any distance outside it.
struct Diagonal {
  std::int64_t offset = 0;
};

/// Of an integer, or a sequence of them.
std::optional<Shape> shape_in(nb::handle object);

/// Throws `TypeError` unless all are arrays.
std::vector<AnyArray> arrays_in(std::string_view operation, const nb::args& objects);

/// The type that stands in for float64 or complex128 on a device that lacks them; else itself.
DType supported_type(DType type, Device device);

/// `None`, a `Device` or an id. Looking an id up may load a backend, so do it without the GIL.
class DeviceArgument {
 public:
  DeviceArgument() = default;
  DeviceArgument(Device device) : device_(device) {}
  explicit DeviceArgument(std::string id) : id_(std::move(id)) {}

  std::optional<Device> get() const { return id_ ? device(*id_) : device_; }
  Device or_default() const;
  Placement placement() const { return {.device = get()}; }

 private:
  std::optional<Device> device_;
  std::optional<std::string> id_;
};

/// The position of `given` among the names. Throws `ValueError`, listing them, if it is not there.
std::size_t position_among(std::string_view parameter, std::string_view given,
                           std::span<const std::string_view> names);

/// The enumerator that a string names. `names` are in the order of the enumerators.
template <class Enum>
Enum choose(std::string_view parameter, std::string_view given,
            std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(position_among(parameter, given, names));
}

/// For error messages.
std::string type_name_of(nb::handle object);

}  // namespace kiln::python
