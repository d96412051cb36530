// The class `DType`, and the functions about element types.
#include <algorithm>
#include <bit>

#include "binding.hpp"

namespace kiln::python {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct TypeObject {
  DType type;
};

std::optional<DType> type_named(std::string_view wanted) {
  if (const auto found = find_type([&](DType type) { return name(type) == wanted; })) return found;
  if (wanted == "int") return DType::int64;
  if (wanted == "float") return DType::float64;
  if (wanted == "complex") return DType::complex128;
  return std::nullopt;
}

/// Of a type, or of an array.
DType type_of(std::string_view operation, nb::handle object) {
  if (const AnyArray* array = array_in(object)) return array->dtype();
  if (const std::optional<DType> type = dtype_in(object)) return *type;
  throw TypeError(std::string(operation) + ": takes a kiln array or element type, not " +
                  nb::repr(object).c_str());
}

bool is_of_kind(DType type, nb::handle kind) {
  if (nb::isinstance<nb::tuple>(kind)) {
    bool found = false;
    for (const nb::handle each : kind) found = is_of_kind(type, each) || found;
    return found;
  }
  if (!nb::isinstance<nb::str>(kind)) return type == type_of("isdtype", kind);
  return isdtype(type, choose<TypeKind>("isdtype: kind", nb::str(kind).c_str(),
                                        {"bool", "signed integer", "unsigned integer", "integral",
                                         "real floating", "complex floating", "numeric"}));
}

DType common_type(const nb::args& operands) {
  std::optional<DType> common;
  std::vector<AnyScalar> scalars;
  for (const nb::handle operand : operands) {
    if (const std::optional<Number> number = python_number(operand)) {
      scalars.push_back(number->is_huge ? AnyScalar(0) : number->value);
      continue;
    }
    const bool is_foreign_array = !operand.is_type() && nb::hasattr(operand, "dtype");
    const DType type = type_of(
        "result_type", is_foreign_array ? nb::getattr(operand, "dtype") : nb::borrow(operand));
    common = result_type(common.value_or(type), type);
  }
  if (!common) throw ValueError("result_type: needs at least one array or element type");
  for (const AnyScalar& scalar : scalars) common = result_type(*common, scalar);
  return *common;
}

void bind_type_class(nb::module_& module) {
  nb::class_<TypeObject>(module, "DType", nb::is_final(),
                         "The type of an array's elements. There is one object for each.")
      .def(nb::new_([](DType type) { return to_python(type); }), "dtype"_a,
           "The type with this name, or that stands for this type of Python's or NumPy's.")
      .def_prop_ro(
          "name", [](const TypeObject& self) { return name(self.type); }, "Such as 'float32'.")
      .def_prop_ro(
          "itemsize", [](const TypeObject& self) { return itemsize(self.type); },
          "The bytes of one element.")
      .def(
          "__eq__",
          [](const TypeObject& self, nb::handle other) { return dtype_in(other) == self.type; },
          "other"_a.none())
      .def("__hash__", [](const TypeObject& self) { return nb::hash(nb::cast(name(self.type))); })
      .def("__str__", [](const TypeObject& self) { return name(self.type); })
      .def("__repr__",
           [](const TypeObject& self) { return "kiln." + std::string(name(self.type)); })
      .def("__reduce__", [](const TypeObject& self) {
        return nb::make_tuple(nb::type<TypeObject>(), nb::make_tuple(name(self.type)));
      });
}

void bind_limits(nb::module_& module) {
  nb::class_<FloatInfo>(module, "FloatInfo", "The limits of a floating-point type.")
      .def_ro("bits", &FloatInfo::bits, "The bits of one number.")
      .def_ro("eps", &FloatInfo::eps, "The distance from 1 to the next number.")
      .def_ro("max", &FloatInfo::max, "The largest finite number.")
      .def_ro("min", &FloatInfo::min, "The most negative finite number.")
      .def_ro("smallest_normal", &FloatInfo::smallest_normal,
              "The least positive number that has full precision.")
      .def_ro("dtype", &FloatInfo::dtype, "The real type that these describe.")
      .def("__repr__", [](const FloatInfo& self) {
        return nb::str("finfo(eps={}, min={}, max={}, dtype={})")
            .format(self.eps, self.min, self.max, self.dtype);
      });
  nb::class_<IntegerInfo>(module, "IntegerInfo", "The limits of an integer type.")
      .def_ro("bits", &IntegerInfo::bits, "The bits of one number.")
      .def_ro("max", &IntegerInfo::max, "The largest number.")
      .def_ro("min", &IntegerInfo::min, "The smallest number.")
      .def_ro("dtype", &IntegerInfo::dtype, "The type that these describe.")
      .def("__repr__", [](const IntegerInfo& self) {
        return nb::str("iinfo(min={}, max={}, dtype={})").format(self.min, self.max, self.dtype);
      });
  module.def(
      "finfo", [](nb::handle type) { return finfo(type_of("finfo", type)); }, "type"_a,
      "The limits of a floating-point type or array, or of a complex one's parts.");
  module.def(
      "iinfo", [](nb::handle type) { return iinfo(type_of("iinfo", type)); }, "type"_a,
      "The limits of an integer type or array.");
}

}  // namespace

nb::object to_python(DType type) {
  static auto* const objects = new std::vector<nb::handle>;
  const auto index = static_cast<std::size_t>(type);
  objects->resize(std::max(objects->size(), index + 1));
  if (!(*objects)[index].is_valid()) (*objects)[index] = nb::cast(TypeObject{type}).release();
  return nb::borrow((*objects)[index]);
}

std::string code_of(DType type) {
  if (type == DType::bfloat16 || is_record(type)) return {};
  const std::string start{itemsize(type) == 1 ? '|' : native_order, name(type).front()};
  return start + std::to_string(itemsize(type));
}

std::optional<DType> type_with_code(std::string_view code) {
  const bool has_order = code.find_first_of("<>=|") == 0;
  const char order = has_order ? code.front() : '=';
  code.remove_prefix(has_order ? 1 : 0);
  return find_type([&](DType type) {
    const std::string own = code_of(type);
    const bool is_native = order == native_order || order == '=' || itemsize(type) == 1;
    return is_native && !own.empty() && code == std::string_view(own).substr(1);
  });
}

std::optional<DType> dtype_in(nb::handle object) noexcept {
  if (const auto* own = instance_in<TypeObject>(object)) return own->type;
  const nb::object text = nb::isinstance<nb::str>(object)
                              ? nb::borrow(object)
                              : nb::getattr(object, object.is_type() ? "__name__" : "name", {});
  std::string_view spelling;
  if (!text.is_valid() || !nb::try_cast(text, spelling)) return std::nullopt;
  const std::optional<DType> named = type_named(spelling);
  return named || !text.is(object) ? named : type_with_code(spelling);
}

void bind_types(nb::module_& module) {
  bind_type_class(module);
  bind_limits(module);
  module.def(
      "can_cast", [](nb::handle from, DType to) { return can_cast(type_of("can_cast", from), to); },
      "from_"_a, "to"_a, "Whether promotion takes the first type, or array's type, to the second.");
  module.def("isdtype", is_of_kind, "dtype"_a, "kind"_a,
             "Whether the type is `kind`: a type, a name such as 'integral' or 'real floating', or "
             "any of a tuple of those.");
  module.def("result_type", common_type, "arrays_and_dtypes"_a,
             nb::sig("def result_type(*arrays_and_dtypes: object) -> kiln._core.DType"),
             "The type in which these arrays, types and Python numbers meet.");
}

}  // namespace kiln::python
