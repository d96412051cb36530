// Keeps a device's dropped blocks for reuse, within a limit.
#include "runtime/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <memory>
#include <tuple>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "runtime/device.hpp"

namespace kiln::runtime {
namespace {

constexpr std::int64_t granule = 64;
constexpr std::int64_t largest_class = std::int64_t{1} << 60;
/// The cache may always grow to this size, however little is in use.
constexpr std::int64_t least_allowance = std::int64_t{256} << 20;

struct SizeClass {
  int index;
  std::int64_t bytes;
};

/// Classes are 64 bytes apart up to 1 KiB; beyond, each doubling has eight.
SizeClass size_class_of(std::int64_t bytes) {
  const auto last = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes, 1) - 1);
  const int shift = std::max(static_cast<int>(std::bit_width(last)) - 4, 6);
  const auto step = static_cast<int>(last >> shift);
  return {((shift - 6) * 8) + step, std::int64_t{step + 1} << shift};
}

}  // namespace

/// Puts a `BufferPtr`'s control block inside the buffer. Deallocation is the pointer's last access
/// to that storage, so this, and not the deleter, is where the block may go to a new owner.
template <class T>
class MemoryPool::InPlaceAllocator {
 public:
  using value_type = T;

  explicit InPlaceAllocator(Buffer* block) : block_(block) {}
  template <class Other>
  explicit(false) InPlaceAllocator(const InPlaceAllocator<Other>& other) : block_(other.block()) {}

  T* allocate(std::size_t /*count*/) {
    static_assert(sizeof(T) <= sizeof(block_->control_block_) && alignof(T) <= alignof(void*));
    return reinterpret_cast<T*>(block_->control_block_.data());
  }
  void deallocate(T* /*storage*/, std::size_t /*count*/) { block_->pool_->give_back(block_); }

  Buffer* block() const { return block_; }
  bool operator==(const InPlaceAllocator&) const = default;

 private:
  Buffer* block_;
};

MemoryPool::MemoryPool(Device& device, backend::Device& driver)
    : device_(device),
      driver_(driver),
      memory_bytes_(driver.description().memory_bytes),
      largest_block_(
          std::min({driver.description().largest_allocation, memory_bytes_, largest_class}) /
          granule * granule),
      budget_(memory_bytes_) {}

MemoryPool::~MemoryPool() { trim(); }

BufferPtr MemoryPool::allocate(std::int64_t bytes) {
  if (bytes < 0) fail<ValueError>("allocate: the size {} is negative", bytes);
  if (bytes > largest_block_) fail_to_allocate(bytes);
  Buffer* block = take_cached(bytes);
  if (block == nullptr) block = create(bytes);
  block->size_ = bytes;
  return {block, [](Buffer* /*block*/) {}, InPlaceAllocator<Buffer>(block)};
}

Buffer* MemoryPool::take_cached(std::int64_t bytes) {
  Shelf& shelf = shelves_[size_class_of(bytes).index];
  const std::scoped_lock lock(mutex_);
  Buffer* block = shelf.top;
  if (block == nullptr) return nullptr;
  shelf.top = block->next_;
  usage_.cached_bytes -= block->capacity_;
  usage_.used_bytes += block->capacity_;
  usage_.allocations += 1;
  usage_.allocated_bytes += bytes;
  return block;
}

Buffer* MemoryPool::create(std::int64_t bytes) {
  const std::int64_t rounded = std::min(size_class_of(bytes).bytes, largest_block_);
  Buffer* block = try_create(rounded);
  if (block == nullptr) {
    // Neither the cache nor rounding up to a class may be the reason that a request fails.
    trim();
    block = try_create(rounded);
    const std::int64_t exact = round_up(std::max(bytes, granule), granule);
    if (block == nullptr && exact < rounded) block = try_create(exact);
    if (block == nullptr) fail_to_allocate(bytes);
  }
  const std::scoped_lock lock(mutex_);
  usage_.allocations += 1;
  usage_.allocated_bytes += bytes;
  peak_bytes_ = std::max(peak_bytes_, usage_.used_bytes);
  return block;
}

Buffer* MemoryPool::try_create(std::int64_t capacity) {
  // A block that falls short of its class serves the class below when it is reused.
  const SizeClass size_class = size_class_of(capacity);
  const int index = size_class.index - (capacity < size_class.bytes ? 1 : 0);
  std::unique_ptr<Buffer> block(new Buffer(*this, capacity, index));

  std::unique_lock lock(mutex_);
  const std::int64_t room = budget() - usage_.used_bytes - capacity;
  if (room < 0) return nullptr;
  usage_.used_bytes += capacity;
  // Misses alone grow the pool, so bounding the cache here bounds it for good.
  Buffer* evicted = evict(std::min(room, std::max(least_allowance, 2 * peak_bytes_)));
  lock.unlock();
  destroy(evicted);

  std::exception_ptr error;
  try {
    block->memory_ = driver_.allocate(capacity, backend::Kind::device);
    if (block->memory_ != nullptr) return block.release();
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  usage_.used_bytes -= capacity;
  if (error) std::rethrow_exception(error);
  return nullptr;
}

void MemoryPool::give_back(Buffer* block) noexcept {
  std::unique_lock lock(mutex_);
  Shelf& shelf = shelves_[block->size_class_];
  block->next_ = std::exchange(shelf.top, block);
  shelf.last_filled = ++clock_;
  usage_.used_bytes -= block->capacity_;
  usage_.cached_bytes += block->capacity_;

  // Other programs get at least half of the device back.
  const std::int64_t keep_bytes = std::min(budget() - usage_.used_bytes, memory_bytes_ / 2);
  if (usage_.cached_bytes <= keep_bytes) return;
  Buffer* evicted = evict(keep_bytes);
  lock.unlock();
  destroy(evicted);
}

Buffer* MemoryPool::evict(std::int64_t keep_bytes) {
  const auto staleness = [](const Shelf& shelf) {
    return std::pair(shelf.top == nullptr, shelf.last_filled);
  };
  const auto over = [&] { return usage_.cached_bytes > std::max<std::int64_t>(keep_bytes, 0); };
  Buffer* evicted = nullptr;
  while (over()) {
    Shelf& shelf = *std::ranges::min_element(shelves_, {}, staleness);
    while (shelf.top != nullptr && over()) {
      Buffer* block = std::exchange(shelf.top, shelf.top->next_);
      block->next_ = std::exchange(evicted, block);
      usage_.cached_bytes -= block->capacity_;
    }
  }
  return evicted;
}

void MemoryPool::destroy(Buffer* blocks) noexcept {
  while (blocks != nullptr) {
    const std::unique_ptr<Buffer> block(std::exchange(blocks, blocks->next_));
    try {
      synchronize(*block);
    } catch (const std::exception&) {
      // A failed device may still touch the block, so it is left. The next wait reports the fault.
      std::ignore = block->memory_.release();
    }
  }
}

void MemoryPool::trim() {
  std::unique_lock lock(mutex_);
  peak_bytes_ = usage_.used_bytes;
  Buffer* evicted = evict(0);
  lock.unlock();
  destroy(evicted);
}

void MemoryPool::set_limit(std::optional<std::int64_t> bytes) {
  if (bytes && *bytes < 0) fail<ValueError>("set_limit: the limit {} is negative", *bytes);
  std::unique_lock lock(mutex_);
  limit_ = bytes;
  budget_.store(std::min(bytes.value_or(memory_bytes_), memory_bytes_), std::memory_order_relaxed);
  Buffer* evicted = evict(budget() - usage_.used_bytes);
  lock.unlock();
  destroy(evicted);
}

std::optional<std::int64_t> MemoryPool::limit() const {
  const std::scoped_lock lock(mutex_);
  return limit_;
}

MemoryPool::Usage MemoryPool::usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

void MemoryPool::fail_to_allocate(std::int64_t bytes) const {
  const Usage now = usage();
  if (bytes > largest_block_) {
    fail<OutOfMemory>(
        "allocate: {} has no room for {} bytes, with {} used and {} cached: one array may take {} "
        "at most; work in smaller pieces",
        device_.id(), bytes, now.used_bytes, now.cached_bytes, largest_block_);
  }
  const bool limited = budget() < memory_bytes_;
  fail<OutOfMemory>(
      "allocate: {} has no room for {} bytes, with {} used and {} cached of {} {}; drop arrays{}",
      device_.id(), bytes, now.used_bytes, now.cached_bytes,
      limited ? "the pool's limit of" : "the device's", budget(),
      limited ? " or raise the limit" : " or work in smaller pieces");
}

}  // namespace kiln::runtime
