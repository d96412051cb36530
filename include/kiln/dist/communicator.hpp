// The ranks over which arrays are split.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "kiln/device.hpp"
#include "kiln/error.hpp"

namespace kiln::dist {

class Channel;
struct Distribution;

/// An MPI call that failed, or MPI that has been finalized. After a failed call the communicator
/// refuses further collectives, since the other ranks' state is unknown.
class KILN_API CommunicationError : public Error {
 public:
  using Error::Error;
};

struct CommunicatorOptions {
  /// The most bytes in one message or one call of MPI-IO, from 64 to 2³⁰. It bounds the buffers
  /// too.
  std::int64_t chunk_bytes = std::int64_t{16} << 20;
  /// Whether MPI takes pointers to CUDA's device memory. If absent, MPI is asked.
  std::optional<bool> cuda_aware = std::nullopt;
};

/// A private duplicate of an MPI communicator, so kiln's messages never meet the caller's. Copies
/// refer to the same one, and arrays can be combined only if they have the same.
///
/// The first that a process makes shares out the node: it makes a GPU the default device by the
/// rank's place on the node, unless `KILN_DEVICE` is set, and sets `KILN_THREADS`, unless that is
/// set, to the rank's part of the processors. So make it before any other call of kiln's.
class KILN_API Communicator {
 public:
  /// Collective. If MPI is not initialised, it does that, and then finalizes it at exit. The caller
  /// may free `ranks` afterwards.
  explicit Communicator(MPI_Comm ranks, const CommunicatorOptions& options = {});

  // There is no move, so that none is ever empty.
  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;
  ~Communicator() = default;

  /// This process's number among the ranks, from 0, and their count.
  int rank() const;
  int size() const;
  /// Whether CUDA's device memory goes to MPI as it is, and not through pinned memory.
  bool is_cuda_aware() const;

  /// Collective. Waits for every rank, and throws if an earlier call has failed on another.
  void barrier() const;

  /// Lets a communicator stand wherever a `Distribution` is asked for.
  operator Distribution() const;

  friend bool operator==(const Communicator&, const Communicator&) = default;

  /// For kiln's own use.
  Channel& channel() const { return *channel_; }

 private:
  std::shared_ptr<Channel> channel_;
};

/// Every rank, as `MPI_COMM_WORLD`. The first call is collective.
KILN_API const Communicator& world();

}  // namespace kiln::dist
