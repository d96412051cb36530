// Makes arrays of DLPack tensors.
#include <array>
#include <limits>
#include <utility>

#include "core/format.hpp"
#include "kiln/wrap.hpp"
#include "ops/checks.hpp"
#include "ops/dlpack/abi.hpp"
#include "ops/memory/given_layout.hpp"
#include "ops/memory/wrapping.hpp"

namespace kiln::dlpack {
namespace {

constexpr std::string_view operation = "from_dlpack";

DType type_of(const Tensor& tensor) {
  if (const std::optional<DType> type = decode(tensor.type)) return *type;
  fail<TypeError>("{}: kiln has no type for DLPack's code {} with {} bits and {} lanes", operation,
                  tensor.type.code, tensor.type.bits, tensor.type.lanes);
}

Layout layout_of(const Tensor& tensor) {
  const DType type = type_of(tensor);
  if (tensor.rank < 0 || (tensor.rank > 0 && tensor.extents == nullptr)) {
    fail<ValueError>("{}: the tensor of rank {} has no valid shape", operation, tensor.rank);
  }
  const auto rank = static_cast<std::size_t>(tensor.rank);
  ops::check_rank(operation, rank);
  const Shape shape = std::span(tensor.extents, rank);
  Strides strides;
  for (std::size_t axis = 0; tensor.strides != nullptr && axis < rank; ++axis) {
    std::int64_t bytes = 0;
    // A stride that is never taken may be anything.
    if (shape[axis] > 1 && __builtin_mul_overflow(tensor.strides[axis], itemsize(type), &bytes)) {
      fail<ShapeError>("{}: a stride of {} elements spans more bytes than memory has", operation,
                       tensor.strides[axis]);
    }
    strides.push_back(shape[axis] > 1 ? bytes : itemsize(type));
  }
  return ops::given_layout(operation, tensor.data, type, shape, strides);
}

/// Pinned and managed memory name no GPU, so they go to the stream's.
Placement placement_of(DlpackDevice where, const std::optional<Stream>& stream) {
  Placement placement = dlpack_placement(where);
  if (!stream) return placement;
  if (dlpack_device({stream->device(), placement.memory}) != dlpack_device(placement)) {
    fail<DeviceError>("{}: the tensor is on {}, and the stream on {}", operation,
                      placement.device->id(), stream->device().id());
  }
  placement.device = stream->device();
  return placement;
}

/// Counts what is on the stream as a write, so that kiln's other streams wait for it too.
void follow(const Stream& stream, runtime::Buffer& buffer) {
  stream.internal()->enqueue(std::array{runtime::BufferArgument{&buffer, 0, true}},
                             [](backend::Queue& /*queue*/) {});
}

AnyArray wrap_tensor(const Tensor& tensor, bool is_read_only, const std::optional<Stream>& stream,
                     std::function<void()> deleter) {
  const Layout layout = layout_of(tensor);
  const Placement placement = placement_of(tensor.device, stream);
  const bool is_handle = tensor.device.type == opencl;
  const ByteRange range = byte_range(layout);
  const auto room =
      static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max() - range.end);
  const auto offset = static_cast<std::int64_t>(tensor.offset);
  if (tensor.offset > room || (is_handle && offset < -range.begin)) {
    fail<ValueError>("{}: shape {} with strides {} at offset {} leaves the tensor's memory",
                     operation, layout.shape, layout.strides, tensor.offset);
  }

  // A `cl_mem` starts on a boundary that suits every type, so an offset can stand for an address.
  const std::uintptr_t base = is_handle ? 0 : reinterpret_cast<std::uintptr_t>(tensor.data);
  const detail::WrapTerms terms{std::move(deleter), placement.device.value(), is_read_only};
  const ops::Wrapping call(operation, reinterpret_cast<const void*>(base + tensor.offset), layout,
                           terms);
  if (call.bytes() == 0) return AnyArray(call.finish_empty(*placement.memory));

  runtime::Position start;
  if (is_handle) {
    start = runtime::wrap_buffer(operation, tensor.data, offset + range.end, call.loan());
    start.offset += offset + range.begin;
  } else if (tensor.device.type == cpu || tensor.device.type == cuda_pinned) {
    start = runtime::wrap_host(operation, call.lowest(), call.bytes(), call.loan());
  } else {
    start = runtime::wrap(operation, {call.lowest()}, call.bytes(), call.loan());
  }
  follow(stream ? *stream : Stream::current(*placement.device), *start.buffer);
  // The CPU's is called device memory, or moving the array to a GPU would leave it on the host.
  const Memory kind = tensor.device.type == cpu ? Memory::device : start.buffer->kind();
  return AnyArray(call.finish(std::move(start), kind, is_handle ? tensor.data : nullptr));
}

template <class Opaque>
AnyArray take(Opaque* tensor, bool is_read_only, const DlpackOptions& options) {
  std::function<void()> deleter = options.deleter;
  if (!deleter) deleter = [tensor] { delete_dlpack(tensor); };
  // The array itself keeps its uses in order, which a new wrapping of a `cl_mem` could not.
  if (const AnyArray* own = exported_array(*opened(tensor))) {
    AnyArray array(graph::view(own->handle(), graph::layout_of(own->handle()), is_read_only));
    deleter();
    return array;
  }
  return wrap_tensor(opened(tensor)->tensor, is_read_only, options.stream, std::move(deleter));
}

void check_exists(const void* tensor) {
  if (tensor == nullptr) fail<ValueError>("{}: the tensor is null", operation);
}

}  // namespace
}  // namespace kiln::dlpack

namespace kiln {

AnyArray from_dlpack(DLManagedTensorVersioned* tensor, const DlpackOptions& options) {
  dlpack::check_exists(tensor);
  const dlpack::Versioned& managed = *dlpack::opened(tensor);
  if (managed.major != dlpack::major_version) {
    fail<ValueError>("from_dlpack: the tensor is of DLPack {}.{}, and kiln knows only {}.x",
                     managed.major, managed.minor, dlpack::major_version);
  }
  return dlpack::take(tensor, (managed.flags & dlpack::read_only_flag) != 0, options);
}

AnyArray from_dlpack(DLManagedTensor* tensor, const DlpackOptions& options) {
  dlpack::check_exists(tensor);
  return dlpack::take(tensor, false, options);
}

void delete_dlpack(DLManagedTensorVersioned* tensor) noexcept {
  if (tensor != nullptr && dlpack::opened(tensor)->deleter != nullptr)
    dlpack::opened(tensor)->deleter(tensor);
}

void delete_dlpack(DLManagedTensor* tensor) noexcept {
  if (tensor != nullptr && dlpack::opened(tensor)->deleter != nullptr)
    dlpack::opened(tensor)->deleter(tensor);
}

}  // namespace kiln
