// Every copy names the stream, as no other is ordered with it, and stops at each page lock's edge.
#include "backends/cuda/transfer.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cuda/page_locks.hpp"
#include "backends/host_fill.hpp"

namespace kiln::cuda {
namespace {

using Form = Block::Form;

PageLocks locks_of(Side side, std::int64_t bytes) {
  if (side.form != Form::locked && side.form != Form::pageable) return {};
  return {side.address, bytes};
}

void* pointer_of(Side side) { return reinterpret_cast<void*>(side.address); }

template <class Word>
Word word_of(std::span<const std::byte> pattern) {
  Word word = 0;
  std::memcpy(&word, pattern.data(), sizeof(word));
  return word;
}

}  // namespace

Side::Side(const void* host) : address(reinterpret_cast<CUdeviceptr>(host)) {}

Side::Side(backend::Location location)
    : address(address_of(location)),
      form(static_cast<const Block*>(location.block)->form()),
      block(static_cast<const Block*>(location.block)) {
  if (is_on_host()) address = reinterpret_cast<CUdeviceptr>(block->host()) + location.offset;
}

Side Side::operator+(std::int64_t bytes) const {
  Side later = *this;
  later.address += bytes;
  return later;
}

void Transfer::copy(Side to, Side from, const backend::Rectangle& shape,
                    std::int64_t largest_pitch) {
  const std::int64_t to_bytes = ((shape.rows - 1) * shape.destination_pitch) + shape.row_bytes;
  const std::int64_t from_bytes = ((shape.rows - 1) * shape.source_pitch) + shape.row_bytes;
  const PageLocks to_locks = locks_of(to, to_bytes);
  const PageLocks from_locks = locks_of(from, from_bytes);
  // The driver may read pageable memory at once, before earlier kernels have written it.
  if (from.form == Form::pageable && from.block != nullptr) finish();

  const auto queue_row = [&](Side row_to, Side row_from) {
    for (std::int64_t done = 0; done < shape.row_bytes;) {
      std::int64_t bytes =
          to_locks.bytes_before_edge(row_to.address + done, shape.row_bytes - done);
      bytes = from_locks.bytes_before_edge(row_from.address + done, bytes);
      queue_range(row_to + done, row_from + done, bytes);
      done += bytes;
    }
  };
  const bool is_one_call = shape.rows > 1 &&
                           std::max(shape.destination_pitch, shape.source_pitch) <= largest_pitch &&
                           to_locks.bytes_before_edge(to.address, to_bytes) == to_bytes &&
                           from_locks.bytes_before_edge(from.address, from_bytes) == from_bytes;
  const bool is_pageable = to.form == Form::pageable || from.form == Form::pageable;
  try {
    if (!is_one_call || !queue_rectangle(to, from, shape)) {
      for (std::int64_t row = 0; row < shape.rows; ++row) {
        queue_row(to + (row * shape.destination_pitch), from + (row * shape.source_pitch));
      }
    }
    // A copy of pageable memory might be done when it has been queued, but need not be.
    if (is_pageable) finish();
  } catch (...) {
    // The exception may free memory that queued parts still use.
    if (is_pageable) context_.drain();
    throw;
  }
}

void Transfer::queue_range(Side to, Side from, std::int64_t bytes) {
  const bool to_device = to.form == Form::device;
  const bool from_device = from.form == Form::device;
  if (to_device && from_device) {
    CUcontext to_context = to.block->context().handle();
    CUcontext from_context = from.block->context().handle();
    if (to_context == from_context) {
      context_.call(driver_.copy, to.address, from.address, bytes, stream_);
    } else {
      context_.call(driver_.copy_peer, to.address, to_context, from.address, from_context, bytes,
                    stream_);
    }
  } else if (to_device && from.is_on_host()) {
    context_.call(driver_.upload, to.address, pointer_of(from), bytes, stream_);
  } else if (from_device && to.is_on_host()) {
    context_.call(driver_.download, pointer_of(to), from.address, bytes, stream_);
  } else {
    context_.call(driver_.copy_any, to.address, from.address, bytes, stream_);
  }
}

bool Transfer::queue_rectangle(Side to, Side from, const backend::Rectangle& shape) {
  const auto type_of = [](Side side) {
    return side.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED;
  };
  // The type says which of a side's two addresses is read.
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = type_of(from);
  copy.srcHost = pointer_of(from);
  copy.srcDevice = from.address;
  copy.srcPitch = shape.source_pitch;
  copy.dstMemoryType = type_of(to);
  copy.dstHost = pointer_of(to);
  copy.dstDevice = to.address;
  copy.dstPitch = shape.destination_pitch;
  copy.WidthInBytes = shape.row_bytes;
  copy.Height = shape.rows;
  const CUresult status = driver_.copy_rows.call(&copy, stream_);
  // Within a device, it may refuse pitches that it did not choose.
  if (status == CUDA_ERROR_INVALID_VALUE) return false;
  context_.check(status, driver_.copy_rows.name);
  return true;
}

void Transfer::fill(Side to, std::span<const std::byte> pattern, std::int64_t bytes) {
  // A memset reaches neither pageable memory nor across the edge of a lock.
  if (to.form == Form::locked || to.form == Form::pageable) {
    finish();
    backend::fill_on_host(static_cast<std::byte*>(pointer_of(to)), pattern, bytes);
    return;
  }
  const CUdeviceptr address =
      to.is_on_host() ? to.address + (to.block->address() - to.block->host()) : to.address;
  if (pattern.size() == 1) {
    context_.call(driver_.fill_8, address, word_of<std::uint8_t>(pattern), bytes, stream_);
  } else if (pattern.size() == 2) {
    context_.call(driver_.fill_16, address, word_of<std::uint16_t>(pattern), bytes / 2, stream_);
  } else {
    context_.call(driver_.fill_32, address, word_of<std::uint32_t>(pattern), bytes / 4, stream_);
  }
}

void Transfer::finish() { context_.call(driver_.synchronize_stream, stream_); }

}  // namespace kiln::cuda
