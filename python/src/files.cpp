// Saving and loading NumPy's .npy files and .npz archives.
#include <nanobind/stl/filesystem.h>
#include <unistd.h>

#include "asarray.hpp"
#include "binding.hpp"

namespace kiln::python {

/// A class of its own, since nanobind's name for a path leaves out what it is made of.
struct Path : std::filesystem::path {};

}  // namespace kiln::python

template <>
struct nanobind::detail::type_caster<kiln::python::Path> {
  NB_TYPE_CASTER(kiln::python::Path, const_name("str | os.PathLike[str]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return try_cast<std::filesystem::path>(source, value);
  }
};

namespace kiln::python {
namespace {

using Arrays = nb::typed<nb::dict, nb::str, ArrayObject>;

/// Python's callers expect a `FileNotFoundError` or a `PermissionError`.
void check_readable(const Path& path) {
  if (access(path.c_str(), R_OK) == 0) return;
  PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.c_str());
  throw nb::python_error();
}

AnyArray numbers_only(AnyArray array) {
  if (!is_record(array.dtype())) return array;
  throw TypeError(
      "load: the file holds a structured array, which only kiln's C++ functions take; "
      "load it with NumPy, and convert each field");
}

AnyArray load_file(const Path& path, const DeviceArgument& device) {
  check_readable(path);
  return without_gil([&] { return numbers_only(load(path, device.placement())); });
}

AnyArray map_file(const Path& path, bool is_writable, const DeviceArgument& device) {
  check_readable(path);
  const Access access = is_writable ? Access::read_write : Access::read_only;
  return without_gil(
      [&] { return numbers_only(load_mapped(path, {.device = device.get(), .access = access})); });
}

void save_file(const Path& path, nb::handle x) {
  const nb::object array = asarray(x);
  without_gil([&] { save(path, *array_in(array)); });
}

std::vector<std::string> names_in(const Path& path) {
  check_readable(path);
  return without_gil([&] { return npz_names(path); });
}

Arrays load_archive(const Path& path, const DeviceArgument& device) {
  const std::vector<std::string> names = names_in(path);
  NamedArrays arrays = without_gil([&] { return load_npz(path, device.placement()); });
  nb::dict result;
  for (const std::string& name : names) {
    if (auto found = arrays.extract(name))
      result[nb::cast(name)] = numbers_only(std::move(found.mapped()));
  }
  return result;
}

AnyArray load_member(const Path& path, std::string_view name, const DeviceArgument& device) {
  check_readable(path);
  return without_gil([&] { return numbers_only(load_npz(path, name, device.placement())); });
}

void save_archive(const Path& path, const nb::typed<nb::mapping, nb::str, nb::any>& arrays,
                  bool compresses) {
  nb::list owners;
  NamedArrays named;
  for (const nb::handle item : arrays.items()) {
    const nb::object name = item[0];
    if (!nb::isinstance<nb::str>(name))
      throw TypeError("save_npz: an array's name is a str, not " + type_name_of(name));
    const nb::object array = asarray(nb::object(item[1]));
    owners.append(array);
    named.emplace(nb::cast<std::string>(name), *array_in(array));
  }
  const WithoutGil released;
  save_npz(path, named, compresses ? Compression::deflate : Compression::none);
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("load", load_file, "path"_a, nb::kw_only(), "device"_a = nb::none(),
             "Reads a .npy file of any version, byte order and axis order.");
  module.def("load_mapped", map_file, "path"_a, nb::kw_only(), "writable"_a = false,
             "device"_a = nb::none(),
             "An array over a .npy file's own pages, which are read when they are used. Writes "
             "reach the file by `synchronize(array)`, or when the array is dropped.");
  module.def("save", save_file, "path"_a, "x"_a,
             "Writes a .npy file under exactly this name. If it fails, an existing file stays.");
  module.def("load_npz", load_archive, "path"_a, nb::kw_only(), "device"_a = nb::none(),
             "Reads every array of a .npz archive, in its order.");
  module.def("load_npz", load_member, "path"_a, "name"_a, nb::kw_only(), "device"_a = nb::none(),
             "Reads one array alone.");
  module.def("npz_names", names_in, "path"_a, "The names of a .npz archive's arrays.");
  module.def("save_npz", save_archive, "path"_a, "arrays"_a, nb::kw_only(), "compress"_a = false,
             "Writes a .npz archive under exactly this name. If it fails, an existing file stays.");
}

}  // namespace kiln::python
