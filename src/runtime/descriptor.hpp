// An owning type for file descriptors.
#pragma once

#include <unistd.h>

#include <utility>

namespace kiln::runtime {

/// Takes what `open` returns, so a negative number is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  void release() { number_ = -1; }

 private:
  int number_;
};

}  // namespace kiln::runtime
