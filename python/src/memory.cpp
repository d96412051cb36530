// Kinds of memory, the placement of arrays, and pools.
#include "binding.hpp"
#include "scopes.hpp"

namespace kiln::python {
namespace {

using Name = std::optional<std::string_view>;

constexpr std::array<std::string_view, 3> access_names{"read_write", "read_only", "write_only"};

Memory memory_named(std::string_view name) {
  return choose<Memory>("memory", name, {"device", "unified", "host"});
}

std::optional<Memory> kind_of(Name name) {
  return name ? std::optional(memory_named(*name)) : std::nullopt;
}

struct MemoryChoice {
  Memory kind;
};

void bind_pool(nb::module_& module) {
  nb::class_<Pool>(module, "Pool", nb::is_final(),
                   "A device's memory pool, which keeps the blocks of dropped arrays for new ones.")
      .def("limit", &Pool::limit, unlocked, "The cap on used and cached bytes together, if any.")
      .def("set_limit", &Pool::set_limit, "bytes"_a.none(), unlocked,
           "Makes allocations beyond this many bytes raise OutOfMemory. None lifts the cap.")
      .def("trim", &Pool::trim, unlocked, "Returns every cached block to the system.")
      .def(
          "used_bytes", [](const Pool& self, Name kind) { return self.used_bytes(kind_of(kind)); },
          "memory"_a = nb::none(), unlocked, "Held by arrays, of one kind of memory or of all.")
      .def(
          "cached_bytes",
          [](const Pool& self, Name kind) { return self.cached_bytes(kind_of(kind)); },
          "memory"_a = nb::none(), unlocked, "Kept for reuse, of one kind of memory or of all.")
      .def("peak_bytes", &Pool::peak_bytes, unlocked, "The most bytes that have been used at once.")
      .def("reset_peak", &Pool::reset_peak, unlocked, "Starts `peak_bytes` afresh.");
}

void extend_device() {
  auto device = nb::borrow<nb::class_<Device>>(nb::type<Device>());
  device.def("pool", &Device::pool, "Its memory pool.");
  device.def(
      "supports",
      [](const Device& self, std::string_view kind) { return self.supports(memory_named(kind)); },
      "memory"_a, "Whether it has that kind of memory: 'device', 'unified' or 'host'.");
  make_context_manager(device, "Makes it this thread's default device.", std::identity());
}

AnyArray placed(const AnyArray& self, const DeviceArgument& device, Name kind, Name access) {
  Placement placement{device.get(), kind_of(kind)};
  if (access)
    placement.access = static_cast<Access>(position_among("access", *access, access_names));
  return self.to(placement);
}

void extend_array(ArrayClass& array) {
  using Self = const AnyArray&;
  array
      .def_prop_ro(
          "memory", [](Self self) { return name(self.memory()); },
          "'device'; 'unified', which moves to whichever side uses it; or the page-locked 'host'.")
      .def_prop_ro(
          "access", [](Self self) { return access_names[static_cast<std::size_t>(self.access())]; },
          "What operations may do with the elements: 'read_write', 'read_only' or 'write_only'.")
      .def("to", placed, "device"_a = nb::none(), nb::kw_only(), "memory"_a = nb::none(),
           "access"_a = nb::none(), unlocked,
           "The same values so placed, which share the elements if those already are. What is left "
           "out is kept.");
}

}  // namespace

void bind_memory(nb::module_& module, ArrayClass& array) {
  bind_pool(module);
  extend_device();
  extend_array(array);

  nb::class_<MemoryChoice> scope(module, "MemoryScope", nb::is_final(),
                                 "In a `with` statement, the kind of memory that new arrays get.");
  scope.def(
      "__init__",
      [](MemoryChoice* self, std::string_view kind) {
        new (self) MemoryChoice{memory_named(kind)};
      },
      "memory"_a, "Of 'device', 'unified' or 'host'.");
  make_context_manager(scope, "Makes the kind this thread's default.",
                       [](const MemoryChoice& choice) { return choice.kind; });

  module.def(
      "default_memory", [] { return name(default_memory()); },
      "The innermost MemoryScope's kind; else the one that KILN_MEMORY names; else 'device'.");
  module.def("may_alias", may_alias, "x1"_a, "x2"_a, unlocked,
             "False only if no byte belongs to both arrays.");
}

}  // namespace kiln::python
