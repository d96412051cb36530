// What array functions are written against: making, viewing, writing and reading lazy storages.
//
// Callers check shapes, types, axes and devices; nothing here does. Handles are never empty. An
// array passed by value is consumed: the scheduler takes a handle that outlives a call as a sign
// that the value is wanted again, so callers move their temporaries in.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/constant.hpp"
#include "core/layout.hpp"
#include "ir/op.hpp"
#include "kiln/detail/handle.hpp"
#include "kiln/placement.hpp"
#include "runtime/device.hpp"
#include "schedule/function.hpp"
#include "schedule/reduction.hpp"

namespace kiln::graph {

using detail::Handle;
using schedule::Reduction;

/// An array, or a constant if the handle is empty.
struct Operand {
  Handle array;
  Constant constant;
};

/// The kind of a result of both. Host memory is slow for the device, so it gives way; unified
/// memory serves both sides.
inline std::optional<Memory> prevailing(std::optional<Memory> a, std::optional<Memory> b) {
  if (!a || !b) return a ? a : b;
  return *a == Memory::host || *b == Memory::unified ? b : a;
}

/// Where a new storage lives.
struct Place {
  Place(runtime::Device& on, std::optional<Memory> kind = {}, Access mode = Access::read_write)
      : device(&on), memory(kind), access(mode), follows_operands(!kind) {}

  /// For the steps that lead to a result, which `with_access` then restricts.
  Place unrestricted() const { return {*device, memory}; }

  runtime::Device* device;
  /// If absent, the storage is in device memory, and has no say in the kinds of its results.
  std::optional<Memory> memory;
  Access access;
  /// Whether operands' kinds count too, as `prevailing` says.
  bool follows_operands;
};

/// Where results computed from the array belong.
Place place_of(const Handle& array);

DType type_of(const Handle& array);
const Shape& shape_of(const Handle& array);
Layout layout_of(const Handle& array);
/// Of the elements that it shows, were they dense.
std::int64_t bytes_of(const Handle& array);
runtime::Device& device_of(const Handle& array);
Memory memory_of(const Handle& array);
/// Whether kernels may not write the elements: by the storage's access, or as a broadcast view's.
bool is_read_only(const Handle& array);
/// Throw `ValueError` if kernels may not do that. The functions below check for themselves.
void check_readable(std::string_view operation, const Handle& array);
void check_writable(std::string_view operation, const Handle& array);
/// False only if no byte belongs to both arrays, even through wrapped memory.
bool may_alias(const Handle& a, const Handle& b);
/// Whether the storage has been computed, or at least launched.
bool is_ready(const Handle& array);

/// Sets the access of a new storage that nothing else refers to.
Handle with_access(Handle array, Access access);

/// A new uninitialised storage.
Handle allocate(DType type, const Shape& shape, const Place& place);

/// A new storage with a copy of row-major host data.
Handle upload(const void* data, DType type, const Shape& shape, const Place& place);

/// The lazy int64 array 0, 1, 2… of shape `(count,)`.
Handle iota(std::int64_t count, const Place& place);

/// A lazy scalar operation with the result `type`. It consumes the operands, which broadcast to
/// `shape`. `convert` to the operand's own type makes a copy, or fills an array with a constant.
/// That and `select` take records too.
Handle elementwise(ir::Op op, DType type, const Shape& shape, const Place& place,
                   std::span<Operand> operands);

/// A function's arguments, at most `max_operands` in all, which the call consumes.
struct Call {
  schedule::FunctionPtr function;
  /// They broadcast to the result's shape. Their leaves, in order, are the function's parameters.
  std::span<Operand> operands = {};
  /// They broadcast too, and are the function's buffers: offset 0 is the element that goes with the
  /// result's, so a view of rank 0 gives one origin to all. The function may read anywhere in a
  /// table's storage, which is not empty, and is put in memory first.
  std::span<Handle> tables = {};
  /// For a function that can fault: throws the error for one of the codes that it reported. Reading
  /// any array that depends on the call then throws that. It may hold no array.
  std::function<void(std::int64_t code)> raise = {};
};

inline constexpr int max_operands = 255;

/// A lazy array whose elements' leaves the function yields. It fuses as `elementwise` does. Several
/// results are one record (`tuple_type`), whose fields are views; those stay lazy too.
Handle call(Call call, DType type, const Shape& shape, const Place& place);

/// The values as `type`, in a lazy storage of their own. A write-only array must keep its type.
Handle copy(Handle array, DType type);

/// A lazy reduction over the axes whose bits are set in `axes`, of which none is empty. `shape` is
/// the remaining extents, with any ones among them. It accumulates in the operand's type, which is
/// not a 16-bit float; `argmin` and `argmax` give the int64 row-major position among those axes.
Handle reduce(Reduction reduction, Handle operand, std::uint32_t axes, const Shape& shape);

/// The same with a function that takes two elements' leaves and yields one's, is associative and
/// commutative, and has no buffers. `identity` has a constant for each leaf.
Handle reduce(schedule::FunctionPtr combine, std::span<const Constant> identity, Handle operand,
              std::uint32_t axes, const Shape& shape);

/// Another view of the same storage, lazy or not. The layout may have another type, and must stay
/// within the storage. A view of a read-only array is read-only.
Handle view(Handle array, Layout layout, bool read_only = false);

/// Writes `source`, which has the destination's type and broadcasts to its shape, as if `source`
/// and every other lazy array had been computed first.
void write(const Handle& destination, Handle source);

struct Use {
  const Handle* array = nullptr;
  bool written = false;
};

/// Gets one argument for each use, at the first element of its view.
using Work = std::function<void(runtime::Stream&, std::span<const runtime::BufferArgument>)>;

/// Lets work that the graph cannot see into, such as a sort or a library call, queue itself on the
/// current stream. The arrays, at least one, share a device. They are computed first, as is
/// whatever still reads the written ones. The work must not call into the graph.
void access(std::span<const Use> uses, const Work& work);

/// Starts to compute the arrays' storages, together. They may be on different devices. Like every
/// read, it throws the error of a fault on which one of them depends.
void evaluate(std::span<const Handle* const> arrays);

/// Computes the storage and whatever still reads it, and waits for all of that.
void synchronize(const Handle& array);

/// Copies the elements to the host in row-major order, and waits for them. Of a lazy storage, a
/// view that shows a part computes only that part where it can.
void download(const Handle& array, void* destination);

/// The kernels that evaluating the arrays would launch, with their traffic and source.
std::string explain(std::span<const Handle* const> arrays);

}  // namespace kiln::graph
