// Records which streams use each buffer, and makes every use wait for those it conflicts with.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/gate.hpp"
#include "runtime/backend.hpp"

namespace kiln::runtime {

class Buffer;

struct BufferArgument {
  Buffer* buffer = nullptr;
  std::int64_t offset = 0;  ///< Bytes from the buffer's start to the kernel's offset 0.
  bool written = false;
};

/// An event that passes once a stream's operations up to `position` have finished.
struct Mark {
  std::unique_ptr<backend::Event> event;
  std::uint64_t position = 0;
  codegen::Dialect dialect{};  ///< Tells which backend's queues can wait for it.
};

/// Null stands for a point that has passed.
using MarkPtr = std::shared_ptr<const Mark>;

/// What must be known of a stream for as long as a buffer remembers it, which may be longer than
/// the stream lives. Operations are numbered from 1 once they are queued.
struct Timeline {
  struct Awaited {
    std::uint64_t id = 0;
    std::uint64_t position = 0;
  };

  std::uint64_t id = 0;  ///< Never 0, and never used again.
  /// Until the stream closes, its own threads use this freely, and others under the lock.
  std::unique_ptr<backend::Queue> queue;
  bool is_borrowed = false;
  bool is_shared = false;  ///< Whether outside code may queue work that has no number.
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;  ///< As far as the host has seen.
  std::vector<MarkPtr> marks;   ///< The latest few, in order. Once closed, the last covers all.
  /// How far along other streams this one has waited. Forgetting costs only another wait.
  std::array<Awaited, 16> awaited{};
};

using TimelinePtr = std::shared_ptr<Timeline>;

/// A stream's latest accesses to a buffer; 0 is never.
struct Use {
  TimelinePtr timeline;
  std::uint64_t last_access = 0;
  std::uint64_t last_write = 0;
  /// Outside work that has not ended, and so may be anywhere in the stream.
  int open_accesses = 0;
  int open_writes = 0;
};

using Uses = std::vector<Use>;

/// One for each device. Its lock guards the timelines and the buffers' uses, and is never held
/// while the host waits. Events are recorded on demand, so work on one stream needs none.
class Ordering {
 public:
  explicit Ordering(codegen::Dialect dialect) : dialect_(dialect) {}

  TimelinePtr open(std::unique_ptr<backend::Queue> queue, bool is_borrowed);
  /// Lets go of a borrowed queue now, and of another once it is idle.
  void close(const TimelinePtr& timeline) noexcept;
  void share(Timeline& timeline);
  bool is_shared(const Timeline& timeline) const;

  /// Before an operation is queued. Gives the number of the one before it.
  std::uint64_t wait_for_conflicts(Timeline& timeline, std::span<const BufferArgument> buffers);
  /// After it is queued, so that any event recorded later covers it. `opened` is 1 at the start of
  /// outside work, and -1 at its end.
  void record_uses(const TimelinePtr& timeline, std::span<const BufferArgument> buffers,
                   int opened = 0);
  /// The host has seen the end of the operation that it queued after number `previous`.
  void complete_next(Timeline& timeline, std::uint64_t previous);

  /// Covers the work queued so far.
  MarkPtr mark(Timeline& timeline);
  void wait(Timeline& timeline, const Mark& mark);
  /// Whether the host has yet to see the end of some operation. It does not ask the driver.
  bool may_be_busy(const Timeline& timeline) const;
  bool has_finished(Timeline& timeline);
  void synchronize(Timeline& timeline);
  void synchronize_all();

  /// Waits for the uses that a read, or a write, by the host conflicts with.
  void synchronize(Buffer& buffer, bool will_write);
  /// Whether the host has seen the end of every use. It does not ask the driver.
  bool is_idle(const Buffer& buffer) const;
  /// From now on, a use of any buffer that was given here counts as a use of them all.
  void add_alias(Buffer& buffer);
  bool are_aliases(const Buffer& a, const Buffer& b) const;

 private:
  struct Pending {
    TimelinePtr timeline;
    MarkPtr mark;
  };
  using Queues = std::vector<std::unique_ptr<backend::Queue>>;

  // These need the lock.
  MarkPtr mark_covering(Timeline& timeline, std::uint64_t position);
  MarkPtr mark_end(Timeline& timeline);
  void wait_for(Timeline& waiter, Timeline& other, std::uint64_t position);
  /// Forgets the closed streams that have finished, and gives their queues.
  Queues sweep();

  void await(std::span<const Pending> points);

  codegen::Dialect dialect_;
  mutable gate::Mutex mutex_;
  std::uint64_t last_id_ = 0;
  std::vector<TimelinePtr> open_;
  std::vector<TimelinePtr> closed_;  ///< With work that may not have finished.
  std::size_t next_sweep_ = 0;
  Uses aliased_uses_;
};

}  // namespace kiln::runtime
