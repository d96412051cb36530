// Numbers that an object shows through Python's buffer protocol.
#pragma once

#include <cstddef>
#include <vector>

#include "kiln/placement.hpp"
#include "objects.hpp"

namespace kiln::python {

/// Holds the object's memory in place. It needs the GIL, which it releases while copying.
class HostBuffer {
 public:
  /// Throws `TypeError` unless the elements are numbers of one of kiln's types.
  explicit HostBuffer(nb::handle object);

  DType dtype() const { return type_; }
  const Shape& shape() const { return shape_; }
  /// Whether the bytes of a number are not in the host's order.
  bool is_swapped() const { return is_swapped_; }

  /// The elements in row-major order, and in the host's byte order.
  std::vector<std::byte> native_bytes() const;

  /// A copy, in this type.
  AnyArray to_array(DType type, Device device) const;

 private:
  struct View : Py_buffer {
    explicit View(nb::handle object);
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View() { PyBuffer_Release(this); }
  };

  AnyArray upload(Device device) const;

  View view_;
  DType type_;
  Shape shape_;
  bool is_swapped_;
};

}  // namespace kiln::python
