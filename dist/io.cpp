// Moves each rank's block between its device and a .npy file, a chunk at a time.
#include "kiln/dist/io.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>
#include <vector>

#include "kiln/creation.hpp"
#include "kiln/dist/manipulation.hpp"
#include "kiln/npy_file.hpp"
#include "stripes.hpp"

namespace kiln::dist {
namespace {

namespace fs = std::filesystem;

void read_block(SharedFile& file, const NpyInfo& info, const AnyArray& array) {
  Stripes stripes(file, array.partition(), info.data_offset(), info.stored_itemsize());
  std::vector<std::byte> stored;
  for (std::int64_t round = 0;; ++round) {
    const Range part = stripes.part(round);
    std::optional<Port> port;
    if (part.length() > 0)
      port.emplace(array.local(), part, Direction::in, /*is_cuda_aware=*/false);
    if (!info.is_native()) stored.resize(part.length() * info.stored_itemsize());
    if (!file.channel().agree(Vote("load"), port.has_value())) return;
    stripes.move(round, port && info.is_native() ? port->bytes() : std::span(stored));
    if (!port) continue;
    if (!info.is_native()) info.decode(port->bytes(), stored);
    port->deliver();
  }
}

void write_block(SharedFile& file, std::int64_t data_offset, const AnyArray& array) {
  Stripes stripes(file, array.partition(), data_offset, itemsize(array.dtype()));
  const bool writes = array.axis() || file.channel().rank() == 0;
  std::vector<std::byte> encoded;
  for (std::int64_t round = 0;; ++round) {
    const Range part = writes ? stripes.part(round) : Range();
    std::optional<Port> port;
    if (part.length() > 0)
      port.emplace(array.local(), part, Direction::out, /*is_cuda_aware=*/false);
    std::span<std::byte> bytes = port ? port->bytes() : std::span<std::byte>();
    if (is_record(array.dtype())) {
      encoded.assign(bytes.begin(), bytes.end());
      NpyDraft::encode(encoded, array.dtype());
      bytes = encoded;
    }
    if (!file.channel().agree(Vote("save"), port.has_value())) return;
    stripes.move(round, bytes);
  }
}

/// What the first rank tells the others of its draft.
struct DraftNotice {
  std::int64_t data_offset = 0;
  std::array<char, 4096> path{};
};

DraftNotice notice_of(const NpyDraft& draft, const std::string& failure) {
  DraftNotice notice{draft.data_offset()};
  const std::string path = fs::absolute(draft.temporary_path()).string();
  if (path.size() >= notice.path.size()) fail<FormatError>("{}: its path is too long", failure);
  std::ranges::copy(path, notice.path.begin());
  return notice;
}

Shape reversed(Shape shape) {
  std::ranges::reverse(shape);
  return shape;
}

}  // namespace

void save(const fs::path& path, const AnyArray& array) {
  Channel& channel = array.communicator().channel();
  channel.collectively([&] {
    const std::string failure = fmt::format("save: cannot write '{}'", path.string());
    const Vote vote =
        Vote("save").with(array.dtype()).with(array.partition()).with("to", path.string());
    const bool is_first = channel.rank() == 0;
    std::optional<NpyDraft> draft;
    if (is_first) draft.emplace(path, array.shape(), array.dtype());
    DraftNotice notice = is_first ? notice_of(*draft, failure) : DraftNotice();
    channel.agree(vote);
    channel.check(MPI_Bcast(&notice, sizeof notice, MPI_BYTE, 0, channel.native()), "MPI_Bcast");
    // MPI may hang if only some ranks can open a file.
    if (std::error_code error; !fs::exists(notice.path.data(), error))
      fail<FormatError>("{}: this rank does not share that folder with rank 0", failure);
    channel.agree(vote);
    {
      SharedFile file(channel, notice.path.data(), Direction::out, failure);
      channel.collectively([&] {
        write_block(file, notice.data_offset, array);
        file.flush();
        channel.agree(vote);
      });
    }
    if (is_first) draft->commit();
    channel.agree(vote);
  });
}

AnyArray detail::load(const fs::path& path, std::optional<DType> type,
                      const Distribution& distribution) {
  const Communicator communicator = communicator_of(distribution);
  Channel& channel = communicator.channel();
  return channel.collectively([&] {
    // Every rank reads the header, and so finds out whether it can see the file.
    const NpyInfo info(path, type);
    const Partition partition =
        even_partition("load", communicator, info.shape(), distribution.axis);
    // As in NumPy, a column-major file gives the transpose of a row-major array.
    Partition stored = partition;
    if (info.is_column_major()) {
      stored = partition.axis() ? partition.reshaped(reversed(info.shape()), -1 - *partition.axis())
                                : Partition(communicator, reversed(info.shape()), replicated);
    }
    AnyArray array(stored, kiln::empty(stored.block_shape(), info.dtype(), distribution.placement));
    channel.agree(Vote("load").with(info.dtype()).with(partition).with("from", path.string()));

    SharedFile file(channel, fs::absolute(path), Direction::in,
                    fmt::format("load: cannot read '{}'", path.string()));
    channel.collectively([&] { read_block(file, info, array); });
    return info.is_column_major() ? dist::transpose(std::move(array)) : std::move(array);
  });
}

}  // namespace kiln::dist
