// A file that holds a whole JSON array after every append, so that it needs no closing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/descriptor.hpp"

namespace kiln::runtime {

/// Any number of processes may append to one file, but only one thread of each at a time.
/// Failures throw `Error`.
class TraceFile {
 public:
  /// About the most that Perfetto's viewer opens.
  static constexpr std::int64_t default_limit = std::int64_t{1} << 30;

  /// Empties the file, unless another `TraceFile`, in any process, has it open.
  explicit TraceFile(std::string path, std::int64_t limit = default_limit);

  /// Leaves the array as it was if it fails, or if the file would exceed its limit in bytes.
  void append(std::string_view element);

 private:
  void write_at(std::int64_t offset, std::string_view text) const;
  [[noreturn]] void fail_to_write() const;

  std::string path_;
  std::int64_t limit_;
  Descriptor descriptor_;
};

}  // namespace kiln::runtime
