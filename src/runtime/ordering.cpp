// Numbers each stream's operations, and turns conflicts between the numbers into waits for events.
#include "runtime/ordering.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "runtime/buffer.hpp"

namespace kiln::runtime {
namespace {

constexpr std::size_t kept_marks = 8;
/// A driver's threads take a moment to pass an event, even on an idle queue.
constexpr std::chrono::microseconds idle_latency{500};

bool has_awaited(const Timeline& waiter, const Timeline& other, std::uint64_t position) {
  if (position <= other.completed) return true;
  const Timeline::Awaited& awaited = waiter.awaited[other.id % waiter.awaited.size()];
  return awaited.id == other.id && position <= awaited.position;
}

/// The last operation of a use's stream that a read, or a write, must follow.
std::uint64_t conflict(const Use& use, bool written) {
  if ((written ? use.open_accesses : use.open_writes) > 0) return ++use.timeline->submitted;
  return written ? use.last_access : use.last_write;
}

Use& use_by(const TimelinePtr& timeline, Uses& uses) {
  for (Use& use : uses) {
    if (use.timeline == timeline) return use;
  }
  return uses.emplace_back(Use{.timeline = timeline});
}

/// Drops the uses that are over, and those that a write has waited for and so stands in for.
void prune(Uses& uses, const Timeline& user, bool written) {
  std::erase_if(uses, [&](const Use& use) {
    if (use.timeline.get() == &user || use.open_accesses > 0) return false;
    return written ? has_awaited(user, *use.timeline, use.last_access)
                   : use.last_access <= use.timeline->completed;
  });
}

void complete(Timeline& timeline, std::uint64_t position) {
  timeline.completed = std::max(timeline.completed, position);
}

void await_quietly(backend::Queue& queue) noexcept {
  try {
    queue.synchronize();
  } catch (const std::exception&) {
    return;  // The device has failed, and its next use will say so.
  }
}

}  // namespace

TimelinePtr Ordering::open(std::unique_ptr<backend::Queue> queue, bool is_borrowed) {
  auto timeline = std::make_shared<Timeline>();
  timeline->queue = std::move(queue);
  timeline->is_borrowed = timeline->is_shared = is_borrowed;
  const std::scoped_lock lock(mutex_);
  timeline->id = ++last_id_;
  return open_.emplace_back(std::move(timeline));
}

void Ordering::close(const TimelinePtr& timeline) noexcept {
  const gate::Inside inside;
  // Declared before the lock, since destroying a queue may wait for it.
  std::unique_ptr<backend::Queue> queue;
  Queues finished;
  const std::scoped_lock lock(mutex_);
  std::erase(open_, timeline);
  try {
    // What else is on a borrowed queue is its owner's to wait for.
    timeline->is_shared = timeline->is_shared && !timeline->is_borrowed;
    if (mark_end(*timeline)) closed_.push_back(timeline);
  } catch (const std::exception&) {
    await_quietly(*timeline->queue);  // With no event, nothing could wait for its work later.
    complete(*timeline, timeline->submitted);
  }
  if (timeline->is_borrowed || timeline->completed == timeline->submitted) {
    queue = std::move(timeline->queue);
    if (timeline->completed == timeline->submitted) timeline->marks.clear();
  }
  if (closed_.size() > next_sweep_) finished = sweep();
}

Ordering::Queues Ordering::sweep() {
  Queues finished;
  std::erase_if(closed_, [&](const TimelinePtr& timeline) {
    try {
      if (timeline->completed < timeline->submitted &&
          !timeline->marks.back()->event->has_passed()) {
        return false;
      }
    } catch (const std::exception&) {
      return false;  // Whoever waits for it gets the error.
    }
    complete(*timeline, timeline->submitted);
    timeline->marks.clear();
    finished.push_back(std::move(timeline->queue));
    return true;
  });
  next_sweep_ = 2 * closed_.size();
  return finished;
}

void Ordering::share(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  timeline.is_shared = true;
}

bool Ordering::is_shared(const Timeline& timeline) const {
  const std::scoped_lock lock(mutex_);
  return timeline.is_shared;
}

MarkPtr Ordering::mark_covering(Timeline& timeline, std::uint64_t position) {
  if (position <= timeline.completed) return nullptr;
  std::vector<MarkPtr>& marks = timeline.marks;
  for (const MarkPtr& mark : marks) {
    if (mark->position >= position) return mark;
  }
  auto mark =
      std::make_shared<const Mark>(Mark{timeline.queue->record(), timeline.submitted, dialect_});
  if (marks.size() == kept_marks) marks.erase(marks.begin());
  return marks.emplace_back(std::move(mark));
}

MarkPtr Ordering::mark_end(Timeline& timeline) {
  if (timeline.is_shared) ++timeline.submitted;
  return mark_covering(timeline, timeline.submitted);
}

void Ordering::wait_for(Timeline& waiter, Timeline& other, std::uint64_t position) {
  if (has_awaited(waiter, other, position)) return;
  // Whoever later needs the waiter's earlier work must not be held up by this wait too. That is
  // what lets the stages of a pipeline overlap, in whatever order the host queues them.
  mark_covering(waiter, waiter.submitted);
  const MarkPtr mark = mark_covering(other, position);
  waiter.queue->wait(*mark->event);
  waiter.awaited[other.id % waiter.awaited.size()] = {other.id, mark->position};
}

std::uint64_t Ordering::wait_for_conflicts(Timeline& timeline,
                                           std::span<const BufferArgument> buffers) {
  const std::scoped_lock lock(mutex_);
  for (const BufferArgument& argument : buffers) {
    for (const Use& use : *argument.buffer->uses_) {
      if (use.timeline.get() == &timeline) continue;
      wait_for(timeline, *use.timeline, conflict(use, argument.written));
    }
  }
  return timeline.submitted;
}

void Ordering::record_uses(const TimelinePtr& timeline, std::span<const BufferArgument> buffers,
                           int opened) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t position = ++timeline->submitted;
  for (const BufferArgument& argument : buffers) {
    Uses& uses = *argument.buffer->uses_;
    Use& use = use_by(timeline, uses);
    use.last_access = position;
    use.open_accesses += opened;
    if (argument.written) {
      use.last_write = position;
      use.open_writes += opened;
    }
    if (uses.size() > 1) prune(uses, *timeline, argument.written);
  }
}

void Ordering::complete_next(Timeline& timeline, std::uint64_t previous) {
  const std::scoped_lock lock(mutex_);
  // If other threads have taken numbers meanwhile, it is unknown which is this operation's.
  complete(timeline, timeline.submitted == previous + 1 ? previous + 1 : previous);
}

MarkPtr Ordering::mark(Timeline& timeline) {
  const std::scoped_lock lock(mutex_);
  return mark_end(timeline);
}

void Ordering::wait(Timeline& timeline, const Mark& mark) {
  const std::scoped_lock lock(mutex_);
  mark_covering(timeline, timeline.submitted);
  timeline.queue->wait(*mark.event);
  ++timeline.submitted;
}

bool Ordering::may_be_busy(const Timeline& timeline) const {
  const std::scoped_lock lock(mutex_);
  return timeline.completed < timeline.submitted;
}

bool Ordering::has_finished(Timeline& timeline) {
  const gate::Inside inside;
  std::unique_lock lock(mutex_);
  if (!timeline.marks.empty()) {
    const Mark& last = *timeline.marks.back();
    if (last.position > timeline.completed && !last.event->has_passed()) return false;
    complete(timeline, last.position);
  }
  const MarkPtr end = mark_end(timeline);
  if (!end) return true;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + idle_latency;
  while (!end->event->has_passed()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  lock.lock();
  complete(timeline, end->position);
  return true;
}

void Ordering::synchronize(Timeline& timeline) {
  const gate::Inside inside;
  std::unique_lock lock(mutex_);
  const std::uint64_t position = timeline.submitted;
  if (position == timeline.completed && !timeline.is_shared) return;
  lock.unlock();
  timeline.queue->synchronize();
  lock.lock();
  complete(timeline, position);
}

// Other streams are awaited by their events, since their queues may go at any time.
void Ordering::await(std::span<const Pending> points) {
  const gate::Inside inside;
  for (const auto& [timeline, mark] : points) {
    mark->event->synchronize();
    const std::scoped_lock lock(mutex_);
    complete(*timeline, mark->position);
  }
}

void Ordering::synchronize_all() {
  std::vector<Pending> points;
  {
    const std::scoped_lock lock(mutex_);
    for (const TimelinePtr& timeline : open_) {
      if (MarkPtr mark = mark_end(*timeline)) points.push_back({timeline, std::move(mark)});
    }
    for (const TimelinePtr& timeline : closed_) {
      MarkPtr mark = mark_covering(*timeline, timeline->submitted);
      if (mark) points.push_back({timeline, std::move(mark)});
    }
  }
  await(points);
  Queues finished;
  const std::scoped_lock lock(mutex_);
  finished = sweep();
}

void Ordering::synchronize(Buffer& buffer, bool will_write) {
  std::vector<Pending> points;
  {
    const std::scoped_lock lock(mutex_);
    for (const Use& use : *buffer.uses_) {
      MarkPtr mark = mark_covering(*use.timeline, conflict(use, will_write));
      if (mark) points.push_back({use.timeline, std::move(mark)});
    }
  }
  await(points);
}

bool Ordering::is_idle(const Buffer& buffer) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(*buffer.uses_, [](const Use& use) {
    return use.open_accesses == 0 && use.last_access <= use.timeline->completed;
  });
}

void Ordering::add_alias(Buffer& buffer) {
  const std::scoped_lock lock(mutex_);
  if (buffer.uses_ == &aliased_uses_) return;
  aliased_uses_.reserve(aliased_uses_.size() + buffer.own_uses_.size());
  for (const Use& own : buffer.own_uses_) {
    Use& common = use_by(own.timeline, aliased_uses_);
    common.last_access = std::max(common.last_access, own.last_access);
    common.last_write = std::max(common.last_write, own.last_write);
    common.open_accesses += own.open_accesses;
    common.open_writes += own.open_writes;
  }
  buffer.own_uses_.clear();
  buffer.uses_ = &aliased_uses_;
}

bool Ordering::are_aliases(const Buffer& a, const Buffer& b) const {
  const std::scoped_lock lock(mutex_);
  return a.uses_ == b.uses_;
}

}  // namespace kiln::runtime
