// Creates or borrows a stream, and marks points in it.
#include "backends/cuda/queue.hpp"

#include <atomic>
#include <utility>

#include "backends/cuda/kernel.hpp"
#include "backends/cuda/texture.hpp"
#include "backends/cuda/transfer.hpp"
#include "core/format.hpp"

namespace kiln::cuda {
namespace {

using backend::Location;

class Event final : public backend::Event {
 public:
  explicit Event(EventHandle event) : event_(std::move(event)) {}
  CUevent handle() const { return event_.get(); }

  bool has_passed() const override {
    const Context::Scope scope(context());
    const auto& query = context().driver().query_event;
    const CUresult status = query.call(handle());
    if (status != CUDA_ERROR_NOT_READY) context().check(status, query.name);
    return status == CUDA_SUCCESS;
  }

  void synchronize() const override {
    const Context::Scope scope(context());
    context().call(context().driver().synchronize_event, handle());
  }

 private:
  Context& context() const { return *event_.get_deleter().context; }

  EventHandle event_;
};

/// Unlike a thread's id, it is never given to another.
std::uint64_t thread_number() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t number = ++count;
  return number;
}

backend::Rectangle one_row(std::int64_t bytes) { return {.row_bytes = bytes, .rows = 1}; }

}  // namespace

Queue::Queue(const std::shared_ptr<Context>& context, const Hardware& hardware)
    : context_(context),
      driver_(context->driver()),
      hardware_(hardware),
      owned_(nullptr, {context}) {
  const Context::Scope scope(*context_);
  context_->call(driver_.create_stream, &stream_, CU_STREAM_NON_BLOCKING);
  owned_.reset(stream_);
  context_->add_stream(stream_);
}

Queue::Queue(const std::shared_ptr<Context>& context, const Hardware& hardware, CUstream stream)
    : context_(context),
      driver_(context->driver()),
      hardware_(hardware),
      owned_(nullptr, {context}),
      stream_(stream == nullptr || stream == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : stream),
      borrowing_thread_(stream == CU_STREAM_PER_THREAD ? thread_number() : 0) {
  const Context::Scope scope(*context_);
  CUcontext owner = nullptr;
  context_->call(driver_.stream_context, stream_, &owner);
  if (owner != context_->handle()) {
    fail<ValueError>("borrow: the stream is not in the primary context of {}; create it there",
                     context_->id());
  }
  context_->add_stream(stream_);
}

Queue::~Queue() { context_->remove_stream(stream_); }

CUstream Queue::handle() const {
  const bool is_borrower = borrowing_thread_ != 0 && borrowing_thread_ == thread_number();
  return is_borrower ? CU_STREAM_PER_THREAD : stream_;
}

void Queue::upload(Location destination, const void* source, std::int64_t bytes) {
  upload_rows(destination, source, one_row(bytes));
}

void Queue::download(void* destination, Location source, std::int64_t bytes) {
  download_rows(destination, source, one_row(bytes));
}

void Queue::copy(Location destination, Location source, std::int64_t bytes) {
  copy_rows(destination, source, one_row(bytes));
}

void Queue::upload_rows(Location destination, const void* source, const backend::Rectangle& shape) {
  Transfer(*context_, handle())
      .copy(Side(destination), Side(source), shape, hardware_.largest_pitch);
}

void Queue::download_rows(void* destination, Location source, const backend::Rectangle& shape) {
  Transfer(*context_, handle())
      .copy(Side(destination), Side(source), shape, hardware_.largest_pitch);
}

void Queue::copy_rows(Location destination, Location source, const backend::Rectangle& shape) {
  Transfer(*context_, handle())
      .copy(Side(destination), Side(source), shape, hardware_.largest_pitch);
}

void Queue::fill(Location destination, std::span<const std::byte> pattern, std::int64_t bytes) {
  Transfer(*context_, handle()).fill(Side(destination), pattern, bytes);
}

void Queue::launch(const backend::Kernel& kernel, codegen::Grid grid,
                   std::span<const Location> buffers, std::span<const std::uint64_t> scalars) {
  static_cast<const Kernel&>(kernel).launch(handle(), grid.groups, buffers, scalars);
}

void Queue::launch_native(const backend::Kernel& kernel, const backend::Geometry& geometry,
                          std::span<const backend::Argument> arguments) {
  static_cast<const Kernel&>(kernel).launch_native(handle(), geometry, arguments);
}

std::unique_ptr<backend::Texture> Queue::create_texture(Location source,
                                                        const backend::TextureFormat& format) {
  auto texture = std::make_unique<Texture>(context_, format);
  const Block::Form form = Side(source).form;
  if (form != Block::Form::locked && form != Block::Form::pageable) {
    texture->set(handle(), source);
    return texture;
  }
  // The user's own memory needs the care of a transfer.
  const std::int64_t bytes = format.extents[0] * format.extents[1] * format.extents[2] * 4;
  const auto staged = allocate_block(context_, hardware_, bytes, backend::Kind::device);
  if (!staged) fail<OutOfMemory>("texture: {} has no room for {} bytes", context_->id(), bytes);
  try {
    copy({staged.get(), 0}, source, bytes);
    texture->set(handle(), {staged.get(), 0});
    synchronize();
  } catch (...) {
    context_->drain();  // Before the staged copy is freed.
    throw;
  }
  return texture;
}

std::unique_ptr<backend::Event> Queue::record() {
  const Context::Scope scope(*context_);
  CUevent created = nullptr;
  context_->call(driver_.create_event, &created, CU_EVENT_DISABLE_TIMING);
  EventHandle event(created, {context_});
  context_->call(driver_.record_event, created, handle());
  return std::make_unique<Event>(std::move(event));
}

void Queue::wait(const backend::Event& event) {
  const Context::Scope scope(*context_);
  context_->call(driver_.wait_for_event, handle(), static_cast<const Event&>(event).handle(),
                 CU_EVENT_WAIT_DEFAULT);
}

void Queue::synchronize() {
  const Context::Scope scope(*context_);
  context_->call(driver_.synchronize_stream, handle());
}

}  // namespace kiln::cuda
