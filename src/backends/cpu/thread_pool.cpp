// A pool in which each thread works through a contiguous share of a job, then steals from others.
#include "backends/cpu/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "backends/cpu/memory.hpp"
#include "core/arithmetic.hpp"
#include "core/format.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace kiln::cpu {
namespace {

// Workers take on the caller's rounding and denormal modes, or results would depend on which
// thread ran a group.
#ifdef __x86_64__
using FloatMode = unsigned;
FloatMode float_mode() { return _mm_getcsr(); }
void set_float_mode(FloatMode mode) { _mm_setcsr(mode); }
void relax() { _mm_pause(); }
/// Ordinary synchronisation does not order non-temporal stores.
void publish_stores() { _mm_sfence(); }
#else
using FloatMode = std::fenv_t;
FloatMode float_mode() {
  FloatMode mode;
  std::fegetenv(&mode);
  return mode;
}
void set_float_mode(const FloatMode& mode) { std::fesetenv(&mode); }
void relax() {}
void publish_stores() { std::atomic_thread_fence(std::memory_order_release); }
#endif

/// Long enough to bridge the gap between a loop's launches, for which waking would cost more.
constexpr std::chrono::microseconds spin_time{100};
/// A share is cut into this many runs of groups at most, which bounds the imbalance at the end.
constexpr std::int64_t runs_per_share = 256;
/// Two cache lines, since they are fetched in pairs.
constexpr std::size_t isolated = 128;

template <class Condition>
bool spin_until(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    for (int i = 0; i < 64; ++i) {
      relax();
      if (condition()) return true;
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

void* local_memory_for(const Job& job) {
  if (job.local_bytes == 0) return nullptr;
  void* memory = thread_scratch(job.local_bytes);
  if (memory == nullptr) {
    fail<OutOfMemory>("launch: cpu has no room for {} bytes of local memory", job.local_bytes);
  }
  return memory;
}

struct alignas(8) Runs {
  std::uint32_t begin;
  std::uint32_t end;
};

/// The runs that one thread has yet to start. It takes them from the front and thieves take the
/// back half, so both keep walking memory forwards, as the prefetcher likes.
class alignas(isolated) Share {
 public:
  void assign(Runs runs) { runs_.store(runs, std::memory_order_relaxed); }

  /// Claims shrink with the share: few of them are needed, yet threads finish close together.
  std::optional<Runs> take_front_eighth() {
    Runs seen = runs_.load(std::memory_order_relaxed);
    while (seen.begin < seen.end) {
      const std::uint32_t cut = seen.begin + ((seen.end - seen.begin + 7) / 8);
      if (replace(seen, {cut, seen.end})) return Runs{seen.begin, cut};
    }
    return std::nullopt;
  }

  std::optional<Runs> take_back_half() {
    Runs seen = runs_.load(std::memory_order_relaxed);
    while (seen.begin < seen.end) {
      const std::uint32_t middle = seen.begin + ((seen.end - seen.begin) / 2);
      if (replace(seen, {seen.begin, middle})) return Runs{middle, seen.end};
    }
    return std::nullopt;
  }

 private:
  bool replace(Runs& seen, Runs next) {
    return runs_.compare_exchange_weak(seen, next, std::memory_order_relaxed);
  }

  std::atomic<Runs> runs_;
};

/// Never destroyed: its workers sleep through the process's exit.
class ThreadPool {
 public:
  explicit ThreadPool(int threads) : shares_(threads) {}

  /// With fewer workers, or none, the others steal the missing ones' shares.
  void start_workers() {
    // The program's signal handlers do not expect to run on these threads.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    for (std::size_t index = 1; index < shares_.size(); ++index) {
      try {
        std::thread([this, index] { serve(index); }).detach();
      } catch (const std::exception&) {
        break;
      }
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  /// Calls must not overlap.
  void run(const Job& job, void* local_memory) {
    divide(job);
    gate_.store(open, std::memory_order_release);
    generation_.fetch_add(1);
    if (sleepers_.load() != 0) {
      {
        const std::scoped_lock lock(mutex_);
      }  // A worker about to sleep has now done so.
      wake_.notify_all();
    }
    work(0, local_memory);

    // All is claimed. Only workers that came in are awaited, never one that is slow to wake.
    gate_.fetch_and(~open, std::memory_order_relaxed);
    const auto finished = [this] { return gate_.load(std::memory_order_acquire) == 0; };
    if (spin_until(finished)) return;
    std::unique_lock lock(mutex_);
    finished_.wait(lock, finished);
  }

 private:
  static constexpr std::uint32_t open = 1U << 31U;

  void divide(const Job& job) {
    const std::int64_t threads = std::ssize(shares_);
    job_ = job;
    float_mode_ = float_mode();
    groups_per_run_ = divide_up(job.groups, threads * runs_per_share);
    const std::int64_t runs = divide_up(job.groups, groups_per_run_);
    const auto boundary = [&](std::int64_t index) {
      return static_cast<std::uint32_t>(divide_up(runs * index, threads));
    };
    for (std::int64_t i = 0; i < threads; ++i) shares_[i].assign({boundary(i), boundary(i + 1)});
  }

  void work(std::size_t index, void* local_memory) {
    do {
      while (const auto runs = shares_[index].take_front_eighth()) {
        job_.run(job_.context, runs->begin * groups_per_run_,
                 std::min(runs->end * groups_per_run_, job_.groups), local_memory);
      }
    } while (steal(index));
    publish_stores();
  }

  bool steal(std::size_t thief) {
    for (std::size_t step = 1; step < shares_.size(); ++step) {
      if (const auto runs = shares_[(thief + step) % shares_.size()].take_back_half()) {
        shares_[thief].assign(*runs);
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void serve(std::size_t index) {
    pthread_setname_np(pthread_self(), "kiln-worker");
    for (std::uint64_t seen = 0;;) {
      seen = await_generation_after(seen);
      if (!enter()) continue;
      void* local_memory = job_.local_bytes == 0 ? nullptr : thread_scratch(job_.local_bytes);
      if (job_.local_bytes == 0 || local_memory != nullptr) {
        set_float_mode(float_mode_);
        work(index, local_memory);
      }
      leave();
    }
  }

  std::uint64_t await_generation_after(std::uint64_t seen) {
    const auto changed = [&] { return generation_.load() != seen; };
    if (!spin_until(changed)) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, changed);
      --sleepers_;
    }
    return generation_.load();
  }

  bool enter() {
    std::uint32_t seen = gate_.load(std::memory_order_relaxed);
    while ((seen & open) != 0) {
      if (gate_.compare_exchange_weak(seen, seen + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }

  void leave() {
    if (gate_.fetch_sub(1, std::memory_order_release) != 1) return;
    {
      const std::scoped_lock lock(mutex_);
    }  // A caller about to sleep has now done so.
    finished_.notify_one();
  }

  // Written only while the gate is shut and nobody is inside.
  Job job_{};
  FloatMode float_mode_{};
  std::int64_t groups_per_run_ = 1;
  std::vector<Share> shares_;

  /// The bit `open`, plus the number of workers inside the job.
  alignas(isolated) std::atomic<std::uint32_t> gate_ = 0;
  std::atomic<std::uint64_t> generation_ = 0;
  std::atomic<int> sleepers_ = 0;

  alignas(isolated) std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable finished_;
};

/// Whoever sets `pool_taken` has the pool, and may create it.
std::atomic<bool> pool_taken = false;
ThreadPool* pool = nullptr;

/// A forked child has no workers, and the pool's locks may be held for ever.
[[gnu::constructor]] void abandon_pool_after_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    pool = nullptr;
    pool_taken = false;
  });
}

struct PoolReturn {
  PoolReturn() = default;
  PoolReturn(const PoolReturn&) = delete;
  PoolReturn& operator=(const PoolReturn&) = delete;
  ~PoolReturn() { pool_taken.store(false, std::memory_order_release); }
};

}  // namespace

void run_serially(const Job& job) {
  job.run(job.context, 0, job.groups, local_memory_for(job));
  publish_stores();
}

void run_in_parallel(const Job& job, int threads) {
  if (threads == 1 || job.groups == 1 || pool_taken.exchange(true, std::memory_order_acquire)) {
    run_serially(job);
    return;
  }
  const PoolReturn on_exit;
  if (pool == nullptr) {
    pool = new ThreadPool(threads);
    pool->start_workers();
  }
  pool->run(job, local_memory_for(job));
}

}  // namespace kiln::cpu
