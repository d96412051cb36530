// A queue whose work runs only when the host waits for it, or for something that depends on it.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace kiln::simulator {

struct Device;
class Stream;

/// The end of a stream's first `count` operations. One without a stream has always been reached.
struct Point {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;

  bool is_reached() const;
  /// Runs what must precede the point, and nothing else.
  void reach() const;
  /// Fails with "not ready" if the point was not reached, but reaches it when asked again, so that
  /// a program that polls comes to an end.
  void query() const;
};

class Stream : public std::enable_shared_from_this<Stream> {
 public:
  /// A blocking stream and the legacy stream wait for each other.
  enum class Kind : std::uint8_t { legacy, blocking, non_blocking };

  Stream(Device* owner, Kind kind) : device(owner), kind_(kind) {}

  /// Gives the end of the new operation.
  Point enqueue(std::function<void()> work, Point after = {});
  Point end() { return {shared_from_this(), finished_ + operations_.size()}; }
  std::int64_t queued() const { return std::ssize(operations_); }
  /// Forgets the work, as the reset of its context does.
  void abandon();

  Device* device;

 private:
  friend struct Point;

  struct Operation {
    std::vector<Point> after;
    std::function<void()> work;
  };

  Kind kind_;
  std::deque<Operation> operations_;
  std::uint64_t finished_ = 0;
  std::uint64_t queried_ = 0;
};

}  // namespace kiln::simulator
