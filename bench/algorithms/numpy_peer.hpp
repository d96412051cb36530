// NumPy 2, in a process of its own, timed on the arrays that kiln is.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kiln/array.hpp"

namespace bench {

/// The interpreter is KILN_BENCH_PYTHON, or else python3.
class NumPyPeer {
 public:
  NumPyPeer();
  NumPyPeer(const NumPyPeer&) = delete;
  NumPyPeer& operator=(const NumPyPeer&) = delete;
  ~NumPyPeer();

  /// Empty unless the interpreter has NumPy 2 or later.
  const std::string& version() const { return version_; }

  /// In milliseconds, for one of the operations in numpy_peer.py.
  double best_time(const std::string& operation, const std::vector<kiln::AnyArray>& operands,
                   int repeats) const;

 private:
  /// The first word that the script prints; empty if it fails.
  std::string run(std::vector<std::string> arguments) const;

  std::filesystem::path folder_;
  std::string version_;
};

}  // namespace bench
