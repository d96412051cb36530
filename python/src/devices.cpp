// The class `Device`, and the functions that find devices.
#include "binding.hpp"

namespace kiln::python {

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", nb::is_final(),
                     "A processor and its memory. It equals its id, which may stand in for it.")
      .def(
          "__init__", [](Device* self, std::string_view id) { new (self) Device(device(id)); },
          "id"_a, unlocked, "The device with this id, such as 'cpu', 'cuda:0' or 'opencl:0'.")
      .def_prop_ro("id", &Device::id, "Such as 'cpu', 'cuda:0' or 'opencl:0'.")
      .def_prop_ro("name", &Device::name, "The maker's name for the hardware.")
      .def_prop_ro("has_float64", &Device::has_float64, "Whether it has float64 and complex128.")
      .def_prop_ro("memory_bytes", &Device::memory_bytes, "The size of its memory.")
      .def("synchronize", &Device::synchronize, unlocked, "Waits for all of its streams.")
      .def(
          "__eq__",
          [](const Device& self, nb::handle other) {
            if (const auto* device = instance_in<Device>(other)) return self == *device;
            return nb::cast(self.id()).equal(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Device& self) { return nb::hash(nb::cast(self.id())); })
      .def("__str__", &Device::id)
      .def("__repr__", [](const Device& self) { return "Device('" + self.id() + "')"; })
      .def("__reduce__", [](const Device& self) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.id()));
      });

  module.def("devices", devices, unlocked, "Every usable device, best first.");
  module.def("device", device, "id"_a, unlocked,
             "The device with this id. If there is none, DeviceError says why.");
  module.def("default_device", default_device, unlocked,
             "Where arrays go unless a device is given: this thread's choice, else the one that "
             "KILN_DEVICE names, else the best.");
}

}  // namespace kiln::python
