// Posts messages in chunks that MPI's counts can hold, and sees them through.
#include "exchange.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace kiln::dist {
namespace {

/// A CUDA-aware MPI works in the thread's current context, and kiln leaves none current.
class CurrentContext {
 public:
  explicit CurrentContext(std::optional<Device> gpu) {
    if (!gpu) return;
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    static const auto push = find<int (*)(void*)>(driver, "cuCtxPushCurrent_v2");
    static const auto pop = find<int (*)(void**)>(driver, "cuCtxPopCurrent_v2");
    if (push != nullptr && pop != nullptr && push(gpu->native_context()) == 0) pop_ = pop;
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext() {
    void* popped = nullptr;
    if (pop_ != nullptr) pop_(&popped);
  }

 private:
  template <class Function>
  static Function find(void* driver, const char* name) {
    return driver == nullptr ? nullptr : reinterpret_cast<Function>(dlsym(driver, name));
  }

  int (*pop_)(void**) = nullptr;
};

}  // namespace

Exchange::Exchange(Channel& channel, const Messages& messages, std::int64_t round,
                   std::int64_t part_bytes)
    : channel_(channel) {
  std::size_t request_count = 0;
  parts_->reserve(messages.size());
  for (const Message& message : messages) {
    const std::int64_t most =
        std::max<std::int64_t>(part_bytes / message.elements.element_size(), 1);
    const std::int64_t first = round * most;
    const std::int64_t count = std::min(most, message.elements.size() - first);
    if (count <= 0 || message.ranks.empty()) continue;
    parts_->push_back({&message, Port(message.elements, {first, first + count}, message.direction,
                                      channel.is_cuda_aware())});
    const Port& port = parts_->back().port;
    if (port.gpu()) gpu_ = port.gpu();
    request_count += message.ranks.size() * ((port.bytes().size() - 1) / channel.chunk_bytes() + 1);
  }
  requests_.reserve(request_count);
}

Exchange::~Exchange() {
  try {
    if (!channel_.is_broken()) wait();
  } catch (const CommunicationError&) {  // NOLINT(bugprone-empty-catch)
    // The channel is now broken, which the next collective reports.
  }
  // MPI may use the memory of an unfinished message at any time, so that is never given back.
  if (!requests_.empty()) {
    [[maybe_unused]] const auto* const abandoned = parts_.release();
  }
}

void Exchange::post(const Part& part) {
  const std::span<std::byte> bytes = part.port.bytes();
  const auto chunk = static_cast<std::size_t>(channel_.chunk_bytes());
  for (const int rank : part.message->ranks) {
    for (std::size_t offset = 0; offset < bytes.size(); offset += chunk) {
      const auto count = static_cast<int>(std::min(chunk, bytes.size() - offset));
      MPI_Request* const request = &requests_.emplace_back(MPI_REQUEST_NULL);
      if (part.message->direction == Direction::in) {
        channel_.check(
            MPI_Irecv(&bytes[offset], count, MPI_BYTE, rank, 0, channel_.native(), request),
            "MPI_Irecv");
      } else {
        channel_.check(
            MPI_Isend(&bytes[offset], count, MPI_BYTE, rank, 0, channel_.native(), request),
            "MPI_Isend");
      }
    }
  }
}

void Exchange::start() {
  const CurrentContext context(gpu_);
  for (const Direction direction : {Direction::in, Direction::out}) {
    for (const Part& part : *parts_) {
      if (part.message->direction == direction) post(part);
    }
  }
}

void Exchange::poll() {
  if (requests_.empty()) return;
  const CurrentContext context(gpu_);
  int are_complete = 0;
  channel_.check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &are_complete,
                             MPI_STATUSES_IGNORE),
                 "MPI_Testall");
  if (are_complete != 0) requests_.clear();
}

void Exchange::wait() {
  if (requests_.empty()) return;
  const CurrentContext context(gpu_);
  channel_.check(
      MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE),
      "MPI_Waitall");
  requests_.clear();
}

void Exchange::finish() {
  wait();
  for (Part& part : *parts_) {
    if (part.message->direction == Direction::in) part.port.deliver();
  }
  parts_->clear();
}

void transfer(Channel& channel, const Vote& vote, const Messages& messages) {
  const std::int64_t part_bytes = channel.chunk_bytes() / std::max(channel.size() - 1, 1);
  for (std::int64_t round = 0;; ++round) {
    Exchange exchange(channel, messages, round, part_bytes);
    if (!channel.agree(vote, !exchange.is_empty())) return;
    exchange.start();
    exchange.finish();
  }
}

}  // namespace kiln::dist
