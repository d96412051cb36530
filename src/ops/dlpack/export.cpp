// Makes DLPack tensors of arrays.
#include <memory>
#include <optional>
#include <utility>

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "kiln/lease.hpp"
#include "ops/checks.hpp"
#include "ops/dlpack/abi.hpp"

namespace kiln::dlpack {
namespace {

constexpr std::string_view operation = "to_dlpack";

/// Consumers compare an axis of one element with what they expect, so it keeps its stride too.
Strides element_strides(const Layout& layout) {
  Strides strides = layout.strides;
  const int size = itemsize(layout.type);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] % size != 0 && layout.shape[axis] > 1) {
      fail<ValueError>("{}: strides {} are not multiples of {}'s {} bytes; export a copy()",
                       operation, layout.strides, layout.type, size);
    }
    strides[axis] /= size;
  }
  return strides;
}

void check(const AnyArray& array, const std::optional<Stream>& stream) {
  const detail::Handle& handle = ops::checked(operation, array.handle());
  if (is_record(array.dtype())) {
    fail<TypeError>("{}: DLPack has no structs or unions, such as {}; export each field", operation,
                    array.dtype());
  }
  graph::check_readable(operation, handle);
  if (stream && stream->device() != array.device()) {
    fail<DeviceError>("{}: the array is on {}, and the stream on {}; move it with .to(device)",
                      operation, array.device().id(), stream->device().id());
  }
  const int alignment = itemsize(real_type(array.dtype()));
  if (!array.is_empty() &&
      (array.offset() % alignment != 0 || graph::start_alignment(handle) < alignment)) {
    fail<ValueError>("{}: the elements are misaligned for {}; export a copy()", operation,
                     array.dtype());
  }
}

/// What a tensor refers to. It is the tensor's context, and the tensor is a member of it.
template <class Managed>
class Export {
 public:
  using Opaque = typename Managed::Opaque;

  Export(AnyArray array, const std::optional<Stream>& stream)
      : array_(std::move(array)),
        extents_(array_.shape()),
        strides_(element_strides(graph::layout_of(array_.handle()))) {
    managed_.context = this;
    managed_.deleter = &destroy;
    managed_.tensor = {.device = dlpack_device(array_.placement()),
                       .rank = array_.ndim(),
                       .type = encode(array_.dtype()),
                       .extents = extents_.begin(),
                       .strides = strides_.begin()};
    if (!array_.is_empty()) locate(stream);
  }

  static void destroy(Opaque* self) { delete static_cast<Export*>(opened(self)->context); }

  static const AnyArray* array_of(const Managed& managed) {
    return managed.deleter == &destroy ? &static_cast<Export*>(managed.context)->array_ : nullptr;
  }

  Managed& managed() { return managed_; }

  bool is_sole_owner() const {
    const graph::StorageState state = graph::state_of(array_.handle());
    return !graph::is_foreign(array_.handle()) && state.handles == (lease_ ? 2 : 1);
  }

 private:
  void locate(const std::optional<Stream>& stream) {
    Tensor& tensor = managed_.tensor;
    const std::int32_t type = tensor.device.type;
    const detail::Handle& handle = array_.handle();
    if (type == cpu || type == cuda_pinned || (type == cuda_managed && !stream)) {
      tensor.data = graph::expose_to_host(operation, handle) + array_.offset();
      return;
    }
    if (!stream) graph::synchronize(handle);
    Lease<void> lease = stream ? array_.lock(*stream) : array_.lock();
    if (type == opencl) {
      tensor.data = lease.native();
      tensor.offset = static_cast<std::uint64_t>(lease.native_offset());
    } else {
      // Some consumers ignore the offset, so it is 0 wherever an address can include it.
      tensor.data = lease.get();
    }
    if (stream) lease_ = std::move(lease);
  }

  Managed managed_;
  AnyArray array_;
  Shape extents_;
  Strides strides_;
  std::optional<Lease<void>> lease_;
};

}  // namespace

const AnyArray* exported_array(const Versioned& tensor) {
  return Export<Versioned>::array_of(tensor);
}

const AnyArray* exported_array(const Legacy& tensor) { return Export<Legacy>::array_of(tensor); }

}  // namespace kiln::dlpack

namespace kiln {

DLManagedTensorVersioned* to_dlpack(AnyArray array, const std::optional<Stream>& stream) {
  dlpack::check(array, stream);
  const bool is_read_only = graph::is_read_only(array.handle());
  auto owner = std::make_unique<dlpack::Export<dlpack::Versioned>>(std::move(array), stream);
  owner->managed().flags = (is_read_only ? dlpack::read_only_flag : 0) |
                           (owner->is_sole_owner() ? dlpack::copied_flag : 0);
  return reinterpret_cast<DLManagedTensorVersioned*>(&owner.release()->managed());
}

DLManagedTensor* to_legacy_dlpack(AnyArray array, const std::optional<Stream>& stream) {
  dlpack::check(array, stream);
  if (graph::is_read_only(array.handle())) {
    fail<ValueError>(
        "to_dlpack: the array is read-only, which a tensor from before DLPack 1.0 cannot say; "
        "export a copy()");
  }
  auto* const owner = new dlpack::Export<dlpack::Legacy>(std::move(array), stream);
  return reinterpret_cast<DLManagedTensor*>(&owner->managed());
}

}  // namespace kiln
