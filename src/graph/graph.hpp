// What array functions are written against: making, viewing, writing and reading lazy storages.
//
// Callers check shapes, types, axes and devices; nothing here does. Handles are never empty. An
// array passed by value is consumed: the scheduler takes a handle that outlives a call as a sign
// that the value is wanted again, so callers move their temporaries in.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/constant.hpp"
#include "core/layout.hpp"
#include "ir/op.hpp"
#include "kiln/detail/handle.hpp"
#include "runtime/device.hpp"
#include "schedule/reduction.hpp"

namespace kiln::graph {

using detail::Handle;
using schedule::Reduction;

/// An array, or a constant if the handle is empty.
struct Operand {
  Handle array;
  Constant constant;
};

DType type_of(const Handle& array);
const Shape& shape_of(const Handle& array);
Layout layout_of(const Handle& array);
runtime::Device& device_of(const Handle& array);
bool is_read_only(const Handle& array);
/// Whether the storage has been computed, or at least launched.
bool is_ready(const Handle& array);

/// A new uninitialised storage.
Handle allocate(DType type, const Shape& shape, runtime::Device& device);

/// A new storage with a copy of row-major host data.
Handle upload(const void* data, DType type, const Shape& shape, runtime::Device& device);

/// The lazy int64 array 0, 1, 2… of shape `(count,)`.
Handle iota(std::int64_t count, runtime::Device& device);

/// A lazy scalar operation with the result `type`. It consumes the operands, which broadcast to
/// `shape`. `convert` to the operand's own type makes a copy, or fills an array with a constant.
Handle elementwise(ir::Op op, DType type, const Shape& shape, runtime::Device& device,
                   std::span<Operand> operands);

/// The values as `type`, in a lazy storage of their own.
Handle copy(Handle array, DType type);

/// A lazy reduction over the axes whose bits are set in `axes`, of which none is empty. `shape` is
/// the remaining extents, with any ones among them. It accumulates in the operand's type, which is
/// not a 16-bit float; `argmin` and `argmax` give the int64 row-major position among those axes.
Handle reduce(Reduction reduction, Handle operand, std::uint32_t axes, const Shape& shape);

/// Another view of the same storage, lazy or not. The layout may have another type, and must stay
/// within the storage. A view of a read-only array is read-only.
Handle view(Handle array, Layout layout, bool read_only = false);

/// Writes `source`, which has the destination's type and broadcasts to its shape, as if `source`
/// and every other lazy array had been computed first.
void write(const Handle& destination, Handle source);

/// Starts to compute the arrays' storages, together. They may be on different devices.
void evaluate(std::span<const Handle* const> arrays);

/// Computes the storage and whatever still reads it, and waits for all of that.
void synchronize(const Handle& array);

/// Copies the elements to the host in row-major order, and waits for them. Of a lazy storage, a
/// view that shows a part computes only that part where it can.
void download(const Handle& array, void* destination);

/// The kernels that evaluating the arrays would launch, with their traffic and source.
std::string explain(std::span<const Handle* const> arrays);

}  // namespace kiln::graph
