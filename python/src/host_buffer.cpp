// Understands a buffer's format, and copies its elements to a device.
#include "host_buffer.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "binding.hpp"
#include "elements.hpp"

namespace kiln::python {
namespace {

std::string_view format_of(const Py_buffer& view) {
  return view.format != nullptr ? view.format : "B";
}

/// Whether a letter of the `struct` module's formats, less its size, suits the type.
bool suits(std::string_view code, DType type) {
  const auto is_one_of = [&](std::string_view letters) {
    return code.size() == 1 && letters.find(code[0]) != std::string_view::npos;
  };
  if (is_bool(type)) return code == "?";
  if (is_signed_integer(type)) return is_one_of("bhilqn");
  if (is_unsigned_integer(type)) return is_one_of("BHILQN");
  if (is_floating(type)) return is_one_of("efd") && type != DType::bfloat16;
  return code == "Zf" || code == "Zd" || is_one_of("FD");
}

DType type_of(const Py_buffer& view) {
  const std::string_view format = format_of(view);
  const std::string_view code =
      format.substr(std::min(format.find_first_not_of("@=<>!"), format.size()));
  const auto fits = [&](DType type) {
    return itemsize(type) == view.itemsize && suits(code, type);
  };
  if (const std::optional<DType> type = find_type(fits)) return *type;
  throw TypeError("asarray: no element type has the buffer format '" + std::string(format) + "'");
}

bool names_other_order(std::string_view format) {
  if constexpr (std::endian::native == std::endian::big) return format.starts_with('<');
  return format.starts_with('>') || format.starts_with('!');
}

}  // namespace

HostBuffer::View::View(nb::handle object) : Py_buffer{} {
  if (PyObject_GetBuffer(object.ptr(), this, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  // NumPy's scalars of times show their bytes, as if those were the elements.
  if (ndim == 1 && itemsize == 1 && nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0))) {
    PyBuffer_Release(this);
    throw TypeError("asarray: " + type_name_of(object) + " is not a number");
  }
}

HostBuffer::HostBuffer(nb::handle object)
    : view_(object),
      type_(type_of(view_)),
      shape_(std::span(view_.shape, view_.ndim)),
      is_swapped_(names_other_order(format_of(view_))) {}

std::vector<std::byte> HostBuffer::native_bytes() const {
  std::vector<std::byte> bytes(view_.len);
  if (PyBuffer_ToContiguous(bytes.data(), &view_, view_.len, 'C') != 0) throw nb::python_error();
  const int size = itemsize(real_type(type_));
  for (auto part = bytes.begin(); is_swapped_ && part != bytes.end(); part += size)
    std::reverse(part, part + size);
  return bytes;
}

AnyArray HostBuffer::upload(Device device) const {
  if (PyBuffer_IsContiguous(&view_, 'C') != 0 && !is_swapped_) {
    const std::span bytes(static_cast<const std::byte*>(view_.buf), view_.len);
    return without_gil([&] { return from_bytes(bytes, shape_, type_, device); });
  }
  const auto is_aligned = [&](std::intptr_t offset) { return offset % view_.itemsize == 0; };
  const Strides strides = std::span(view_.strides, view_.strides != nullptr ? view_.ndim : 0);
  if (is_swapped_ || !is_aligned(reinterpret_cast<std::intptr_t>(view_.buf)) ||
      !std::ranges::all_of(strides, is_aligned)) {
    const std::vector<std::byte> bytes = native_bytes();
    return without_gil([&] { return from_bytes(bytes, shape_, type_, device); });
  }
  const WithoutGil released;
  AnyArray array = empty(shape_, type_, device);
  with_element_type(type_, [&]<class T>(std::type_identity<T>) {
    copy(array, host_view(static_cast<const T*>(view_.buf), shape_, strides));
  });
  return array;
}

AnyArray HostBuffer::to_array(DType type, Device device) const {
  // What the device cannot hold is converted on the CPU.
  const bool fits = supported_type(type_, device) == type_;
  AnyArray array = upload(fits ? device : without_gil([] { return kiln::device("cpu"); }));
  if (fits && type == type_) return array;
  return without_gil([&] { return astype(std::move(array), type).to(device); });
}

}  // namespace kiln::python
