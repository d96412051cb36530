// Starts MPI if nobody has, and closes the channels before it ends. No destructor calls MPI, so
// arrays may be dropped on any thread and at any time.
#include "kiln/dist/communicator.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>
#include <vector>

#include "channel.hpp"
#include "node.hpp"

namespace kiln::dist {
namespace {

/// The channels that are open. It is never destroyed, as MPI may end after the static objects.
class Registry {
 public:
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void add(std::shared_ptr<Channel> channel) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(channels_, [](const std::shared_ptr<Channel>& open) {
      // MPI may still write to a broken channel's votes, so that is kept.
      return open.use_count() == 1 && open->try_close() && !open->is_broken();
    });
    channels_.push_back(std::move(channel));
  }

  /// A rank that is still in a collective throws, and does not wait for this one for ever.
  void close_all() {
    const std::scoped_lock lock(mutex_);
    for (bool is_done = false; !is_done;) {
      is_done = true;
      for (const auto& channel : channels_) is_done = channel->try_close() && is_done;
      if (!is_done) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    for (const auto& channel : channels_) channel->forget_mpi();
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Channel>> channels_;
};

bool is_finalized() {
  int answer = 0;
  MPI_Finalized(&answer);
  return answer != 0;
}

void initialise() {
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided), "MPI_Init_thread");
  static const pid_t process = getpid();
  // After a failure, finalizing could wait for ever; without it, the launcher ends the whole job.
  const auto finalize = [](int status, void* /*argument*/) {
    if (status == 0 && getpid() == process && !is_finalized()) MPI_Finalize();
  };
  on_exit(finalize, nullptr);
}

void start_mpi() {
  if (is_finalized()) fail<CommunicationError>("Communicator: MPI has been finalized");
  [[maybe_unused]] static const bool has_started = [] {
    int is_initialised = 0;
    MPI_Initialized(&is_initialised);
    if (is_initialised == 0) initialise();
    // MPI_Finalize deletes this attribute first, while it can still communicate.
    const auto close = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
      Registry::instance().close_all();
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close, &key, nullptr),
              "MPI_Comm_create_keyval");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), "MPI_Comm_set_attr");
    return true;
  }();
}

/// The question is no part of the standard, so it is looked up at run time.
bool mpi_takes_cuda_memory() {
  auto* const query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
  return query != nullptr && query() == 1;
}

std::shared_ptr<Channel> open_channel(MPI_Comm ranks, const CommunicatorOptions& options) {
  start_mpi();
  if (ranks == MPI_COMM_NULL) fail<ValueError>("Communicator: it is MPI_COMM_NULL on this rank");
  int is_between_groups = 0;
  check_mpi(MPI_Comm_test_inter(ranks, &is_between_groups), "MPI_Comm_test_inter");
  if (is_between_groups != 0)
    fail<ValueError>("Communicator: it is an intercommunicator; use MPI_Intercomm_merge");
  auto channel = std::make_shared<Channel>(ranks, options.chunk_bytes,
                                           options.cuda_aware.value_or(mpi_takes_cuda_memory()));
  Registry::instance().add(channel);
  return channel;
}

}  // namespace

Communicator::Communicator(MPI_Comm ranks, const CommunicatorOptions& options)
    : channel_(open_channel(ranks, options)) {
  channel_->collectively([&] {
    share_node(*channel_);
    if (options.chunk_bytes < 64 || options.chunk_bytes > 1 << 30)
      fail<ValueError>("Communicator: chunk_bytes is {}, not from 64 to 2^30", options.chunk_bytes);
    channel_->agree(Vote("Communicator").with_numbers("chunk_bytes", Shape{options.chunk_bytes}));
  });
}

int Communicator::rank() const { return channel_->rank(); }
int Communicator::size() const { return channel_->size(); }
bool Communicator::is_cuda_aware() const { return channel_->is_cuda_aware(); }

void Communicator::barrier() const {
  channel_->collectively([&] { channel_->agree(Vote("barrier")); });
}

Communicator::operator Distribution() const { return {.communicator = *this}; }

const Communicator& world() {
  static const auto* const everyone = new Communicator(MPI_COMM_WORLD);
  return *everyone;
}

}  // namespace kiln::dist
