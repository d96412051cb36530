// Messages between pairs of ranks, sent all at once or in rounds of bounded size.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "channel.hpp"
#include "kiln/array.hpp"
#include "port.hpp"

namespace kiln::dist {

/// A view that goes to some ranks, or comes from one. Both ends of a pair must list what passes
/// between them in one order, and with equal sizes.
struct Message {
  Direction direction;
  std::vector<int> ranks;
  kiln::AnyArray elements;
};

using Messages = std::vector<Message>;

/// The messages, or the same part of each, in flight.
class Exchange {
 public:
  /// Does all that may fail on one rank alone, so the ranks must agree between this and `start`.
  /// Part number `round` of a message has at most `part_bytes`.
  Exchange(Channel& channel, const Messages& messages, std::int64_t round = 0,
           std::int64_t part_bytes = INT64_MAX);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  /// Waits for what was started, so a rank that throws still serves the others.
  ~Exchange();

  bool is_empty() const { return parts_->empty(); }

  void start();
  /// Gives MPI a turn to move the messages on, as few move outside its calls.
  void poll();
  /// Waits, and delivers what has come.
  void finish();

 private:
  struct Part {
    const Message* message;
    Port port;
  };

  void post(const Part& part);
  void wait();

  Channel& channel_;
  std::unique_ptr<std::vector<Part>> parts_ = std::make_unique<std::vector<Part>>();
  std::vector<MPI_Request> requests_;
  std::optional<Device> gpu_;
};

/// Agrees on the vote, moves the messages with at most a chunk in flight each way, and agrees
/// again.
void transfer(Channel& channel, const Vote& vote, const Messages& messages);

}  // namespace kiln::dist
