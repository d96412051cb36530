// Lends an array to the caller's own work on a stream.
#include <optional>

#include "core/format.hpp"
#include "graph/foreign.hpp"
#include "kiln/lease.hpp"
#include "ops/checks.hpp"
#include "ops/memory/given_layout.hpp"
#include "runtime/outside_work.hpp"

namespace kiln::detail {

struct LeaseBase::State {
  State(Stream on, const Handle& lent)
      : stream(std::move(on)), array(lent), layout(graph::layout_of(lent)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    work.reset();
    try {
      graph::await_other_devices(array);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A device has failed, and its next use will say so.
    }
  }

  Stream stream;
  Handle array;
  Layout layout;
  std::optional<runtime::OutsideWork> work;
};

LeaseBase::LeaseBase(const Handle& array, const Stream* stream, std::optional<Access> mode) {
  const Device device(graph::device_of(ops::checked("lock", array)));
  if (stream != nullptr && stream->device() != device) {
    fail<DeviceError>("lock: the array is on {}, and the stream on {}; move it with .to(device)",
                      device.id(), stream->device().id());
  }
  if (mode && mode != Access::write_only) graph::check_readable("lock", array);
  if (mode && mode != Access::read_only) graph::check_writable("lock", array);
  const bool written = mode ? mode != Access::read_only : !graph::is_read_only(array);

  state_ = std::make_unique<State>(stream != nullptr ? *stream : Stream::current(device), array);
  const StreamScope scope(state_->stream);
  graph::access(std::array{graph::Use{&array, written}},
                [&](runtime::Stream& on, std::span<const runtime::BufferArgument> buffers) {
                  state_->work.emplace(on, buffers);
                });
}

LeaseBase::LeaseBase(LeaseBase&& other) noexcept = default;
LeaseBase& LeaseBase::operator=(LeaseBase&& other) noexcept = default;
LeaseBase::~LeaseBase() = default;

void LeaseBase::release() noexcept { state_.reset(); }

const LeaseBase::State& LeaseBase::state(const char* operation) const {
  if (!state_) fail<ValueError>("{}: the lease has ended; lock the array again", operation);
  return *state_;
}

const Shape& LeaseBase::shape() const { return state("shape").layout.shape; }
const Strides& LeaseBase::strides() const { return state("strides").layout.strides; }
DType LeaseBase::dtype() const { return state("dtype").layout.type; }
const Stream& LeaseBase::stream() const { return state("stream").stream; }

void* LeaseBase::address() const {
  const State& lease = state("get");
  if (element_count(lease.layout.shape) == 0) return nullptr;
  return graph::expose("get", lease.array) + lease.layout.offset;
}

namespace {

backend::NativeBuffer native_buffer(const runtime::OutsideWork& work, const Stream& stream) {
  if (!stream.device().id().starts_with("opencl")) {
    fail<DeviceError>("native: only OpenCL has buffer handles, and the array is on {}; use get()",
                      stream.device().id());
  }
  return work.native_buffer(0);
}

}  // namespace

void* LeaseBase::native_handle() const {
  const State& lease = state("native");
  return native_buffer(*lease.work, lease.stream).handle;
}

std::int64_t LeaseBase::native_offset() const {
  const State& lease = state("native_offset");
  return native_buffer(*lease.work, lease.stream).offset;
}

void LeaseBase::check_device_view(int rank) const {
  const Layout& layout = state("device_view").layout;
  if (std::ssize(layout.shape) != rank) {
    fail<ShapeError>("device_view: shape {} does not have rank {}; reshape the array first",
                     layout.shape, rank);
  }
  ops::check_aligned("device_view", address(), layout, "lock a copy()");
}

}  // namespace kiln::detail
