// The extension module `kiln._core`, whose names the package `kiln` takes as its own.
#include "binding.hpp"

namespace kiln::python {
namespace {

/// Lists what `import *` takes: the submodules have faces of their own in the package.
void list_public_names(nb::module_& module) {
  nb::list names;
  for (const auto [name, value] : nb::borrow<nb::dict>(PyModule_GetDict(module.ptr()))) {
    if (nb::str(name).c_str()[0] != '_' && !PyModule_Check(value.ptr())) names.append(name);
  }
  module.attr("__all__") = names;
}

/// A function is pickled by its name, and a bound method as an attribute of its object.
nb::object reduce_function(nb::handle function) {
  if (!nb::hasattr(function, "__self__")) return function.attr("__qualname__");
  return nb::make_tuple(nb::module_::import_("builtins").attr("getattr"),
                        nb::make_tuple(function.attr("__self__"), function.attr("__name__")));
}

/// nanobind's functions lack `__signature__` and `__reduce__`, and Python cannot add those.
/// In kiln's own domain, no other module shares those classes.
void complete_functions(const nb::module_& module, const ArrayClass& array) {
  const nb::object property =
      nb::module_::import_("builtins").attr("property")(nb::cpp_function([](nb::handle function) {
        return nb::module_::import_("kiln._signatures").attr("signature_of")(function);
      }));
  const nb::object method = array.attr("copy");
  const nb::object bound_method = method.attr("__get__")(array);
  for (const nb::object& function : {nb::getattr(module, "abs"), method, bound_method}) {
    nb::type_dict(function.type())["__signature__"] = property;
    nb::type_dict(function.type())["__reduce__"] =
        nb::cpp_function(reduce_function, nb::is_method());
    PyType_Modified(Py_TYPE(function.ptr()));
  }
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // Element types last for ever, and arrays may outlive the module.
  module.attr("__version__") = KILN_VERSION;
  module.attr("max_rank") = max_rank;
  bind_errors(module);
  bind_types(module);
  bind_devices(module);
  ArrayClass array = bind_array(module);
  bind_comparison(module);
  bind_creation(module);
  bind_elementwise(module, array);
  bind_evaluation(module);
  bind_fft(module);
  bind_indexing(module, array);
  bind_linalg(module);
  bind_manipulation(module, array);
  bind_reductions(module, array);
  bind_sorting(module, array);
  bind_buffers(module, array);
  bind_cuda_array(array);
  bind_dlpack(module, array);
  bind_files(module);
  bind_map(module);
  bind_memory(module, array);
  bind_numpy_spellings(module, array);
  bind_random(module);
  bind_streams(module);
  bind_value(module);
  complete_functions(module, array);
  list_public_names(module);
}

}  // namespace
}  // namespace kiln::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is nanobind's.
NB_MODULE(_core, module) { kiln::python::bind(module); }
