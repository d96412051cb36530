// The buffer protocol both ways, and the conversions to NumPy's arrays and to bytes.
#include <algorithm>
#include <memory>

#include "binding.hpp"
#include "callbacks.hpp"
#include "foreign.hpp"
#include "host_buffer.hpp"
#include "ownership.hpp"

namespace kiln::python {
namespace {

/// In the `struct` module's letters; null if it has none.
const char* format_of(DType type) {
  constexpr bool is_long_wide = sizeof(long) == sizeof(std::int64_t);
  switch (type) {
    case DType::bool_: return "?";
    case DType::int8: return "b";
    case DType::int16: return "h";
    case DType::int32: return "i";
    case DType::int64: return is_long_wide ? "l" : "q";
    case DType::uint8: return "B";
    case DType::uint16: return "H";
    case DType::uint32: return "I";
    case DType::uint64: return is_long_wide ? "L" : "Q";
    case DType::float16: return "e";
    case DType::float32: return "f";
    case DType::float64: return "d";
    case DType::complex64: return "Zf";
    case DType::complex128: return "Zd";
    default: return nullptr;
  }
}

bool asks(int flags, int request) { return (flags & request) == request; }

/// The order in which the elements must be adjacent, if any.
char order_for(int flags) {
  if (asks(flags, PyBUF_ANY_CONTIGUOUS)) return 'A';
  if (asks(flags, PyBUF_F_CONTIGUOUS)) return 'F';
  return asks(flags, PyBUF_C_CONTIGUOUS) || !asks(flags, PyBUF_STRIDES) ? 'C' : '\0';
}

/// Empty if the array can be shown as asked, as far as its strides do not matter.
std::string obstacle(const AnyArray& array, int flags) {
  if (!is_cpu(array.device()))
    return "the array is on " + array.device().id() + "; move it with to_device('cpu')";
  if (asks(flags, PyBUF_FORMAT) && format_of(array.dtype()) == nullptr)
    return "no format describes " + std::string(name(array.dtype())) + "; convert it with astype";
  if (array.access() == Access::write_only) return "the array is write-only";
  if (asks(flags, PyBUF_WRITABLE) && array.access() == Access::read_only)
    return "the array is read-only";
  return {};
}

int decline(const std::string& reason) {
  PyErr_Format(PyExc_BufferError, "buffer: %s", reason.c_str());
  return -1;
}

struct Geometry {
  std::vector<Py_ssize_t> extents;
  std::vector<Py_ssize_t> strides;
};

int get_buffer(PyObject* self, Py_buffer* view, int flags) noexcept {
  *view = {};
  return in_slot(-1, [&] {
    const AnyArray& array = *array_in(self);
    if (const std::string reason = obstacle(array, flags); !reason.empty()) return decline(reason);
    const Strides strides = array.strides();
    auto axes = std::make_unique<Geometry>(
        Geometry{{array.shape().begin(), array.shape().end()}, {strides.begin(), strides.end()}});
    view->len = array.nbytes();
    view->itemsize = array.element_size();
    view->readonly = array.access() == Access::read_only ? 1 : 0;
    view->ndim = array.ndim();
    view->shape = axes->extents.data();
    view->strides = axes->strides.data();
    const char order = order_for(flags);
    if (order != '\0' && PyBuffer_IsContiguous(view, order) == 0)
      return decline("the elements are not adjacent in the order asked for; use a copy()");

    static constinit std::max_align_t nothing{};  // Some consumers take null for a failure.
    void* const first = without_gil([&] { return array.device_ptr().get(); });
    view->buf = first != nullptr ? first : &nothing;
    if (asks(flags, PyBUF_FORMAT)) view->format = const_cast<char*>(format_of(array.dtype()));
    if (!asks(flags, PyBUF_STRIDES)) view->strides = nullptr;
    if (!asks(flags, PyBUF_ND)) {
      view->ndim = 1;
      view->shape = nullptr;
    }
    view->internal = axes.release();
    view->obj = Py_NewRef(self);
    return 0;
  });
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) noexcept {
  delete static_cast<Geometry*>(view->internal);
}

nb::object memory_view(nb::handle object) { return checked(PyMemoryView_FromObject(object.ptr())); }

nb::object to_numpy(ArrayHandle self, nb::handle type, std::optional<bool> copy) {
  const AnyArray& array = *array_in(self);
  if (format_of(array.dtype()) == nullptr) {
    throw TypeError("__array__: NumPy has no " + std::string(name(array.dtype())) +
                    "; convert with astype");
  }
  const bool moves = !is_cpu(array.device());
  if (moves && copy == false) {
    throw ValueError("__array__: an array on " + array.device().id() +
                     " needs a copy, and copy is False");
  }
  const nb::object source =
      moves ? to_python(without_gil([&] { return copy_of(array, std::nullopt, device("cpu")); }))
            : nb::borrow(self);
  nb::dict keywords;
  if (copy && !moves) keywords["copy"] = *copy;
  return call_python(nb::module_::import_("numpy").attr("asarray"),
                     nb::make_tuple(memory_view(source), type), keywords);
}

nb::bytes to_bytes(const AnyArray& self) {
  auto bytes = nb::borrow<nb::bytes>(checked(PyBytes_FromStringAndSize(nullptr, self.nbytes())));
  const std::span room(PyBytes_AS_STRING(bytes.ptr()), bytes.size());
  without_gil([&] { self.to_bytes(std::as_writable_bytes(room)); });
  return bytes;
}

AnyArray of_bytes(nb::handle data, const Shape& shape, DType type, const DeviceArgument& device) {
  const nb::object owner = memory_view(data);
  const Py_buffer& view = *PyMemoryView_GET_BUFFER(owner.ptr());
  if (PyBuffer_IsContiguous(&view, 'C') == 0) throw ValueError("the bytes are not contiguous");
  const std::span bytes(static_cast<const std::byte*>(view.buf), view.len);
  return without_gil([&] { return from_bytes(bytes, shape, type, device.placement()); });
}

}  // namespace

AnyArray borrow_buffer(nb::handle object) {
  const nb::object owner = memory_view(object);  // While it lives, the memory stays where it is.
  const HostBuffer buffer(owner);
  if (buffer.is_swapped())
    throw ValueError("asarray: the other byte order needs a copy, and copy is False");
  const Py_buffer& view = *PyMemoryView_GET_BUFFER(owner.ptr());
  WrapOptions<void> options{.strides = std::span(view.strides, view.ndim),
                            .deleter = keep_alive(owner),
                            .access = view.readonly != 0 ? Access::read_only : Access::read_write};
  const WithoutGil released;
  options.device = device("cpu");
  return wrap(DevicePtr<void>(view.buf), buffer.shape(), buffer.dtype(), options);
}

void add_buffer_slots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(),
               {slot(Py_bf_getbuffer, get_buffer), slot(Py_bf_releasebuffer, release_buffer)});
}

void bind_buffers(nb::module_& module, ArrayClass& array) {
  module.def("_from_bytes", of_bytes, "data"_a, "shape"_a, "dtype"_a, "device"_a,
             "The reverse of `tobytes`, for any contiguous buffer.");
  array.def("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none(),
            nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                    "typing.Any"),
            "A NumPy array, which shares the elements if they are on the CPU.");
  array.def("tobytes", to_bytes, "A copy of the elements' bytes, in row-major order.");
}

}  // namespace kiln::python
