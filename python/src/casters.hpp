// Tells nanobind how kiln's types appear in Python.
//
// The casters of integers, shapes, numbers and devices may throw, so they do not go in
// `std::optional` or `std::vector`, whose casters must not.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "arguments.hpp"
#include "kiln/axes.hpp"
#include "objects.hpp"

namespace kiln::python {

template <class T>
bool take_value(std::optional<T> found, T& value) {
  if (found) value = std::move(*found);
  return found.has_value();
}

nb::object to_python(const Shape& shape);

}  // namespace kiln::python

// NOLINTBEGIN(readability-identifier-naming): the names are nanobind's.
namespace nanobind::detail {

/// A parameter refers to the array inside its Python object.
template <>
struct type_caster<kiln::AnyArray> {
  using Value = kiln::AnyArray;
  static constexpr auto Name = const_name<kiln::python::ArrayObject>();
  template <class T>
  using Cast = const kiln::AnyArray&;
  template <class T>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    array = kiln::python::array_in(source);
    return array != nullptr;
  }
  static handle from_cpp(kiln::AnyArray result, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return kiln::python::to_python(std::move(result)).release();
  }
  explicit operator const kiln::AnyArray&() const { return *array; }

  const kiln::AnyArray* array = nullptr;
};

template <>
struct type_caster<kiln::DType> {
  NB_TYPE_CASTER(kiln::DType, io_name("kiln._core.DType | str | type", "kiln._core.DType"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return kiln::python::take_value(kiln::python::dtype_in(source), value);
  }
  static handle from_cpp(kiln::DType type, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return kiln::python::to_python(type).release();
  }
};

template <>
struct type_caster<kiln::Shape> {
  NB_TYPE_CASTER(kiln::Shape, io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    return kiln::python::take_value(kiln::python::shape_in(source), value);
  }
  static handle from_cpp(const kiln::Shape& shape, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) {
    return kiln::python::to_python(shape).release();
  }
};

/// `None` is every axis.
template <>
struct type_caster<kiln::Axes> {
  NB_TYPE_CASTER(kiln::Axes, const_name("int | collections.abc.Sequence[int]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    value = kiln::all_axes;
    if (source.is_none()) return true;
    const std::optional<kiln::Shape> axes = kiln::python::shape_in(source);
    if (axes) value = *axes;
    return axes.has_value();
  }
};

template <>
struct type_caster<kiln::python::Diagonal> {
  NB_TYPE_CASTER(kiln::python::Diagonal, const_name("int"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    return kiln::python::take_value(kiln::python::integer_in(source), value.offset);
  }
};

template <>
struct type_caster<kiln::python::Number> {
  NB_TYPE_CASTER(kiln::python::Number, const_name("complex | kiln._core.Array"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    return kiln::python::take_value(kiln::python::any_number(source), value);
  }
};

template <>
struct type_caster<kiln::python::DeviceArgument> {
  NB_TYPE_CASTER(kiln::python::DeviceArgument, const_name<kiln::Device>() + const_name(" | str"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    if (source.is_none()) return true;
    if (std::string id; try_cast(source, id)) {
      value = Value(std::move(id));
    } else if (const auto* device = kiln::python::instance_in<kiln::Device>(source)) {
      value = *device;
    } else {
      return false;
    }
    return true;
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
