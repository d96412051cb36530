// Maps each block between two pages that allow no access.
#include "support/guard_pages.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <list>
#include <memory>
#include <string_view>

#include "core/arithmetic.hpp"
#include "kiln/wrap.hpp"
#include "runtime/device.hpp"
#include "support/fixture.hpp"

namespace kiln::test {
namespace {

class GuardedAllocator final : public Allocator {
 public:
  explicit GuardedAllocator(Guard guard) : guard_(guard) {}

  void* allocate(std::int64_t bytes) override {
    const std::int64_t length = round_up(bytes, page_);
    void* mapped = mmap(nullptr, length + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    std::byte* start = static_cast<std::byte*>(mapped) + page_;
    mprotect(start, length, PROT_READ | PROT_WRITE);
    std::memset(start, 0xA5, length);
    return start + slack_before(bytes);
  }

  void deallocate(void* block, std::int64_t bytes) noexcept override {
    munmap(static_cast<std::byte*>(block) - slack_before(bytes) - page_,
           round_up(bytes, page_) + 2 * page_);
  }

 private:
  std::int64_t slack_before(std::int64_t bytes) const {
    return guard_ == Guard::before ? 0 : round_up(bytes, page_) - bytes;
  }

  Guard guard_;
  std::int64_t page_ = sysconf(_SC_PAGESIZE);
};

/// KILN_TEST_GUARD, "before" or "after", guards the pools of a whole test program.
class GuardedProgram final : public ::testing::Environment {
 public:
  void SetUp() override {
    const char* setting = std::getenv("KILN_TEST_GUARD");
    if (setting == nullptr) return;
    for (const std::string& id : tested_devices())
      pools_.emplace_back(device(id),
                          std::string_view(setting) == "before" ? Guard::before : Guard::after);
  }
  void TearDown() override { pools_.clear(); }

 private:
  std::list<GuardedPool> pools_;
};

[[maybe_unused]] const auto* const guarded_program =
    ::testing::AddGlobalTestEnvironment(new GuardedProgram);

}  // namespace

GuardedPool::GuardedPool(Device device, Guard guard) : device_(device) {
  if (device.id() == "cpu") device.pool().set_allocator(std::make_shared<GuardedAllocator>(guard));
  device.internal().pool().set_exact(true);
}

GuardedPool::~GuardedPool() {
  device_.internal().pool().set_exact(false);
  if (device_.id() == "cpu") device_.pool().set_allocator(nullptr);
}

AnyArray guarded_copy(const AnyArray& array, Guard guard) {
  const std::int64_t bytes = array.nbytes();
  if (bytes == 0) return array.copy();
  void* block = GuardedAllocator(guard).allocate(bytes);
  array.to_bytes({static_cast<std::byte*>(block), static_cast<std::size_t>(bytes)});
  const auto unmap = [=] { GuardedAllocator(guard).deallocate(block, bytes); };
  return wrap(DevicePtr<void>(block), array.shape(), array.dtype(),
              {.deleter = unmap, .device = device("cpu")});
}

}  // namespace kiln::test
