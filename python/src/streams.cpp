// The classes `Stream` and `Event`.
#include "binding.hpp"
#include "scopes.hpp"

namespace kiln::python {

void bind_streams(nb::module_& module) {
  nb::class_<Event>(module, "Event", nb::is_final(), "A point in a stream; `record` makes one.")
      .def("query", &Event::query, unlocked, "Whether the work before it has finished.")
      .def("synchronize", &Event::synchronize, unlocked, "Waits for the work before it.");

  nb::class_<Stream> stream(module, "Stream", nb::is_final(),
                            "A queue of work on one device. Streams run alongside each other, and "
                            "kiln makes each wait for the others' uses of its arrays.");
  stream
      .def(
          "__init__",
          [](Stream* self, const DeviceArgument& device) {
            new (self) Stream(device.or_default());
          },
          "device"_a = nb::none(), unlocked, "A new stream.")
      .def_static(
          "current",
          [](const DeviceArgument& device) { return Stream::current(device.or_default()); },
          "device"_a = nb::none(), unlocked, "The stream to which this thread's work goes.")
      .def_static(
          "borrow",
          [](const DeviceArgument& device, std::uintptr_t handle) {
            return Stream::borrow(device.or_default(), reinterpret_cast<void*>(handle));
          },
          "device"_a, "handle"_a, unlocked,
          "Queues work on another library's CUDA stream or OpenCL queue, which must outlive it.")
      .def_prop_ro("device", &Stream::device, "The device whose work it runs.")
      .def_prop_ro("handle", &Stream::native<std::uintptr_t>,
                   "The CUDA stream or OpenCL queue, as an integer; 0 on the CPU.")
      .def("record", &Stream::record, unlocked,
           "Marks the end of the work queued so far. A lazy array is queued once it is evaluated.")
      .def("wait", &Stream::wait, "event"_a, unlocked,
           "Holds later work back until the event has passed.")
      .def("synchronize", &Stream::synchronize, unlocked, "Waits for the work queued so far.")
      .def("query", &Stream::query, unlocked, "Whether the work queued so far has finished.")
      .def(
          "__eq__",
          [](const Stream& self, nb::handle other) {
            return nb::isinstance<Stream>(other) && self == nb::cast<const Stream&>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Stream& self) { return nb::hash(nb::cast(self.device())); })
      .def("__repr__", [](const Stream& self) { return "<Stream on " + self.device().id() + ">"; });
  make_context_manager(stream, "Sends the work that this thread starts on its device to it.",
                       std::identity());
}

}  // namespace kiln::python
