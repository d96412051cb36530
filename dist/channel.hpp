// A duplicated communicator, on which ranks agree before they send and hear of each other's
// failures.
//
// A collective does whatever may fail, calls `agree`, sends, and calls `agree` again. A rank that
// throws in between casts its failure as its next vote, so the others throw from `agree`, and
// nobody waits for a message that will not come.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string_view>

#include "handles.hpp"
#include "kiln/dist/array_base.hpp"
#include "vote.hpp"

namespace kiln::dist {

class Channel {
 public:
  /// Collective.
  Channel(MPI_Comm ranks, std::int64_t chunk_bytes, bool is_cuda_aware);

  MPI_Comm native() const { return handles_->communicator.get(); }
  int rank() const { return rank_; }
  int size() const { return size_; }
  std::int64_t chunk_bytes() const { return chunk_bytes_; }
  bool is_cuda_aware() const { return is_cuda_aware_; }

  /// Runs a collective, or a stretch of one that all ranks must leave together.
  template <class Work>
  auto collectively(const Work& work) {
    const std::scoped_lock lock(mutex_);
    const detail::Watch watch;
    try {
      return work();
    } catch (...) {
      watch.announce(*this, /*waits=*/true);
      throw;
    }
  }

  /// Throws unless every rank casts the same vote. Returns whether any has more work.
  bool agree(Vote vote, bool has_more = false);
  void announce(const Vote& failure, bool waits) noexcept;

  /// Throws `CommunicationError` for a failed call, after which the channel is broken.
  void check(int status, std::string_view function);
  bool is_broken() const { return is_broken_; }

  /// Answers the other ranks' calls with a farewell. Once all have said that, it frees its handles
  /// and returns true. It never blocks.
  bool try_close() noexcept;
  /// MPI is ending. A broken channel still has its handles, and leaves them to that.
  void forget_mpi() noexcept;

 private:
  struct Handles {
    explicit Handles(MPI_Comm ranks);

    OwnedCommunicator communicator;
    Reducer votes{sizeof(Vote), Vote::combine};
  };

  /// MPI holds the addresses of both votes until the request is complete.
  struct Ballot {
    Vote own;
    Vote outcome;
    MPI_Request request = MPI_REQUEST_NULL;
    bool is_farewell = false;
  };

  Ballot& cast(Vote vote, bool has_more = false);
  bool is_counted(Ballot& ballot);
  Vote await_ballots();

  std::recursive_mutex mutex_;
  std::unique_ptr<Handles> handles_;  ///< Absent once closed.
  std::list<Ballot> ballots_;
  int rank_ = 0;
  int size_ = 1;
  std::int64_t chunk_bytes_;
  bool is_cuda_aware_;
  bool is_broken_ = false;
};

}  // namespace kiln::dist
