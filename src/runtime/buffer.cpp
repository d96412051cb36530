// Gives the host its turn with a buffer.
#include "runtime/buffer.hpp"

#include "runtime/device.hpp"

namespace kiln::runtime {

bool Buffer::is_host_visible() const {
  return kind_ != Memory::device || device_->description().is_immediate;
}

void synchronize(Buffer& buffer) {
  Device& device = buffer.device();
  if (device.description().is_immediate) return;
  device.ordering().synchronize(buffer, true);
  if (buffer.host_address() != 0) {
    buffer.block().map();
  } else {
    buffer.block().unmap();  // A copy may have mapped it since its pointer was given out.
  }
}

std::byte* map(Buffer& buffer, bool will_write) {
  Device& device = buffer.device();
  if (!device.description().is_immediate) {
    // OpenCL maps for writing too, which no queued reader may outlast.
    const bool maps = device.target().dialect == codegen::Dialect::opencl;
    device.ordering().synchronize(buffer, will_write || maps);
  }
  return buffer.block().map();
}

}  // namespace kiln::runtime
