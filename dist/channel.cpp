// Casts votes through a non-blocking all-reduce, which a failed rank can join without waiting.
#include "channel.hpp"

#include <exception>
#include <utility>

namespace kiln::dist {
namespace {

/// The exceptions of this thread's that the other ranks know of.
constinit thread_local std::uint64_t announcements = 0;

}  // namespace

detail::Watch::Watch() noexcept : earlier_announcements_(announcements) {}

void detail::Watch::announce(Channel& channel, bool waits) const noexcept {
  if (announcements != earlier_announcements_) return;
  ++announcements;
  channel.announce(Vote::of_failure(std::current_exception()), waits);
}

Channel::Handles::Handles(MPI_Comm ranks)
    : communicator("MPI_Comm_dup", [&](MPI_Comm* copy) { return MPI_Comm_dup(ranks, copy); }) {}

Channel::Channel(MPI_Comm ranks, std::int64_t chunk_bytes, bool is_cuda_aware)
    : handles_(std::make_unique<Handles>(ranks)),
      chunk_bytes_(chunk_bytes),
      is_cuda_aware_(is_cuda_aware) {
  check(MPI_Comm_set_errhandler(native(), MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check(MPI_Comm_rank(native(), &rank_), "MPI_Comm_rank");
  check(MPI_Comm_size(native(), &size_), "MPI_Comm_size");
}

void Channel::check(int status, std::string_view function) {
  if (status != MPI_SUCCESS) is_broken_ = true;
  check_mpi(status, function);
}

Channel::Ballot& Channel::cast(Vote vote, bool has_more) {
  vote.sign(rank_, has_more);
  Ballot& ballot = ballots_.emplace_back(Ballot{vote, vote});
  check(MPI_Iallreduce(&ballot.own, &ballot.outcome, 1, handles_->votes.type(),
                       handles_->votes.operation(), native(), &ballot.request),
        "MPI_Iallreduce");
  return ballot;
}

bool Channel::is_counted(Ballot& ballot) {
  int is_complete = 0;
  check(MPI_Test(&ballot.request, &is_complete, MPI_STATUS_IGNORE), "MPI_Test");
  return is_complete != 0;
}

/// Returns the outcome of the last.
Vote Channel::await_ballots() {
  for (Ballot& ballot : ballots_) check(MPI_Wait(&ballot.request, MPI_STATUS_IGNORE), "MPI_Wait");
  const Vote outcome = ballots_.back().outcome;
  ballots_.clear();
  return outcome;
}

bool Channel::agree(Vote vote, bool has_more) {
  if (!handles_ || is_broken_) {
    ++announcements;
    fail<CommunicationError>("{}: {}, so the ranks cannot communicate", vote.operation(),
                             is_broken_ ? "an earlier MPI call failed" : "MPI has been finalized");
  }
  cast(vote, has_more);
  const Vote outcome = await_ballots();
  if (outcome.is_unanimous()) return outcome.has_more();
  ++announcements;
  try {
    outcome.raise();
  } catch (const CommunicationError&) {
    is_broken_ = true;
    throw;
  }
}

void Channel::announce(const Vote& failure, bool waits) noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    if (!handles_) return;
    // A loop that fails and never reaches a collective must not pile up requests.
    while (!is_broken_ && !ballots_.empty() && is_counted(ballots_.front())) ballots_.pop_front();
    cast(failure);
    if (waits && !is_broken_) await_ballots();
  } catch (...) {
    // The caller's own exception is the one to report.
    is_broken_ = true;
  }
}

bool Channel::try_close() noexcept {
  try {
    const std::scoped_lock lock(mutex_);
    while (handles_ && !is_broken_) {
      if (ballots_.empty()) cast(Vote::farewell()).is_farewell = true;
      Ballot& ballot = ballots_.front();
      if (!is_counted(ballot)) return false;
      if (ballot.is_farewell && ballot.outcome.is_unanimous()) handles_.reset();
      ballots_.pop_front();
    }
  } catch (...) {
    is_broken_ = true;
  }
  return true;
}

void Channel::forget_mpi() noexcept {
  const std::scoped_lock lock(mutex_);
  [[maybe_unused]] const Handles* const left = handles_.release();
}

}  // namespace kiln::dist
