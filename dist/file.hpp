// A file that all ranks have open through MPI-IO.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "channel.hpp"
#include "port.hpp"

namespace kiln::dist {

/// The destructor is collective, so whatever may throw on one rank alone while the file is open
/// belongs in a `collectively` of its own. Failures are `FormatError`s.
class SharedFile {
 public:
  /// Collective. `failure` starts the messages, as in "save: cannot write 'a.npy'".
  SharedFile(Channel& channel, const std::filesystem::path& path, Direction direction,
             std::string failure);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  Channel& channel() const { return channel_; }
  Direction direction() const { return direction_; }

  /// Reads or writes at most a chunk, on this rank alone.
  void move(std::int64_t offset, std::span<std::byte> bytes);
  /// Collective. Waits until what was written is stored.
  void flush();

 private:
  void check(int status) const;

  Channel& channel_;
  Direction direction_;
  std::string failure_;
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace kiln::dist
