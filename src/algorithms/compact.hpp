// Packs together the places, or the elements, at which a mask is true.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace kiln::algorithms {

using detail::Handle;

/// A bool array of any shape, counted once for any number of selections. It must not be written in
/// between. The results are 1-D and in row-major order, and their kernels start at the call.
class Compaction {
 public:
  /// Computes the mask, and waits for its count.
  explicit Compaction(Handle mask);

  /// The number of true elements.
  std::int64_t count() const { return count_; }

  /// Their int64 positions, which live where the mask does.
  Handle positions() const;

  /// The elements that go with them, in an array of any type with the mask's shape and device. The
  /// result lives where that array does.
  Handle select(Handle array) const;

 private:
  void pack(const Handle& source, const Handle& result) const;

  Handle mask_;
  Handle starts_;  ///< For each chunk of the mask, the count before it.
  std::int64_t count_ = 0;
};

}  // namespace kiln::algorithms
