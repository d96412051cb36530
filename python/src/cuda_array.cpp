// Version 3 of `__cuda_array_interface__`, both ways.
#include "binding.hpp"
#include "foreign.hpp"
#include "ownership.hpp"

namespace kiln::python {
namespace {

DType type_of(std::string_view text) {
  if (const std::optional<DType> type = type_with_code(text)) return *type;
  throw TypeError("asarray: no element type has the typestr '" + std::string(text) + "'");
}

/// An `AttributeError` tells consumers to try another protocol.
nb::dict describe(const AnyArray& self) {
  const std::string code = code_of(self.dtype());
  if (!is_cuda(self.device()) || code.empty() || self.access() == Access::write_only) {
    throw nb::attribute_error(
        "only a readable array of one of NumPy's types on a CUDA device has "
        "__cuda_array_interface__");
  }
  // The legacy stream outlives every array, and consumers that ignore `stream` mostly use it.
  const void* const first =
      without_gil([&] { return self.lock(numbered_stream(self.device(), legacy_stream)).get(); });
  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = self.shape();
  interface["typestr"] = code;
  interface["strides"] = self.is_contiguous() ? nb::none() : to_python(self.strides());
  interface["data"] =
      nb::make_tuple(reinterpret_cast<std::uintptr_t>(first), self.access() == Access::read_only);
  interface["stream"] = legacy_stream;
  return interface;
}

nb::object optional_entry(const nb::dict& interface, const char* key) {
  return interface.contains(key) ? nb::object(interface[key]) : nb::none();
}

Shape integers_of(nb::handle entry) {
  if (const std::optional<Shape> integers = shape_in(entry)) return *integers;
  throw TypeError("asarray: the shape and strides in __cuda_array_interface__ are tuples, not " +
                  type_name_of(entry));
}

std::uintptr_t address_of(nb::handle entry) {
  std::uintptr_t address = 0;
  if (nb::try_cast(entry, address)) return address;
  throw TypeError("asarray: the data and stream in __cuda_array_interface__ are addresses");
}

}  // namespace

AnyArray borrow_cuda_array(nb::handle object) {
  const nb::object entries = object.attr("__cuda_array_interface__");
  if (!nb::isinstance<nb::dict>(entries))
    throw TypeError("asarray: __cuda_array_interface__ is a dict, not " + type_name_of(entries));
  const auto interface = nb::borrow<nb::dict>(entries);
  if (!optional_entry(interface, "mask").is_none())
    throw ValueError("asarray: the array has a mask, and kiln's have none; fill it first");
  const DType type = type_of(nb::str(nb::object(interface["typestr"])).c_str());
  const Shape shape = integers_of(interface["shape"]);
  const nb::object data = interface["data"];
  const DevicePtr<void> first(address_of(data[0]));
  const bool is_read_only = static_cast<bool>(nb::bool_(nb::object(data[1])));
  const nb::object strides = optional_entry(interface, "strides");
  const nb::object stream = optional_entry(interface, "stream");
  const bool has_stream = !stream.is_none();
  const std::uintptr_t number = has_stream ? address_of(stream) : 0;
  const WrapOptions<void> options{.strides = strides.is_none() ? Strides() : integers_of(strides),
                                  .deleter = keep_alive(object),
                                  .access = is_read_only ? Access::read_only : Access::read_write};

  const WithoutGil released;
  // The pointer tells which GPU it is. Managed memory could otherwise pass for the CPU's.
  const DeviceScope on_gpu(is_cuda(default_device()) ? default_device() : device("cuda:0"));
  AnyArray array = wrap(first, shape, type, options);
  if (!has_stream) return array;
  const Stream producer = numbered_stream(array.device(), number);
  // A lease orders kiln's reads after the stream only if it may write.
  array.access() == Access::read_only ? producer.synchronize() : array.lock(producer).release();
  return array;
}

void bind_cuda_array(ArrayClass& array) {
  array.def_prop_ro("__cuda_array_interface__", describe,
                    nb::sig("def __cuda_array_interface__(self) -> dict[str, typing.Any]"),
                    "Describes an array on a CUDA device to CuPy, Numba and PyTorch.");
}

}  // namespace kiln::python
