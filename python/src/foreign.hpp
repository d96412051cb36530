// Arrays over other libraries' memory, by each of the protocols that describe it.
#pragma once

#include <optional>

#include "asarray.hpp"

namespace kiln::python {

/// Whether the object offers one of the protocols.
bool is_foreign(nb::handle object);

/// `asarray` of such an object.
nb::object from_foreign(nb::handle object, const ArrayRequest& request);

/// A copy that owns its memory, on the device, and if none is given in the nearest type it has.
AnyArray copy_of(const AnyArray& borrowed, std::optional<DType> type, Device device);

/// Of an object that has `__dlpack__`. With `may_copy`, its library is asked for a copy of what it
/// cannot share; otherwise that is a `BufferError`.
AnyArray borrow_dlpack(nb::handle object, bool may_copy);

/// Of an object that has `__cuda_array_interface__`.
AnyArray borrow_cuda_array(nb::handle object);

/// Of an object that has a buffer.
AnyArray borrow_buffer(nb::handle object);

/// The stream of a GPU that the protocols call by this number: 1, 2 or a handle.
Stream numbered_stream(Device device, std::uintptr_t number);

inline constexpr std::uintptr_t legacy_stream = 1;

inline bool is_cpu(Device device) { return device.id() == "cpu"; }
inline bool is_cuda(Device device) { return device.id().starts_with("cuda"); }

}  // namespace kiln::python
