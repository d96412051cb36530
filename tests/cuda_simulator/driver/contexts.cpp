// Primary contexts, each thread's stack of them, and peer access.
#include <array>

#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

// Plain data, so that it is still there while a thread's destructors run.
thread_local std::array<CUcontext, 64> stack;
thread_local std::size_t depth = 0;

void push(CUcontext context) {
  device_of(context);
  require(depth < stack.size(), "contexts are pushed and never popped", CUDA_ERROR_INVALID_CONTEXT);
  stack[depth++] = context;
}

void reset(Device& device) {
  for (const auto& stream : device.streams) stream->abandon();
  device.streams.clear();
  device.thread_streams.clear();
  device.unfinished_launches = 0;
  machine().streams.erase_all_of(device);
  machine().events.erase_all_of(device);
  machine().functions.erase_all_of(device);
  machine().modules.erase_all_of(device);
  machine().arrays.erase_all_of(device);
  std::erase_if(textures(),
                [&](const auto& entry) { return entry.second.device == device.ordinal; });
  free_allocations_of(device);
  for (Device& other : machine().devices) other.users &= ~device.bit();
  device.users = device.bit();
}

/// The newest stream goes first, against the order in which a program tends to fill them.
void synchronize(const Device& device) {
  for (std::size_t i = device.streams.size(); i-- > 0;) device.streams[i]->end().reach();
}

Device& device_or_current(CUcontext context) {
  return context == nullptr ? current_device() : device_of(context);
}

}  // namespace

Device& device_of(CUcontext context) {
  for (Device& device : machine().devices) {
    if (device.context() == context && device.references > 0) return device;
  }
  fail(CUDA_ERROR_INVALID_CONTEXT, "the context is unknown, or has been released");
}

Device& current_device() {
  require(depth > 0, "this thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
  return device_of(stack[depth - 1]);
}

void require_current(const Device* device) {
  if (device == &current_device()) return;
  fail(CUDA_ERROR_INVALID_CONTEXT, "the object belongs to device {}, but device {} is current",
       device->ordinal, current_device().ordinal);
}

}  // namespace kiln::simulator

using namespace kiln::simulator;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return call(__func__, Needs::health, [&] {
    Device& device = device_at(ordinal);
    output(context) = device.context();
    if (device.references++ > 0) return;
    device.legacy_stream = std::make_shared<Stream>(&device, Stream::Kind::legacy);
    device.streams = {device.legacy_stream};
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice ordinal) {
  return call(__func__, Needs::initialization, [&] {
    Device& device = device_of(device_at(ordinal).context());
    if (--device.references == 0) reset(device);
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* active) {
  return call(__func__, Needs::initialization, [&] {
    output(active) = static_cast<int>(device_at(ordinal).references > 0);
    output(flags) = 0;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call(__func__, Needs::initialization, [&] { push(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call(__func__, Needs::initialization, [&] {
    require(depth > 0, "this thread has no current context", CUDA_ERROR_INVALID_CONTEXT);
    --depth;
    if (context != nullptr) *context = stack[depth];
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call(__func__, Needs::initialization, [&] {
    if (context != nullptr) device_of(context);
    if (depth > 0) --depth;
    if (context != nullptr) push(context);
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call(__func__, Needs::initialization,
              [&] { output(context) = depth == 0 ? nullptr : stack[depth - 1]; });
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }

CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return call(__func__, Needs::initialization,
              [&] { output(device) = device_or_current(context).ordinal; });
}

CUresult cuCtxSynchronize() { return cuCtxSynchronize_v2(nullptr); }

CUresult cuCtxSynchronize_v2(CUcontext context) {
  return call(__func__, Needs::health, [&] { synchronize(device_or_current(context)); });
}

CUresult cuCtxEnablePeerAccess(CUcontext context, unsigned flags) {
  return call(__func__, Needs::context, [&] {
    const Device& device = current_device();
    Device& peer = device_of(context);
    require(flags == 0, "the flags must be 0");
    require(&peer != &device && device.model->has_peers && peer.model->has_peers,
            "the devices are not peers", CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    require((peer.users & device.bit()) == 0, "access is already enabled",
            CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    peer.users |= device.bit();
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext context) {
  return call(__func__, Needs::context, [&] {
    const Device& device = current_device();
    Device& peer = device_of(context);
    require(&peer != &device && (peer.users & device.bit()) != 0, "access is not enabled",
            CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    peer.users &= ~device.bit();
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
