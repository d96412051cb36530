// Several arrays as the result of one function: a tuple, or a named tuple of `kiln._results`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "binding.hpp"

namespace kiln::python {

struct ArrayTuple {
  std::vector<AnyArray> items;
};

template <std::size_t Size>
struct ClassName {
  constexpr ClassName(const char (&name)[Size]) { std::copy_n(name, Size, text); }

  char text[Size] = {};
};

template <ClassName Class>
struct Named {
  std::vector<AnyArray> fields;
};

inline nb::tuple to_python(const std::vector<AnyArray>& arrays) {
  return nb::tuple(nb::cast(arrays));
}

}  // namespace kiln::python

// NOLINTBEGIN(readability-identifier-naming): the names are nanobind's.
namespace nanobind::detail {

template <>
struct type_caster<kiln::python::ArrayTuple> {
  NB_TYPE_CASTER(kiln::python::ArrayTuple, const_name("tuple[kiln._core.Array, ...]"))

  static handle from_cpp(const Value& tuple, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return kiln::python::to_python(tuple.items).release();
  }
};

template <kiln::python::ClassName Class>
struct type_caster<kiln::python::Named<Class>> {
  NB_TYPE_CASTER(kiln::python::Named<Class>, const_name("kiln._results.") + const_name(Class.text))

  static handle from_cpp(const Value& named, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    const object make = getattr(module_::import_("kiln._results"), Class.text);
    return make(*kiln::python::to_python(named.fields)).release();
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
