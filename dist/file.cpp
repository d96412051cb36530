// MPI-IO's independent calls. Its collective ones are not used, as Open MPI 4.1's report success
// after a write that fell short, which would leave a hole in the file.
#include "file.hpp"

namespace kiln::dist {

SharedFile::SharedFile(Channel& channel, const std::filesystem::path& path, Direction direction,
                       std::string failure)
    : channel_(channel), direction_(direction), failure_(std::move(failure)) {
  const int mode = direction == Direction::in ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
  // If only some ranks get it open, they leave it so, as closing needs them all.
  check(MPI_File_open(channel.native(), path.c_str(), mode, MPI_INFO_NULL, &file_));
  check(MPI_File_set_errhandler(file_, MPI_ERRORS_RETURN));
  channel.agree(Vote("MPI_File_open"));
}

SharedFile::~SharedFile() {
  if (!channel_.is_broken()) MPI_File_close(&file_);
}

void SharedFile::move(std::int64_t offset, std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  const auto count = static_cast<int>(bytes.size());
  MPI_Status status{};
  check(direction_ == Direction::in
            ? MPI_File_read_at(file_, offset, bytes.data(), count, MPI_BYTE, &status)
            : MPI_File_write_at(file_, offset, bytes.data(), count, MPI_BYTE, &status));
  int moved = 0;
  check(MPI_Get_count(&status, MPI_BYTE, &moved));
  if (moved != count)
    fail<FormatError>("{}: only {} of {} bytes were moved", failure_, moved, count);
}

void SharedFile::flush() { check(MPI_File_sync(file_)); }

void SharedFile::check(int status) const {
  if (status != MPI_SUCCESS) fail<FormatError>("{}: {}", failure_, error_text(status));
}

}  // namespace kiln::dist
