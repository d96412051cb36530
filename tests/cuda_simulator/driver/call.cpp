// Locks, counts, checks and reports every call, and fails those that a test has chosen.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sstream>

#include "control.hpp"
#include "driver/machine.hpp"

namespace kiln::simulator {
namespace {

struct Plan {
  std::int64_t calls = 0;
  CUresult error = CUDA_SUCCESS;
  int skip = 0;
  int count = 0;
};

/// Never destroyed, as programs call the driver from their own destructors.
struct Shared {
  std::mutex mutex;
  Machine machine;
  std::map<std::string, Plan, std::less<>> plans;
};

/// KILN_SIMULATOR_FAIL lists `call:error[:skip[:count]]`, with commas between.
void read_plans(Shared& state) {
  const char* setting = std::getenv("KILN_SIMULATOR_FAIL");
  std::istringstream list(setting == nullptr ? "" : setting);
  for (std::string item; std::getline(list, item, ',');) {
    std::ranges::replace(item, ':', ' ');
    std::istringstream fields(item);
    std::string name;
    int error = 0;
    Plan plan{.count = -1};
    if (!(fields >> name >> error)) {
      fmt::print(stderr, "cuda simulator: KILN_SIMULATOR_FAIL wants call:error[:skip[:count]]\n");
      std::abort();
    }
    fields >> plan.skip >> plan.count;
    plan.error = static_cast<CUresult>(error);
    state.plans[name] = plan;
  }
}

Shared& shared() {
  static Shared* const state = [] {
    auto* fresh = new Shared;
    read_plans(*fresh);
    return fresh;
  }();
  return *state;
}

std::atomic<bool> is_forked = false;
thread_local bool is_in_call = false;
thread_local std::array<char, 1024> last_reason;

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { is_forked = !shared().machine.devices.empty(); });
}

bool is_sticky(int error) {
  constexpr std::array others{226, 700, 702, 710, 721, 810, 911};
  return (error >= 714 && error <= 719) || std::ranges::count(others, error) != 0;
}

CUresult planned_result(std::string_view name) {
  Plan& plan = shared().plans[std::string(name)];
  ++plan.calls;
  if (plan.count == 0) return CUDA_SUCCESS;
  if (plan.skip > 0) {
    --plan.skip;
    return CUDA_SUCCESS;
  }
  if (plan.count > 0) --plan.count;
  return plan.error;
}

CUresult conclude(CUresult error, const std::string& reason) {
  *fmt::format_to_n(last_reason.data(), last_reason.size() - 1, "{}", reason).out = '\0';
  if (is_sticky(error) && machine().sticky_error == CUDA_SUCCESS) {
    machine().sticky_error = error;
    machine().sticky_reason = reason;
  }
  return error;
}

/// A destructor has to ignore its call's result, so the tests look for "misuse" in the output.
void report(std::string_view name, const Failure& failure) {
  const CUresult error = failure.error;
  if (error == CUDA_ERROR_NOT_READY || error == CUDA_ERROR_OUT_OF_MEMORY) return;
  // A program counts parameters by asking for one too many.
  if (error == CUDA_ERROR_INVALID_VALUE && name == "cuFuncGetParamInfo") return;
  const bool is_misuse = error == CUDA_ERROR_INVALID_CONTEXT || error == CUDA_ERROR_INVALID_HANDLE;
  fmt::print(stderr, "cuda simulator: {}{}: {}\n", is_misuse ? "misuse of " : "", name,
             failure.what());
}

CUresult call_locked(std::string_view name, Needs needs, const std::function<void()>& body) {
  if (const CUresult error = planned_result(name)) return conclude(error, "failed on demand");
  if (needs >= Needs::health && machine().sticky_error != CUDA_SUCCESS) {
    return conclude(machine().sticky_error, machine().sticky_reason);
  }
  try {
    require(needs == Needs::nothing || !machine().devices.empty(), "cuInit has not been called",
            CUDA_ERROR_NOT_INITIALIZED);
    if (needs == Needs::context) current_device();
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    report(name, failure);
    return conclude(failure.error, failure.what());
  } catch (const std::exception& error) {
    report(name, {CUDA_ERROR_UNKNOWN, error.what()});
    return conclude(CUDA_ERROR_UNKNOWN, error.what());
  }
}

void plan_failure(const char* name, int error, int skip, int count) {
  const std::scoped_lock lock(shared().mutex);
  Plan& plan = shared().plans[name];
  plan = {plan.calls, static_cast<CUresult>(error), skip, count};
}

void recover() {
  const std::scoped_lock lock(shared().mutex);
  for (auto& [name, plan] : shared().plans) plan.count = 0;
  machine().sticky_error = CUDA_SUCCESS;
}

std::int64_t count_calls(const char* name) {
  const std::scoped_lock lock(shared().mutex);
  return shared().plans[name].calls;
}

Census take_census() {
  const std::scoped_lock lock(shared().mutex);
  Census census{.streams = machine().streams.size(),
                .events = machine().events.size(),
                .modules = machine().modules.size(),
                .textures = machine().arrays.size() + std::ssize(textures())};
  for (const Device& device : machine().devices) {
    census.context_references += device.references;
    for (const auto& stream : device.streams) census.queued_operations += stream->queued();
  }
  for (const auto& [address, allocation] : machine().allocations) {
    ++(allocation->is_on_host() ? census.pinned_allocations : census.device_allocations);
  }
  return census;
}

}  // namespace

Machine& machine() { return shared().machine; }

CUresult call(const char* name, Needs needs, const std::function<void()>& body) {
  const std::string_view plain_name(name, std::strcspn(name, "_"));
  if (is_forked && (needs != Needs::nothing || plain_name == "cuInit")) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  // Only a host function can call from inside a call.
  if (is_in_call) return CUDA_ERROR_NOT_PERMITTED;
  const std::scoped_lock lock(shared().mutex);
  is_in_call = true;
  const CUresult result = call_locked(plain_name, needs, body);
  is_in_call = false;
  return result;
}

extern "C" [[gnu::visibility("default")]] const Control kiln_simulator_control{
    plan_failure, recover, count_calls, take_census,
    []() -> const char* { return last_reason.data(); }};

}  // namespace kiln::simulator
