// The functions that make arrays: of Python's objects, of constants and of ranges.
#include "asarray.hpp"
#include "binding.hpp"

namespace kiln::python {
namespace {

using Type = std::optional<DType>;
using Make = AnyArray (*)(const Shape&, DType, const Placement&);

/// The type that is asked for, or else the device's nearest to the one that the values have.
DType type_or(Type given, DType natural, Device device) {
  return given ? *given : supported_type(natural, device);
}

Placement placement_like(const AnyArray& model, const DeviceArgument& device) {
  const std::optional<Device> given = device.get();
  return !given || given == model.device() ? model.placement() : Placement(*given);
}

void define_constant(nb::module_& module, const std::string& name, Make make,
                     const std::string& contents) {
  module.def(
      name.c_str(),
      [make](const Shape& shape, Type type, const DeviceArgument& where) {
        const Device device = where.or_default();
        return make(shape, type_or(type, DType::float64, device), device);
      },
      "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(), unlocked,
      ("An array " + contents + ", by default of float64.").c_str());
  module.def((name + "_like").c_str(),
             [make](const AnyArray& x, Type type, const DeviceArgument& device) {
               return make(x.shape(), type.value_or(x.dtype()), placement_like(x, device));
             },
             "x"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(), unlocked,
             ("An array " + contents + ", with the shape of x, and by default its type and device.")
                 .c_str());
}

AnyArray filled(const Shape& shape, const Number& value, Type given, const DeviceArgument& where) {
  const Device device = where.or_default();
  const DType type = type_or(given, value.dtype(), device);
  return full(shape, value.for_type(type), type, device);
}

AnyArray filled_like(const AnyArray& x, const Number& value, Type given,
                     const DeviceArgument& device) {
  const DType type = given.value_or(x.dtype());
  return full(x.shape(), value.for_type(type), type, placement_like(x, device));
}

AnyArray identity(std::int64_t rows, std::optional<std::int64_t> columns, Diagonal diagonal,
                  Type type, const DeviceArgument& where) {
  const Device device = where.or_default();
  return eye(rows, columns.value_or(rows), diagonal.offset, type_or(type, DType::float64, device),
             device);
}

AnyArray steps(const Number& first, nb::typed<nb::handle, Number> second, const Number& step,
               Type given, const DeviceArgument& where) {
  const std::optional<Number> stop = second.is_none() ? first : any_number(second);
  if (!stop) throw TypeError("arange: stop is a number or None, not " + type_name_of(second));
  const Number start = second.is_none() ? Number{AnyScalar(0)} : first;
  const WithoutGil released;
  const Device device = where.or_default();
  DType natural = DType::int64;
  for (const Number& number : {start, *stop, step}) natural = result_type(natural, number.dtype());
  const DType type = type_or(given, natural, device);
  return arange(start.for_type(type), stop->for_type(type), step.for_type(type), type, device);
}

AnyArray spaced(const Number& start, const Number& stop, std::int64_t count, Type given,
                const DeviceArgument& where, bool endpoint) {
  const Device device = where.or_default();
  const DType natural = result_type(DType::float64, result_type(start.dtype(), stop.dtype()));
  const DType type = type_or(given, natural, device);
  return linspace(start.for_type(type), stop.for_type(type), count,
                  endpoint ? Endpoint::included : Endpoint::excluded, type, device);
}

}  // namespace

void bind_creation(nb::module_& module) {
  module.def(
      "asarray",
      [](nb::handle object, Type type, const DeviceArgument& device,
         std::optional<bool> copy) -> ArrayResult { return asarray(object, {type, device, copy}); },
      "obj"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
      "copy"_a = nb::none(),
      "An array of a number, nested sequences, a buffer or another library's array.\n\n"
      "A kiln array is returned as it is, if it has the type and the device. Foreign memory is "
      "copied unless `copy` is False, which raises ValueError if a copy is needed.");
  define_constant(module, "empty", empty, "whose elements are not initialised");
  define_constant(module, "zeros", zeros, "of zeros");
  define_constant(module, "ones", ones, "of ones");
  module.def("full", filled, "shape"_a, "fill_value"_a, "dtype"_a = nb::none(), nb::kw_only(),
             "device"_a = nb::none(), unlocked, "An array of one value, by default of its type.");
  module.def("full_like", filled_like, "x"_a, "fill_value"_a, "dtype"_a = nb::none(), nb::kw_only(),
             "device"_a = nb::none(), unlocked,
             "An array of one value, with the shape of x, and by default its type and device.");
  module.def("eye", identity, "n_rows"_a, "n_cols"_a = nb::none(), nb::kw_only(), "k"_a = 0,
             "dtype"_a = nb::none(), "device"_a = nb::none(), unlocked,
             "A matrix with ones where column - row == k, and zeros elsewhere.");
  module.def("arange", steps, "start"_a, "stop"_a = nb::none(), "step"_a = 1, nb::kw_only(),
             "dtype"_a = nb::none(), "device"_a = nb::none(),
             "start, start + step... up to but not including stop. A lone bound is the stop.");
  module.def("linspace", spaced, "start"_a, "stop"_a, "num"_a, nb::kw_only(),
             "dtype"_a = nb::none(), "device"_a = nb::none(), "endpoint"_a = true, unlocked,
             "`num` evenly spaced values from start to stop, or to one step short of it.");
}

}  // namespace kiln::python
