// The class `Rng`.
#include "binding.hpp"

namespace kiln::python {
namespace {

using Type = std::optional<DType>;

DType floating(Type given, Device device) {
  return given ? *given : supported_type(DType::float64, device);
}

AnyArray uniform(Rng& self, const Shape& shape, Type type, double low, double high,
                 const DeviceArgument& where) {
  const Device device = where.or_default();
  return self.uniform(shape, floating(type, device), low, high, device);
}

AnyArray normal(Rng& self, const Shape& shape, Type type, double mean, double deviation,
                const DeviceArgument& where) {
  const Device device = where.or_default();
  return self.normal(shape, floating(type, device), mean, deviation, device);
}

AnyArray integers(Rng& self, const Shape& shape, Type given, const Number& low, const Number& high,
                  const DeviceArgument& device) {
  const DType type = given.value_or(DType::int64);
  return self.integers(shape, type, low.for_type(type), high.for_type(type), device.placement());
}

AnyArray bits(Rng& self, const Shape& shape, Type type, const DeviceArgument& device) {
  return self.bits(shape, type.value_or(DType::uint32), device.placement());
}

}  // namespace

void bind_random(nb::module_& module) {
  nb::class_<Rng>(module, "Rng", nb::is_final(),
                  "A generator of random arrays, which are lazy, and the same on every device and "
                  "in every release. Threads may share one; a copy repeats its draws.")
      .def(nb::init<std::uint64_t, std::uint64_t>(), "seed"_a, "draws"_a = 0,
           "`Rng(other.seed, other.draws)` goes on where `other` is.")
      .def_prop_ro("seed", &Rng::seed, "What it was made with.")
      .def_prop_ro("draws", &Rng::draws, "How many arrays it has given.")
      .def("uniform", uniform, "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "low"_a = 0.0,
           "high"_a = 1.0, "device"_a = nb::none(), unlocked,
           "From low up to high, which is left out; by default of float64.")
      .def("normal", normal, "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "mean"_a = 0.0,
           "std"_a = 1.0, "device"_a = nb::none(), unlocked,
           "Normally distributed; by default of float64.")
      .def("integers", integers, "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "low"_a = 0,
           "high"_a, "device"_a = nb::none(), unlocked,
           "From low up to high, which is left out; by default of int64.")
      .def("bits", bits, "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
           unlocked, "The generator's own words, as uint32, the default, or uint64.")
      .def(
          "permutation",
          [](Rng& self, const AnyArray& x, std::int64_t axis) { return self.permutation(x, axis); },
          "x"_a, nb::kw_only(), "axis"_a = 0, unlocked,
          "A copy with the slices along one axis shuffled.")
      .def(
          "permutation",
          [](Rng& self, std::int64_t count, const DeviceArgument& device) -> AnyArray {
            return self.permutation(count, device.placement());
          },
          "x"_a, nb::kw_only(), "device"_a = nb::none(), unlocked, "The numbers below x, shuffled.")
      .def("__reduce__",
           [](const Rng& self) {
             return nb::make_tuple(nb::type<Rng>(), nb::make_tuple(self.seed(), self.draws()));
           })
      .def("__repr__", [](const Rng& self) {
        return nb::str("Rng({}, draws={})").format(self.seed(), self.draws());
      });
}

}  // namespace kiln::python
