// Orders deferred work: by stream, by event, and by the legacy stream's implicit waits.
#include "driver/stream.hpp"

#include <algorithm>

#include "driver/machine.hpp"

namespace kiln::simulator {

bool Point::is_reached() const { return stream == nullptr || stream->finished_ >= count; }

void Point::reach() const {
  // Not recursive, as streams may have waited for each other in turn any number of times.
  std::vector<Point> goals{*this};
  while (!goals.empty()) {
    if (goals.back().is_reached()) {
      goals.pop_back();
      continue;
    }
    Stream& next = *goals.back().stream;
    const std::vector<Point>& after = next.operations_.front().after;
    const auto unmet = std::ranges::find_if_not(after, &Point::is_reached);
    if (unmet != after.end()) {
      goals.push_back(*unmet);
      continue;
    }
    const std::function<void()> work = std::move(next.operations_.front().work);
    next.operations_.pop_front();
    ++next.finished_;
    if (work) work();
  }
}

void Point::query() const {
  if (is_reached()) return;
  if (stream->queried_ >= count) {
    reach();
    return;
  }
  stream->queried_ = count;
  fail(CUDA_ERROR_NOT_READY, "the work has not run");
}

Point Stream::enqueue(std::function<void()> work, Point after) {
  Operation operation{{std::move(after)}, std::move(work)};
  if (kind_ != Kind::non_blocking) {
    const Kind opposite = kind_ == Kind::legacy ? Kind::blocking : Kind::legacy;
    for (const auto& other : device->streams) {
      if (other->kind_ == opposite && other->queued() > 0) operation.after.push_back(other->end());
    }
  }
  operations_.push_back(std::move(operation));
  return end();
}

void Stream::abandon() {
  finished_ += operations_.size();
  operations_.clear();
}

}  // namespace kiln::simulator
