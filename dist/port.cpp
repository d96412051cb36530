// Lends elements to MPI, or packs and unpacks them.
#include "port.hpp"

#include "kiln/copy.hpp"
#include "kiln/creation.hpp"

namespace kiln::dist {
namespace {

bool is_cuda(Device device) { return device.id().starts_with("cuda:"); }

}  // namespace

Port::Port(kiln::AnyArray elements, Range range, Direction direction, bool is_cuda_aware)
    : elements_(std::move(elements)), range_(range) {
  const Device device = elements_.device();
  const bool is_reached = device.id() == "cpu" || (is_cuda_aware && is_cuda(device));
  const Access mode = direction == Direction::out ? Access::read_only : Access::read_write;
  // Copies ignore an array's access, and leases do not.
  const bool may_lend = elements_.access() == Access::read_write || elements_.access() == mode;
  if (!is_reached || !may_lend || !elements_.is_contiguous()) {
    buffer_ = kiln::empty({range.length()}, elements_.dtype(),
                          {.device = device, .memory = is_reached ? Memory::device : Memory::host});
    if (direction == Direction::out)
      kiln::copy(*buffer_, 0, elements_, range.start, range.length());
  }

  std::byte* start = nullptr;
  if (is_reached) {
    const Stream stream = Stream::current(device);
    lease_ = (buffer_ ? *buffer_ : elements_).lock(stream, mode);
    // MPI knows nothing of streams.
    stream.synchronize();
    start = static_cast<std::byte*>(lease_->get());
    if (!buffer_) start += range.start * elements_.element_size();
  } else {
    start =
        reinterpret_cast<std::byte*>(kiln::reinterpret<std::uint8_t>(*buffer_).host_span().data());
  }
  bytes_ = {start, static_cast<std::size_t>(range.length() * elements_.element_size())};
}

std::optional<Device> Port::gpu() const {
  if (!lease_ || !is_cuda(elements_.device())) return std::nullopt;
  return elements_.device();
}

void Port::deliver() {
  lease_.reset();
  if (buffer_) kiln::copy(elements_, range_.start, *buffer_, 0, range_.length());
}

}  // namespace kiln::dist
