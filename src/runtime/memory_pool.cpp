// Keeps a device's dropped blocks for reuse, within a limit.
#include "runtime/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <limits>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/format.hpp"
#include "runtime/activity.hpp"
#include "runtime/device.hpp"

namespace kiln::runtime {
namespace {

static_assert(static_cast<backend::Kind>(Memory::unified) == backend::Kind::unified &&
              static_cast<backend::Kind>(Memory::host) == backend::Kind::host);

constexpr std::int64_t granule = 64;
constexpr std::int64_t largest_class = std::int64_t{1} << 60;
/// The cache may always grow to this size, however little is in use.
constexpr std::int64_t least_allowance = std::int64_t{256} << 20;
/// Up to this many busy blocks of a class are left to other streams, so as not to wait for them.
constexpr int spared_blocks = 8;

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
  void deallocate(T* /*storage*/, std::size_t /*count*/) {
    block_->device().pool().give_back(block_);
  }

  Buffer* block() const { return block_; }
  bool operator==(const InPlaceAllocator&) const = default;

 private:
  Buffer* block_;
};

MemoryPool::MemoryPool(Device& device)
    : device_(device),
      is_immediate_(device.description().is_immediate),
      memory_bytes_(device.description().memory_bytes),
      largest_block_(std::min(device.description().largest_allocation, largest_class) / granule *
                     granule),
      largest_device_block_(std::min(largest_block_, memory_bytes_ / granule * granule)),
      budget_(memory_bytes_) {}

MemoryPool::~MemoryPool() { trim(); }

BufferPtr MemoryPool::allocate(std::int64_t bytes, Memory kind, std::uint64_t home) {
  if (bytes < 0) fail<ValueError>("allocate: the size {} is negative", bytes);
  if (kind != Memory::device) device_.check_supports("allocate", kind);
  if (bytes > largest_block(kind)) fail_to_allocate(bytes, kind);
  Buffer* block = take_cached(bytes, kind, home);
  if (block == nullptr) block = create(bytes, kind);
  block->size_ = bytes;
  block->home_ = home;
  const auto retire = [](Buffer* dropped) {
    if (AddressTable::knows(*dropped)) dropped->device().addresses().forget(*dropped);
  };
  return {block, retire, InPlaceAllocator<Buffer>(block)};
}

std::int64_t MemoryPool::room(Memory kind) const {
  const std::int64_t under_limit =
      limit_.value_or(std::numeric_limits<std::int64_t>::max()) - usage_.used_bytes;
  if (!takes_device_memory(kind)) return under_limit;
  const std::int64_t taken = is_immediate_ ? usage_.used_bytes : usage_.used_by_kind.front();
  return std::min(under_limit, memory_bytes_ - taken);
}

void MemoryPool::count(Memory kind, std::int64_t used, std::int64_t cached) {
  usage_.used_bytes += used;
  usage_.cached_bytes += cached;
  usage_.used_by_kind[static_cast<int>(kind)] += used;
  usage_.cached_by_kind[static_cast<int>(kind)] += cached;
  record_memory_use(device_.id(), usage_.used_bytes, usage_.cached_bytes);
}

void MemoryPool::count_request(std::int64_t bytes) {
  usage_.allocations += 1;
  usage_.allocated_bytes += bytes;
  usage_.peak_bytes = std::max(usage_.peak_bytes, usage_.used_bytes);
}

// Taking a block that another stream still uses would chain the two streams together.
Buffer** MemoryPool::choose(Shelf& shelf, std::uint64_t home) {
  Buffer** link = &shelf.top;
  for (int seen = 0; seen < spared_blocks; ++seen, link = &(*link)->next_) {
    if (*link == nullptr) {
      const bool can_grow = room(shelf.top->kind_) - usage_.cached_bytes >= shelf.top->capacity_;
      return can_grow ? nullptr : &shelf.top;
    }
    if ((*link)->home_ == home || device_.ordering().is_idle(**link)) return link;
  }
  return &shelf.top;
}

Buffer* MemoryPool::take_cached(std::int64_t bytes, Memory kind, std::uint64_t home) {
  Shelf& shelf = shelf_for(kind, size_class_of(bytes).index);
  const std::scoped_lock lock(mutex_);
  if (shelf.top == nullptr) return nullptr;
  Buffer** link = shelf.top->home_ == home ? &shelf.top : choose(shelf, home);
  if (link == nullptr) return nullptr;
  Buffer* block = std::exchange(*link, (*link)->next_);
  count(kind, block->capacity_, -block->capacity_);
  count_request(bytes);
  return block;
}

Buffer* MemoryPool::create(std::int64_t bytes, Memory kind) {
  const std::int64_t exact = round_up(std::max(bytes, granule), granule);
  const std::int64_t rounded =
      is_exact_ ? exact : std::min(size_class_of(bytes).bytes, largest_block(kind));
  Buffer* block = try_create(rounded, kind);
  if (block == nullptr) {
    // Neither the cache nor rounding up to a class may be the reason that a request fails.
    trim();
    block = try_create(rounded, kind);
    if (block == nullptr && exact < rounded) block = try_create(exact, kind);
    if (block == nullptr) fail_to_allocate(bytes, kind);
  }
  const std::scoped_lock lock(mutex_);
  count_request(bytes);
  working_bytes_ = std::max(working_bytes_, usage_.used_bytes);
  return block;
}

Buffer* MemoryPool::try_create(std::int64_t capacity, Memory kind) {
  const gate::Inside inside;
  auto block = std::make_unique<Buffer>(device_, kind, nullptr, capacity);
  // A block that falls short of its class serves the class below when it is reused.
  const SizeClass size_class = size_class_of(capacity);
  block->size_class_ = size_class.index - (capacity < size_class.bytes ? 1 : 0);

  std::unique_lock lock(mutex_);
  const std::int64_t left = room(kind) - capacity;
  if (left < 0) return nullptr;
  count(kind, capacity, 0);
  block->allocator_ = allocators_[static_cast<int>(kind)];
  // Misses alone grow the pool, so bounding the cache here bounds it for good.
  evict(std::min(left, std::max(least_allowance, 2 * working_bytes_)));
  lock.unlock();
  destroy_evicted();

  std::exception_ptr error;
  try {
    acquire(*block);
    if (block->block_) {
      device_.addresses().add_block(*block);
      return block.release();
    }
  } catch (...) {
    error = std::current_exception();
    release(*block);
  }
  lock.lock();
  count(kind, -capacity, 0);
  lock.unlock();
  if (error) std::rethrow_exception(error);
  return nullptr;
}

void MemoryPool::acquire(Buffer& buffer) {
  backend::Device& driver = device_.driver();
  const std::int64_t bytes = buffer.capacity_;
  const ActivitySpan span({"memory", "acquire", device_.id(), 0, bytes});
  if (!buffer.allocator_) {
    buffer.block_ = driver.allocate(bytes, static_cast<backend::Kind>(buffer.kind_));
    return;
  }
  void* given = buffer.allocation_ = buffer.allocator_->allocate(bytes);
  if (given == nullptr) return;
  if (buffer.kind_ == Memory::host) {
    buffer.block_ = driver.share(given, bytes, true);
  } else {
    buffer.block_ =
        device_.has_pointers() ? driver.adopt(given, bytes) : driver.adopt_buffer(given, bytes);
  }
  if (buffer.alignment() < granule) {
    fail<ValueError>("allocate: the allocator of {} gave {}, which is not on a {}-byte boundary",
                     device_.id(), given, granule);
  }
}

void MemoryPool::release(Buffer& buffer) noexcept {
  const ActivitySpan span({"memory", "release", buffer.device().id(), 0, buffer.capacity_});
  buffer.block_.reset();
  if (buffer.allocation_ != nullptr) {
    buffer.allocator_->deallocate(buffer.allocation_, buffer.capacity_);
  }
}

void MemoryPool::give_back(Buffer* block) noexcept {
  const Memory kind = block->kind_;
  std::unique_lock lock(mutex_);
  if (!is_exact_ && block->allocator_ == allocators_[static_cast<int>(kind)]) {
    Shelf& shelf = shelf_for(kind, block->size_class_);
    block->next_ = std::exchange(shelf.top, block);
    shelf.last_filled = ++clock_;
    count(kind, -block->capacity_, block->capacity_);

    // Other programs get at least half of the device back.
    const std::int64_t keep_bytes = std::min(room(Memory::device), memory_bytes_ / 2);
    if (usage_.cached_bytes <= keep_bytes) return;
    evict(keep_bytes);
  } else {
    count(kind, -block->capacity_, 0);
    block->next_ = std::exchange(evicted_, block);
  }
  lock.unlock();
  // Buffers are dropped under the graph's lock, where a wait would hold up every other thread.
  gate::run_outside([this] { destroy_evicted(); });
}

void MemoryPool::evict(std::int64_t keep_bytes) {
  const auto staleness = [](const Shelf& shelf) {
    return std::pair(shelf.top == nullptr, shelf.last_filled);
  };
  const auto over = [&] { return usage_.cached_bytes > std::max<std::int64_t>(keep_bytes, 0); };
  while (over()) {
    Shelf& shelf = *std::ranges::min_element(shelves_, {}, staleness);
    while (shelf.top != nullptr && over()) {
      Buffer* block = std::exchange(shelf.top, shelf.top->next_);
      block->next_ = std::exchange(evicted_, block);
      count(block->kind_, 0, -block->capacity_);
    }
  }
}

void MemoryPool::destroy_evicted() noexcept {
  const gate::Inside inside;
  std::unique_lock lock(mutex_);
  Buffer* blocks = std::exchange(evicted_, nullptr);
  lock.unlock();
  while (blocks != nullptr) {
    const std::unique_ptr<Buffer> block(std::exchange(blocks, blocks->next_));
    try {
      synchronize(*block);
    } catch (const std::exception&) {
      // A failed device may still touch the block, so it is left. The next wait reports the fault.
      std::ignore = block->block_.release();
      continue;
    }
    device_.addresses().remove_block(*block);
    release(*block);
  }
}

void MemoryPool::trim() {
  std::unique_lock lock(mutex_);
  working_bytes_ = usage_.used_bytes;
  evict(0);
  lock.unlock();
  destroy_evicted();
}

void MemoryPool::set_limit(std::optional<std::int64_t> bytes) {
  if (bytes && *bytes < 0) fail<ValueError>("set_limit: the limit {} is negative", *bytes);
  std::unique_lock lock(mutex_);
  limit_ = bytes;
  budget_.store(std::min(bytes.value_or(memory_bytes_), memory_bytes_), std::memory_order_relaxed);
  evict(room(Memory::device));
  lock.unlock();
  destroy_evicted();
}

std::optional<std::int64_t> MemoryPool::limit() const {
  const std::scoped_lock lock(mutex_);
  return limit_;
}

void MemoryPool::set_allocator(std::shared_ptr<Allocator> allocator, Memory kind) {
  device_.check_supports("set_allocator", kind);
  std::unique_lock lock(mutex_);
  allocators_[static_cast<int>(kind)].swap(allocator);
  evict(0);
  lock.unlock();
  destroy_evicted();
}

void MemoryPool::set_exact(bool is_exact) {
  is_exact_ = is_exact;
  trim();
}

MemoryPool::Usage MemoryPool::usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

void MemoryPool::reset_peak() {
  const std::scoped_lock lock(mutex_);
  usage_.peak_bytes = usage_.used_bytes;
}

void MemoryPool::fail_to_allocate(std::int64_t bytes, Memory kind) const {
  const Usage now = usage();
  const std::string problem = fmt::format(
      "allocate: {} has no room for {} bytes{}, with {} used and {} cached", device_.id(), bytes,
      kind == Memory::device ? "" : fmt::format(" of {} memory", name(kind)), now.used_bytes,
      now.cached_bytes);
  if (bytes > largest_block(kind)) {
    fail<OutOfMemory>("{}: one array may take {} at most; work in smaller pieces", problem,
                      largest_block(kind));
  }
  if (const auto cap = limit(); cap && bytes + granule > *cap - now.used_bytes) {
    fail<OutOfMemory>("{} of the pool's limit of {}; drop arrays or raise the limit", problem,
                      *cap);
  }
  fail<OutOfMemory>(
      "{}{}; drop arrays or work in smaller pieces", problem,
      takes_device_memory(kind) ? fmt::format(" of the device's {}", memory_bytes_) : "");
}

}  // namespace kiln::runtime
