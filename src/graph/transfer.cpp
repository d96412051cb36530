// Chooses how a copy travels: as rows, by the host's loops, or packed and unpacked by kernels.
#include "graph/transfer.hpp"

#include <algorithm>
#include <memory>

#include "graph/access.hpp"
#include "graph/aliases.hpp"
#include "graph/layout_pair.hpp"
#include "graph/readers.hpp"
#include "graph/write.hpp"
#include "runtime/transfer.hpp"

namespace kiln::graph {
namespace {

using runtime::BufferArgument;

/// A copy engine pays for each row, so many short rows are better packed.
constexpr std::int64_t long_row_bytes = 256;
constexpr std::int64_t few_rows = 64;
/// From this size on, the device reorders elements quicker than the host, compilation and all.
constexpr std::int64_t large_bytes = 4 << 20;

std::int64_t bytes_of(const Layout& layout) {
  return element_count(layout.shape) * itemsize(layout.type);
}

Layout dense(const Layout& layout) { return row_major_layout(layout.type, layout.shape); }

/// A copy that one call to the driver does well.
struct Rectangle {
  std::int64_t destination_offset = 0;
  std::int64_t source_offset = 0;
  std::int64_t row_bytes = 0;
  runtime::Rows rows;
};

std::optional<Rectangle> find_rectangle(const LayoutPair& pair) {
  const auto [destination, source] = simplified(pair, Side::destination);
  std::int64_t row_bytes = itemsize(source.type);
  std::size_t rank = source.shape.size();
  if (rank > 0 && destination.strides.back() == row_bytes && source.strides.back() == row_bytes) {
    row_bytes *= source.shape[--rank];
  }
  Rectangle found{destination.offset, source.offset, row_bytes};
  if (rank == 0) return found;
  found.rows = {source.shape[0], destination.strides[0], source.strides[0]};
  const bool is_pitched = rank == 1 && source.strides[0] >= row_bytes;
  if (is_pitched && (row_bytes >= long_row_bytes || found.rows.count <= few_rows)) return found;
  return std::nullopt;
}

/// Row-major elements in the host's memory.
class Packed {
 public:
  explicit Packed(const Layout& like)
      : layout_(dense(like)),
        bytes_(
            std::make_unique_for_overwrite<std::byte[]>(static_cast<std::size_t>(bytes_of(like)))) {
  }

  std::byte* data() const { return bytes_.get(); }
  const Layout& layout() const { return layout_; }

 private:
  Layout layout_;
  std::unique_ptr<std::byte[]> bytes_;
};

/// Makes the host's use of some bytes safe, if they are also arrays' elements.
class HostUse {
 public:
  /// Computes the lazy readers of bytes that will be written.
  HostUse(const std::byte* start, const Layout& layout, bool writes) : writes_(writes) {
    const ByteRange range = byte_range(layout);
    const auto first = reinterpret_cast<std::uintptr_t>(start + range.begin);
    Lock lock = lock_graph();
    const auto is_finished = [&](Node* storage) { return try_finish_readers(lock, *storage); };
    do {
      storages_ = storages_at(first, range.end - range.begin);
    } while (writes && !std::ranges::all_of(storages_, is_finished));
    for (const Node* storage : storages_) {
      if (storage->buffer->is_host_visible()) buffers_.push_back(storage->buffer);
    }
  }

  bool touches(const Handle& array) const {
    return std::ranges::find(storages_, array.node()) != storages_.end();
  }

  /// Waits for the devices. No kernel may be given those arrays between this and the use.
  void begin() const {
    for (const runtime::BufferPtr& buffer : buffers_) runtime::map(*buffer, writes_);
  }

 private:
  bool writes_;
  Nodes storages_;  ///< Only for comparing: they may be gone.
  std::vector<runtime::BufferPtr> buffers_;
};

bool is_host_visible(const Handle& array) {
  return memory_of(array) != Memory::device || device_of(array).description().is_immediate;
}

std::byte* host_address(runtime::BufferArgument start) {
  return runtime::map(*start.buffer, start.written) + start.offset;
}

/// The same values in a storage that is in memory. Of a lazy one, it computes only what is shown.
Handle computed(Handle array) {
  if (bytes_of(layout_of(array)) < array.node()->bytes() && !is_ready(array)) {
    array = scratch_copy(std::move(array));
  }
  evaluate(std::array{&std::as_const(array)});
  return array;
}

Handle scratch_like(const Layout& layout, const Handle& neighbour) {
  return allocate(layout.type, layout.shape, device_of(neighbour));
}

/// Whether the host's side is one large block, whose elements are in another order than the
/// array's.
bool suits_a_kernel(const Layout& host) {
  return bytes_of(host) >= large_bytes &&
         is_row_major(simplified({host, host}, Side::source).source);
}

/// Within a device. Drivers may take pitched rows one by one there, so those are left to a kernel,
/// unless they cross the bus or are a few for the CPU.
bool suits_the_driver(const Handle& destination, const Handle& source) {
  if (!is_ready(source)) return false;
  const auto found = find_rectangle({layout_of(destination), layout_of(source)});
  if (!found || found->rows.count == 1) return found.has_value();
  if (device_of(source).description().is_immediate) return found->rows.count <= few_rows;
  return (memory_of(destination) == Memory::host) != (memory_of(source) == Memory::host);
}

}  // namespace

void copy_elements(const Handle& destination, Handle source) {
  const Layout layout = layout_of(destination);
  if (bytes_of(layout) == 0) return;
  const bool is_local = &device_of(destination) == &device_of(source);
  const bool overlaps = may_alias(destination, source);
  if (is_local && (overlaps || !suits_the_driver(destination, source))) {
    write_unchecked(destination, std::move(source));
    return;
  }
  source = computed(overlaps ? scratch_copy(std::move(source)) : std::move(source));
  if (const auto found = find_rectangle({layout, layout_of(source)})) {
    overwrite(destination, &source, [&](BufferArgument to, BufferArgument from) {
      runtime::copy(*to.buffer, to.offset + found->destination_offset, *from.buffer,
                    from.offset + found->source_offset, found->row_bytes, found->rows);
    });
    return;
  }
  const auto [to, from] = simplified({layout, layout_of(source)}, Side::destination);
  const Handle reordered = view(destination, to);
  source = view(std::move(source), from);
  if (find_rectangle({to, dense(to)})) {
    copy_elements(reordered, scratch_copy(std::move(source)));
    return;
  }
  Handle arrived = scratch_like(to, destination);
  copy_elements(arrived, std::move(source));
  write_unchecked(reordered, std::move(arrived));
}

void upload_elements(const Handle& destination, const std::byte* host, const Layout& layout) {
  if (bytes_of(layout) == 0) return;
  const HostUse use(host, layout, false);
  const LayoutPair pair{layout_of(destination), layout};
  const auto found = use.touches(destination) ? std::nullopt : find_rectangle(pair);
  if (found) {
    overwrite(destination, nullptr, [&](BufferArgument to, BufferArgument) {
      use.begin();
      device_of(destination)
          .current_stream()
          .upload(*to.buffer, to.offset + found->destination_offset, host + found->source_offset,
                  found->row_bytes, found->rows);
    });
    return;
  }
  const bool by_kernel = !use.touches(destination) && suits_a_kernel(layout);
  const auto [to, from] = simplified(pair, by_kernel ? Side::source : Side::destination);
  if (is_host_visible(destination) && !by_kernel && !use.touches(destination)) {
    overwrite(destination, nullptr, [&](BufferArgument start, BufferArgument) {
      use.begin();
      copy_on_host(host_address(start), host, pair);
    });
  } else if (use.touches(destination) || (!by_kernel && find_rectangle({to, dense(to)}))) {
    const Packed packed(from);
    use.begin();
    copy_on_host(packed.data(), host, {packed.layout(), from});
    upload_elements(view(destination, to), packed.data(), packed.layout());
  } else {
    Handle arrived = scratch_like(to, destination);
    upload_elements(arrived, host, from);
    write_unchecked(view(destination, to), std::move(arrived));
  }
}

void download_elements(std::byte* host, const Layout& layout, Handle source) {
  if (bytes_of(layout) == 0) return;
  source = computed(std::move(source));
  const HostUse use(host, layout, true);
  const LayoutPair pair{layout, layout_of(source)};
  const auto found = use.touches(source) ? std::nullopt : find_rectangle(pair);
  if (found) {
    read(source, [&](BufferArgument from) {
      use.begin();
      device_of(source).current_stream().download(host + found->destination_offset, *from.buffer,
                                                  from.offset + found->source_offset,
                                                  found->row_bytes, found->rows);
    });
    return;
  }
  const bool by_kernel = !use.touches(source) && suits_a_kernel(layout);
  const auto [to, from] = simplified(pair, by_kernel ? Side::destination : Side::source);
  if (is_host_visible(source) && !by_kernel && !use.touches(source)) {
    bool is_copied = false;
    read(source, [&](BufferArgument storage) {
      use.begin();
      is_copied = runtime::try_on_host(*storage.buffer, false, [&](const std::byte* start) {
        copy_on_host(host, start + storage.offset, pair);
      });
    });
    if (is_copied) return;
  }
  if (use.touches(source) || (!by_kernel && find_rectangle({dense(from), from}))) {
    const Packed packed(from);
    download_elements(packed.data(), packed.layout(), view(std::move(source), from));
    use.begin();
    copy_on_host(host, packed.data(), {to, packed.layout()});
  } else {
    download_elements(host, to, scratch_copy(view(std::move(source), from)));
  }
}

void move_elements(std::byte* destination, const Layout& destination_layout,
                   const std::byte* source, const Layout& source_layout) {
  if (bytes_of(source_layout) == 0) return;
  const HostUse writing(destination, destination_layout, true);
  const HostUse reading(source, source_layout, false);
  writing.begin();
  reading.begin();
  Layout shifted = source_layout;
  shifted.offset += static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(source) -
                                              reinterpret_cast<std::uintptr_t>(destination));
  if (!may_overlap(destination_layout, shifted)) {
    copy_on_host(destination, source, {destination_layout, source_layout});
    return;
  }
  const Packed packed(source_layout);
  copy_on_host(packed.data(), source, {packed.layout(), source_layout});
  copy_on_host(destination, packed.data(), {destination_layout, packed.layout()});
}

void clear_elements(const Handle& destination) {
  const Layout layout = layout_of(destination);
  if (bytes_of(layout) == 0) return;
  overwrite(destination, nullptr, [&](BufferArgument to, BufferArgument) {
    device_of(destination)
        .current_stream()
        .fill(*to.buffer, to.offset + layout.offset, bytes_of(layout), std::array{std::byte{0}});
  });
}

}  // namespace kiln::graph
