// The library's scopes as context managers.
#pragma once

#include <variant>

#include "binding.hpp"

namespace kiln::python {

struct FastMath {
  bool enabled = true;

  friend bool operator==(FastMath, FastMath) = default;
};

using Setting = std::variant<Device, Stream, Memory, FastMath>;

/// Makes the setting this thread's, until `leave` is called with an equal one.
void enter(const Setting& setting);
void leave(const Setting& setting);

/// Lets the class's objects stand in a `with` statement.
template <class T, class SettingOf>
void make_context_manager(nb::class_<T>& type, const char* description, SettingOf setting_of) {
  type.def(
      "__enter__",
      [=](nb::pointer_and_handle<T> self) -> nb::typed<nb::object, T> {
        enter(setting_of(*self.p));
        return nb::borrow(self.h);
      },
      description);
  type.def(
      "__exit__", [=](const T& self, const nb::args& /*error*/) { leave(setting_of(self)); },
      nb::sig("def __exit__(self, *error: object) -> None"));
}

}  // namespace kiln::python
